"""The isolation forest."""

from __future__ import annotations

from dataclasses import field
from typing import Any, ClassVar, Literal, Self

import numpy as np

from gumption._data import Floats
from gumption._estimator import Seed, to_json
from gumption._points import Integers, Unlabelled, numbers, whole


def _part(name: str, value: float, total: int) -> int:
    """A count, or a share of a total."""
    if isinstance(value, float) and 0 < value <= 1:
        return max(1, int(value * total))
    return whole(name, value)


class Detector(Unlabelled):
    n_jobs: int | None = None
    random_state: Seed = None

    _kind: ClassVar[str] = "outlier_detector"

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def score_samples(self, X: Any) -> Floats:
        raise NotImplementedError

    def decision_function(self, X: Any) -> Floats:
        """`score_samples` less `offset_`, which is below zero for an anomaly."""
        self._require_fit()
        offset: float = self.offset_  # type: ignore[attr-defined]
        return self.score_samples(X) - offset

    def predict(self, X: Any) -> Integers:
        """-1 for an anomaly, and 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def fit_predict(self, X: Any, y: Any = None) -> Integers:
        """Fits, and predicts the same rows."""
        return self.fit(X).predict(X)


def share_of_anomalies(contamination: object) -> float:
    if not isinstance(contamination, float) or not 0 < contamination <= 0.5:
        raise ValueError(f"contamination must be above 0 and at most 0.5, not {contamination!r}")
    return contamination


class IsolationForest(Detector):
    """Random cuts part an odd row from the rest sooner than a usual one."""

    n_estimators: int = field(default=100, kw_only=False)
    max_samples: int | float | Literal["auto"] = "auto"
    contamination: float | Literal["auto"] = "auto"
    max_features: int | float = 1.0
    bootstrap: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Grows the trees."""
        x, rows = numbers(X), self.max_samples
        self.max_samples_ = min(
            len(x), 256 if rows == "auto" else _part("max_samples", rows, len(x))
        )
        settings = {
            "trees": whole("n_estimators", self.n_estimators),
            "rows": self.max_samples_,
            "columns": _part("max_features", self.max_features, x.shape[1]),
            "with_replacement": self.bootstrap,
        }
        cloud = self._cloud(x)
        self._forest, self.offset_ = cloud.isolate(to_json(settings)), -0.5
        if self.contamination != "auto":
            share = share_of_anomalies(self.contamination)
            self.offset_ = float(np.quantile(-cloud.isolation(self._forest), share))
        return self._remember(X, x)

    def score_samples(self, X: Any) -> Floats:
        """From about -0.5 or more for a usual row, down to -1."""
        return -self._cloud(self._new(X)).isolation(self._forest)
