"""What the estimators of pictures, recordings and generation share."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from gumption import _cuda, _data, _scikit
from gumption._estimator import Parameters, Seed, seed_of, threads_of, to_json
from gumption._native import Page
from gumption._neural import Device
from gumption._progress import Progress


def is_path(x: object) -> bool:
    return isinstance(x, str | os.PathLike)


def pictures(x: Any) -> NDArray[np.uint8]:
    """With four axes, from bytes or from numbers between 0 and 1."""
    x = np.asarray(x)
    if x.ndim not in (3, 4):
        raise ValueError(
            f"pictures need the shape (count, height, width[, channels]), not {x.shape}"
        )
    if x.ndim == 3 and x.shape[2] in (3, 4) and x.shape[1] > 4:
        raise ValueError(f"{x.shape} looks like one colour picture; give it as X[None]")
    if x.dtype != np.uint8 and x.size:
        top = 255 if x.dtype.kind in "iu" else 1
        if not 0 <= x.min() <= x.max() <= top:
            raise ValueError("pictures must be integers from 0 to 255, or floats from 0 to 1")
        x = np.rint(x * (255 / top))
    return np.ascontiguousarray(x if x.ndim == 4 else x[..., None], np.uint8)


@dataclass_transform(kw_only_default=True, eq_default=False)
class Holder(Parameters):
    _model: Any
    _page: Page | None


class Trained(Holder):
    time_limit: float | None = None
    side: int | None = None
    device: Device = "cpu"
    random_state: Seed = None
    n_jobs: int | None = None
    verbose: int | None = None

    def _train(self, train: Callable[[str, Callable[[str], None]], Any], **options: Any) -> None:
        options |= {
            "seconds": self.time_limit,
            "side": self.side,
            "device": _cuda.prepared(self.device),
            "threads": threads_of(self.n_jobs),
            "seed": seed_of(self.random_state),
        }
        with Progress("training", self.verbose, self.time_limit) as progress:
            self._model, report, self._page, raised = train(to_json(options), progress.show)
        self.report_: dict[str, Any] = json.loads(report)
        if raised:
            raise raised
        _data.warn(self.report_["notes"] + self.report_["warnings"])

    def _fitted(self) -> Any:
        if not hasattr(self, "_model"):
            raise _scikit.not_fitted(self)
        return self._model

    def report(self) -> Page:
        """The page of the command's `--report`. A notebook draws it, and `save` writes it."""
        self._fitted()
        page: Page | None = getattr(self, "_page", None)
        if page is None:
            raise ValueError("a loaded or unpickled model has no training to report on")
        return page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that `gumption.load` and the `gumption` command read."""
        self._fitted().save(path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __getstate__(self) -> dict[str, Any]:
        return {name: own for name, own in vars(self).items() if name != "_page"}
