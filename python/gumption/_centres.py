"""k-means: in full, by mini-batches, and by repeated bisection."""

from __future__ import annotations

from dataclasses import field
from typing import Any, Literal, Self

import numpy as np

from gumption import _data, _scikit
from gumption._data import Floats
from gumption._estimator import Seed, choose, to_json
from gumption._points import Clusterer, Integers, numbers, whole


class Centres(Clusterer):
    n_clusters: int = field(default=8, kw_only=False)
    init: Literal["k-means++", "random"] | Floats = "k-means++"
    n_init: int | Literal["auto"] = "auto"
    max_iter: int = 300
    tol: float = 1e-4
    random_state: Seed = None

    def _settings(self, x: Floats, random_tries: int = 10) -> dict[str, Any]:
        clusters = whole("n_clusters", self.n_clusters)
        if isinstance(self.init, str):
            start = choose("init", self.init, {"k-means++": "spread", "random": "random"})
            usual = random_tries if start == "random" else 1
            tries = usual if self.n_init == "auto" else whole("n_init", self.n_init)
        else:
            given, shape = numbers(self.init), (clusters, x.shape[1])
            if given.shape != shape:
                raise ValueError(f"init has the shape {given.shape}, not {shape}")
            start, tries = {"given": given.ravel()}, 1
        limits = {"passes": whole("max_iter", self.max_iter), "tolerance": self.tol}
        return {"clusters": clusters, "start": start, "tries": tries} | limits

    def _adopt(self, x: Floats, found: tuple[Floats, Integers, float, int]) -> None:
        centres, self.labels_, self.inertia_, self.n_iter_ = found
        self.cluster_centers_ = centres.reshape(-1, x.shape[1])

    def _finish(self, X: Any, x: Floats) -> Self:
        if (used := np.count_nonzero(np.bincount(self.labels_))) < self.n_clusters:
            advice = f"only {used} of {self.n_clusters} clusters have rows; X may repeat its rows"
            _data.warn([advice], _scikit.warning("ConvergenceWarning"))
        return self._remember(X, x)

    def predict(self, X: Any) -> Integers:
        """Each row's nearest centre."""
        return self._cloud(self._new(X)).around(self.cluster_centers_.ravel())[1]

    def transform(self, X: Any) -> Floats:
        """Each row's distance from each centre."""
        x = self._new(X)
        return self._cloud(x).distances(self.cluster_centers_.ravel()).reshape(len(x), -1)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Floats:
        """Fits, and returns each row's distance from each centre."""
        self.fit_predict(X, sample_weight=sample_weight)
        return self.transform(X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the sum of the squared distances from the rows to their nearest centres."""
        return -self._cloud(self._new(X), sample_weight).around(self.cluster_centers_.ravel())[2]


class KMeans(Centres):
    """Lloyd's algorithm. Both values of `algorithm` give the same answer in the same way."""

    algorithm: Literal["lloyd", "elkan"] = "lloyd"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Finds `cluster_centers_`, `labels_` and `inertia_`."""
        x = numbers(X)
        choose("algorithm", self.algorithm, dict.fromkeys(("lloyd", "elkan")))
        self._adopt(x, self._cloud(x, sample_weight).k_means(to_json(self._settings(x))))
        return self._finish(X, x)


class MiniBatchKMeans(Centres):
    """k-means on a few rows at a time."""

    max_iter: int = 100
    tol: float = 0.0
    batch_size: int = 1024
    max_no_improvement: int | None = 10

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Finds `cluster_centers_`, `labels_` and `inertia_`."""
        x, size = numbers(X), whole("batch_size", self.batch_size)
        batches = {"batches": {"size": size, "patience": self.max_no_improvement}}
        cloud = self._cloud(x, sample_weight)
        self._adopt(x, cloud.k_means(to_json(self._settings(x, 3) | batches)))
        self.n_steps_ = self.n_iter_
        self.n_iter_ = -(-self.n_steps_ * min(size, len(x)) // len(x))
        weights = np.ones(len(x)) if sample_weight is None else np.asarray(sample_weight)
        self._seen: Floats = np.bincount(self.labels_, weights, self.n_clusters).astype(np.float64)
        return self._finish(X, x)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Moves the centres towards one more batch. The first is fitted whole."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight)
        x = self._new(X)
        cloud = self._cloud(x, sample_weight)
        centres, self._seen = cloud.nudge(self.cluster_centers_.ravel(), self._seen)
        self._adopt(x, (*cloud.around(centres)[:3], self.n_iter_))
        self.n_steps_ += 1
        return self


class BisectingKMeans(Centres):
    """Divisive clustering: splits one cluster in two until there are enough."""

    init: Literal["k-means++", "random"] = "random"
    n_init: int = 1
    bisecting_strategy: Literal["biggest_inertia", "largest_cluster"] = "biggest_inertia"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Finds `cluster_centers_`, `labels_` and `inertia_`."""
        x, strategies = numbers(X), {"biggest_inertia": False, "largest_cluster": True}
        by_size = choose("bisecting_strategy", self.bisecting_strategy, strategies)
        settings = to_json({"means": self._settings(x), "by_size": by_size})
        found, self._splits = self._cloud(x, sample_weight).bisect(settings)
        self._adopt(x, found)
        return self._finish(X, x)

    def predict(self, X: Any) -> Integers:
        """The cluster that each row reaches through the splits."""
        return self._cloud(self._new(X)).follow(self._splits)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the sum of the squared distances from the rows to their clusters' centres."""
        gaps = self._new(X) - self.cluster_centers_[self.predict(X)]
        return -float(
            np.sum(np.square(gaps).sum(1) * (1 if sample_weight is None else sample_weight))
        )
