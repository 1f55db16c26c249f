"""Clusters as dense regions, with noise between them."""

from __future__ import annotations

from dataclasses import field
from typing import Any, Literal, Self

import numpy as np

from gumption._estimator import choose, to_json
from gumption._points import Clusterer, numbers, whole


class DBSCAN(Clusterer):
    """Joins rows that have `min_samples` within `eps`. Noise has the label -1."""

    eps: float = field(default=0.5, kw_only=False)
    min_samples: int = 5
    metric: Literal["euclidean", "cosine"] = "euclidean"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Finds `labels_`, `core_sample_indices_` and `components_`."""
        x = points = numbers(X)
        radius = self.eps
        if choose("metric", self.metric, {"euclidean": False, "cosine": True}):
            lengths = np.linalg.norm(x, axis=1, keepdims=True)
            if not lengths.all():
                raise ValueError(f"row {lengths.argmin() + 1} is all zeros, and has no cosine")
            points, radius = x / lengths, (2 * max(radius, 0)) ** 0.5
        settings = {"radius": radius, "neighbours": whole("min_samples", self.min_samples)}
        labels, is_core = self._cloud(points, sample_weight).dbscan(to_json(settings))
        self.labels_, self.core_sample_indices_ = labels.astype(np.intp), np.flatnonzero(is_core)
        self.components_ = x[is_core]
        return self._remember(X, x)


class HDBSCAN(Clusterer):
    """DBSCAN at every radius, keeping the clusters that last longest. Noise has the label -1."""

    min_cluster_size: int = field(default=5, kw_only=False)
    min_samples: int | None = None
    cluster_selection_epsilon: float = 0.0
    max_cluster_size: int | None = None
    metric: Literal["euclidean"] = "euclidean"
    cluster_selection_method: Literal["eom", "leaf"] = "eom"
    allow_single_cluster: bool = False
    copy: bool = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Finds `labels_` and `probabilities_`. X is never changed, whatever `copy` says."""
        x, least = numbers(X), whole("min_cluster_size", self.min_cluster_size, 2)
        choose("metric", self.metric, {"euclidean": None})
        selections = {"eom": False, "leaf": True}
        settings = {
            "least": least,
            "most": self.max_cluster_size,
            "neighbours": least
            if self.min_samples is None
            else whole("min_samples", self.min_samples),
            "resolution": self.cluster_selection_epsilon,
            "finest": choose("cluster_selection_method", self.cluster_selection_method, selections),
            "may_be_one": self.allow_single_cluster,
        }
        labels, self.probabilities_ = self._cloud(x).hdbscan(to_json(settings))
        self.labels_ = labels.astype(np.intp)
        return self._remember(X, x)
