"""`gumption net`: autoencoders and GANs."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from gumption import _data, _scikit
from gumption._data import Floats
from gumption._estimator import Seed, seed_of, threads_of
from gumption._native import NetModel
from gumption._questions import listed
from gumption.nn._base import Trained, is_path, pictures
from gumption.nn._network import Network


def _source(X: Any) -> Any:
    if is_path(X):
        return X
    is_table = hasattr(X, "columns") or hasattr(X, "tocsr") or np.ndim(X) <= 2
    return _data.for_fitting(X, as_matrix=False).native if is_table else pictures(X)


def _cells(kind: str, cells: Any) -> NDArray[Any]:
    if kind == "date":
        return np.asarray(cells * 1e6).astype("datetime64[us]")
    if kind == "boolean" and all(cells):
        return np.array([cell.lower() in ("true", "yes", "t", "y", "1") for cell in cells], bool)
    return cells if kind == "number" else np.array([cell or None for cell in cells], dtype=object)


def _joined(batches: list[Any]) -> Any:
    if isinstance(batches[0], np.ndarray):
        return np.concatenate(batches)
    tables = [{name: _cells(kind, cells) for name, kind, cells in batch} for batch in batches]
    columns = {name: np.concatenate([own[name] for own in tables]) for name in tables[0]}
    is_matrix = list(columns) == _data.unnamed(len(columns))
    return np.column_stack(list(columns.values())) if is_matrix else columns


class Generative(Trained):
    code: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    ignore: str | Sequence[str] | None = None
    kinds: Mapping[str, str] | None = None
    checkpoint: str | os.PathLike[str] | None = None

    _method: ClassVar[str]

    def fit(self, X: Any, y: None = None) -> Self:
        """Trains on a table, an array of pictures, or a path that the command can read."""
        if y is not None and self._method == "gan":
            raise ValueError("a GAN takes no y; to generate a target too, make it a column of X")
        self._train(
            lambda options, show: NetModel.train(_source(X), options, show),
            method=self._method,
            code=self.code,
            epochs=self.epochs,
            rate=self.learning_rate,
            ignore=listed(self.ignore),
            kinds=list((self.kinds or {}).items()),
            checkpoint=self.checkpoint and os.fspath(self.checkpoint),
        )
        return self

    @property
    def network_(self) -> Network:
        """A copy of the whole autoencoder, or of the generator."""
        return Network._of(self._fitted().network)

    def __sklearn_tags__(self) -> Any:
        return _scikit.tags(classifies=False, counts=False)


class Autoencoder(Generative):
    """Squeezes each row or picture through `code` numbers, and rebuilds it.

    It trains for `epochs`, or within `time_limit` seconds, by default 60.
    """

    _method: ClassVar[str] = "autoencoder"

    def _encoded(self, X: Any) -> list[NDArray[Any]]:
        *found, notes = self._fitted().encode(_source(X), threads_of(self.n_jobs))
        _data.warn(notes)
        return list(found)

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Each item's code."""
        return self._encoded(X)[0].reshape(-1, self._fitted().code_length)

    def anomaly_score(self, X: Any) -> Floats:
        """The mean squared error with which each item is rebuilt."""
        return self._encoded(X)[1]

    def anomaly_rank(self, X: Any) -> Floats:
        """The share of held-out training items with a lower `anomaly_score`."""
        return self._encoded(X)[2]

    def reconstruct(self, X: Any) -> Any:
        """The items as it rebuilds them: an array, or for named columns a dict of arrays."""
        batches, notes = self._fitted().reconstruct(_source(X), threads_of(self.n_jobs))
        _data.warn(notes)
        return _joined(batches)


class GAN(Generative):
    """Learns to make new rows or pictures.

    It trains for `epochs`, or within `time_limit` seconds, by default 60.
    """

    _method: ClassVar[str] = "gan"

    def sample(self, count: int = 100, random_state: Seed = None) -> Any:
        """New items: an array, or for named columns a dict of arrays, which `DataFrame` takes.

        Without a `random_state`, each call gives others.
        """
        self._draws = getattr(self, "_draws", -1) + 1
        seed = seed_of(self._draws if random_state is None else random_state)
        return _joined([self._fitted().generate(count, seed, threads_of(self.n_jobs))])


def adopt(model: NetModel) -> Generative:
    estimator = GAN() if model.is_gan else Autoencoder()
    estimator._model = model
    return estimator
