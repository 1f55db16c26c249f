"""Agglomerative clustering."""

from __future__ import annotations

from dataclasses import field
from typing import Any, Literal, Self, get_args

import numpy as np

from gumption import _native
from gumption._data import Floats
from gumption._estimator import choose, threads_of, to_json
from gumption._points import Clusterer, numbers, whole

Method = Literal["single", "complete", "average", "weighted", "ward"]
Metric = Literal["euclidean", "l2", "manhattan", "cityblock", "l1", "cosine"]


def linkage(
    y: Any, method: Method = "single", metric: Metric = "euclidean", *, n_jobs: int | None = None
) -> Floats:
    """SciPy's linkage matrix, from rows of numbers or from their condensed distances."""
    choose("method", method, dict.fromkeys(get_args(Method)))
    choose("metric", metric, dict.fromkeys(get_args(Metric)))
    if np.ndim(y) == 1:
        return _native.linkage(np.ascontiguousarray(y, np.float64), to_json(method)).reshape(-1, 4)
    x = numbers(y)
    if len(x) < 2:
        raise ValueError("there is nothing to join: n_samples=1")
    cloud = _native.Cloud(x, None, 0, threads_of(n_jobs))
    return cloud.linkage(to_json([method, metric])).reshape(-1, 4)


class AgglomerativeClustering(Clusterer):
    """Joins the two nearest clusters until there are `n_clusters`, or none within a distance."""

    n_clusters: int | None = field(default=2, kw_only=False)
    metric: Metric | Literal["precomputed"] = "euclidean"
    linkage: Method = "ward"
    distance_threshold: float | None = None
    compute_distances: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Finds `labels_`, and the whole tree as `children_` and `distances_`."""
        x, threshold = numbers(X), self.distance_threshold
        if (self.n_clusters is None) == (threshold is None):
            raise ValueError("exactly one of n_clusters and distance_threshold must be None")
        if threshold is None and whole("n_clusters", self.n_clusters) > len(x):
            raise ValueError(f"too few rows for {self.n_clusters} clusters: n_samples={len(x)}")
        if self.metric != "precomputed":
            tree = linkage(x, self.linkage, self.metric, n_jobs=self.n_jobs)
        elif x.shape[0] == x.shape[1] and self.linkage != "ward":
            tree = linkage(x[np.triu_indices(len(x), 1)], self.linkage)
        else:
            raise ValueError("precomputed distances must be square, and the linkage not Ward's")
        self.children_, self.distances_ = tree[:, :2].astype(np.intp), tree[:, 2].copy()
        self.n_clusters_ = self.n_clusters or int(np.sum(self.distances_ >= (threshold or 0))) + 1
        self.labels_ = _native.cut_tree(tree.ravel(), self.n_clusters_).astype(np.intp)
        self.n_leaves_ = len(x)
        return self._remember(X, x)
