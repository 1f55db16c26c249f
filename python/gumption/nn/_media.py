"""`gumption learn` for pictures and recordings."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from gumption import _data, _labels, _scikit
from gumption._data import Floats
from gumption._estimator import threads_of, to_json
from gumption._native import MediaModel
from gumption._questions import Finding, listed
from gumption.nn._base import Trained, is_path, pictures


class Recogniser(Trained):
    trials: int | None = None
    metric: str | None = None
    learners: str | Sequence[str] | None = None
    folds: int | None = None

    _classifies: ClassVar[bool] = False

    def _items(self, X: Any) -> Any:
        return pictures(X)

    def _options(self, X: Any) -> dict[str, Any]:
        return {"ignore": []}

    def _source(self, X: Any) -> Any:
        return X if is_path(X) else self._items(X)

    def _labelled(self, X: Any, y: Any) -> tuple[Any, Any, str | None]:
        """The items, their answers, and the type of any classes."""
        source = self._source(X)
        if is_path(X) != (y is None):
            raise ValueError("give a path, which holds its own labels, or arrays with y")
        if y is None:
            return source, None, None
        shape = _data.Features(np.empty((0, 0)), (len(source), 0))
        labels = _labels.prepare(
            y, shape, classify=self._classifies, sample_weight=None, class_weight=None
        )
        spelled = [labels.spellings[int(at)] for at in labels.y] if self._classifies else labels.y
        return source, spelled, labels.dtype()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Compares networks within the budget. `X` may be a path that the command can read."""
        vars(self).pop("_model", None)
        source, answers, dtype = self._labelled(X, y)
        self._train(
            lambda options, show: MediaModel.learn(source, answers, options, show),
            is_regression=not self._classifies,
            trials=self.trials,
            metric=self.metric,
            learners=listed(self.learners),
            folds=self.folds,
            origin=to_json({"dtype": dtype}),
            **self._options(X),
        )
        self.leaderboard_: list[dict[str, Any]] = self.report_["leaderboard"]
        self.score_: float = self.report_["score"]
        return self

    def _answers(self, X: Any) -> tuple[Floats, NDArray[np.uint32]]:
        names, outputs, decisions, notes = self._fitted().predict(
            self._source(X), threads_of(self.n_jobs)
        )
        _data.warn(notes)
        self.item_names_: list[str] = names
        return outputs, decisions

    def predict(self, X: Any) -> NDArray[Any]:
        """Each item's class or value. For a path, `item_names_` then says which item is which."""
        return self._answers(X)[0]

    def evaluate(self, X: Any, y: Any = None) -> Finding:
        """Every metric, as `gumption evaluate` gives them."""
        return Finding(self._fitted().evaluate(*self._labelled(X, y)[:2], threads_of(self.n_jobs)))

    def score(self, X: Any, y: Any = None) -> float:
        """The accuracy of a classifier, or R² of a regressor."""
        scores = {own["metric"]: own["score"] for own in self.evaluate(X, y)["metrics"]}
        return float(scores.get("accuracy" if self._classifies else "r2", np.nan))

    def explain(self, X: Any, items: Sequence[int] = ()) -> Finding:
        """Which parts mattered in the items at these places, counted from 0, or else in a few."""
        if min(items, default=0) < 0:
            raise ValueError("the places of items are counted from 0")
        return Finding(
            self._fitted().explain(self._source(X), list(items), threads_of(self.n_jobs))
        )

    def __sklearn_tags__(self) -> Any:
        return _scikit.tags(classifies=self._classifies, counts=False)


class Classifying(Recogniser):
    _classifies: ClassVar[bool] = True

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of `predict_proba`."""
        model = self._fitted()
        return _labels.read_classes(model.classes, json.loads(model.origin or "{}").get("dtype"))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each item's class. For a path, `item_names_` then says which item is which."""
        return self.classes_.take(self._answers(X)[1])

    def predict_proba(self, X: Any) -> Floats:
        """Each item's probability for each of `classes_`."""
        return self._answers(X)[0].reshape(-1, len(self.classes_))


def _names(recordings: Any) -> list[str] | None:
    """The columns of the first recording, if it is a frame that names them."""
    names = list(getattr(next(iter(recordings), None), "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


class Sequential(Recogniser):
    sample_rate: int | None = None
    sequence: str | None = None
    target: str | None = None
    order_by: str | None = None
    ignore: str | Sequence[str] | None = None

    def _items(self, X: Any) -> Any:
        if hasattr(X, "columns"):
            raise TypeError(
                "give an array for each recording, as in "
                "[own[channels] for _, own in frame.groupby(column)]"
            )
        names = self._model.channels if hasattr(self, "_model") else _names(X)
        is_named = names and names[0] != "channel 1"
        frames = (own[names] if is_named and _names([own]) else own for own in X)
        arrays = [np.require(own, np.float64, ["C", "A"]) for own in frames]
        if any(own.ndim not in (1, 2) for own in arrays):
            raise ValueError("each recording must have the shape (steps,) or (steps, channels)")
        return [own if own.ndim == 2 else own[:, None] for own in arrays]

    def _options(self, X: Any) -> dict[str, Any]:
        names = {name: getattr(self, name) for name in ("sequence", "target", "order_by")}
        return names | {
            "rate": self.sample_rate,
            "channels": None if is_path(X) else _names(X),
            "ignore": listed(self.ignore),
        }


class ImageClassifier(Classifying):
    """Finds a convolutional network for pictures within `time_limit` seconds, by default 60.

    `X` is a folder with a folder for each class, an IDX file, or an array of the shape
    `(count, height, width)` or `(count, height, width, channels)`. Pictures are shrunk until no
    side is above `side`, by default 64.
    """


class ImageRegressor(Recogniser):
    """Predicts a number from each picture in an array; see `ImageClassifier`."""


class SequenceClassifier(Sequential, Classifying):
    """Compares recurrent and convolutional networks within `time_limit` seconds, by default 60.

    `X` is a folder with a folder of WAV or CSV files for each class; the path of a long table, with
    `sequence`, `target` and `order_by` naming its columns; or an array of the shape `(steps,)` or
    `(steps, channels)` for each recording. With `sample_rate`, the model can later read WAV files.
    """


class SequenceRegressor(Sequential):
    """Predicts a number from each recording; see `SequenceClassifier`."""


def adopt(model: MediaModel) -> Recogniser:
    kinds = (
        (ImageRegressor, ImageClassifier)
        if model.channels is None
        else (SequenceRegressor, SequenceClassifier)
    )
    estimator = kinds[bool(model.classes)]()
    estimator._model = model
    return estimator
