"""Nearest neighbours."""

from __future__ import annotations

from dataclasses import field
from typing import Any, ClassVar, Literal, Self

import numpy as np

from gumption._estimator import Classifier, choose
from gumption._native import Model
from gumption._single import Prepared, Updatable


class Neighbours(Prepared, Updatable):
    n_neighbors: int = field(default=5, kw_only=False)
    weights: Literal["uniform", "distance", "soft"] = "uniform"
    metric: Literal["minkowski", "euclidean", "manhattan"] = "minkowski"
    p: int = 2

    _learner: ClassVar[str] = "neighbours"

    def _settings(self) -> dict[str, Any]:
        own = choose("p", self.p, {1: 1, 2: 2})
        p = choose("metric", self.metric, {"minkowski": own, "euclidean": 2, "manhattan": 1})
        if own not in (2, p):
            raise ValueError(f"metric={self.metric!r} contradicts p={self.p}")
        return {"k": self.n_neighbors, "votes": self.weights, "p": p, "smoothing": 0.0}

    def fit(self, X: Any, y: Any) -> Self:  # type: ignore[override]
        """Stores and indexes the rows."""
        return super().fit(X, y)

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and places of each row's nearest training rows, nearest first."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if k < 1:
            raise ValueError(f"n_neighbors must be at least 1, not {k}")
        pairs = self._ask(Model.neighbours, X, k)
        places = pairs[:, 1::2].astype(np.intp)
        return (pairs[:, ::2].copy(), places) if return_distance else places


class KNeighborsClassifier(Neighbours, Classifier):
    """The vote of the nearest training rows, found exactly."""


class KNeighborsRegressor(Neighbours):
    """The mean of the nearest training rows, found exactly."""
