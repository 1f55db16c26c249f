"""`gumption cluster` and `gumption anomalies`."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any, Self

import numpy as np

from gumption import _data
from gumption._data import Floats
from gumption._estimator import Seed, seed_of, threads_of, to_json
from gumption._isolation import Detector, share_of_anomalies
from gumption._native import Page, UnlabelledModel
from gumption._points import Clusterer, Integers, Unlabelled, whole
from gumption._progress import Progress
from gumption._questions import Finding, listed


class Searcher(Unlabelled):
    method: str | Sequence[str] | None = None
    sample: int = 4000
    ignore: str | Sequence[str] | None = None
    kinds: Mapping[str, str] | None = None
    time_limit: float | None = None
    random_state: Seed = None
    n_jobs: int | None = None
    verbose: int | None = None

    def _options(self) -> dict[str, Any]:
        return {"methods": listed(self.method), "sample": whole("sample", self.sample)}

    def _search(self, X: Any, job: object, keep: Callable[[Any], None]) -> Self:
        """`keep` is given the answer for each row, even if Ctrl-C cut the search short."""
        is_path = isinstance(X, str | os.PathLike)
        options = {
            "job": job,
            "path": os.fspath(X) if is_path else None,
            "ignore": listed(self.ignore),
            "kinds": list((self.kinds or {}).items()),
            "seconds": self.time_limit,
            "threads": threads_of(self.n_jobs),
            "seed": seed_of(self.random_state),
        }
        rows = None if is_path else _data.for_fitting(X, as_matrix=False).native
        with Progress("searching", self.verbose, self.time_limit) as progress:
            model, answers, found, raised = UnlabelledModel.search(
                rows, to_json(options), progress.show
            )
        self._adopt(model)
        self.report_ = Finding(found)
        keep(answers)
        if raised:
            raise raised
        _data.warn(self.report_["notes"])
        return self

    def _adopt(self, model: UnlabelledModel) -> None:
        self._model, self.n_features_in_ = model, model.width
        vars(self).pop("feature_names_in_", None)
        if model.has_names:
            self.feature_names_in_ = np.array(model.inputs, dtype=object)

    def _ask(self, question: Callable[..., tuple[Any, list[str]]], X: Any) -> Any:
        self._require_fit()
        rows = _data.for_predicting(X, self._model, type(self).__name__).native
        answer, notes = question(self._model, rows, threads_of(self.n_jobs))
        _data.warn(notes)
        return answer

    def report(self) -> Page:
        """The page of the command's `--report`. A notebook draws it, and `save` writes it."""
        self._require_fit()
        if not isinstance(getattr(self, "report_", None), Finding):
            raise ValueError("a loaded or unpickled model has no search to report on")
        return self.report_.page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that `gumption.load` and the `gumption` command read."""
        self._require_fit()
        self._model.save(path)

    def __getstate__(self) -> dict[str, Any]:
        return {name: dict(own) if name == "report_" else own for name, own in vars(self).items()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class AutoClusterer(Searcher, Clusterer):
    """Compares clustering methods on a table or on text, and chooses the number of clusters."""

    n_clusters: int | None = field(default=None, kw_only=False)
    max_clusters: int = 20
    min_share: float | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Finds `labels_`, with -1 for noise, and `report_`. X may also be a path."""
        options = self._options() | {
            "clusters": None if self.n_clusters is None else whole("n_clusters", self.n_clusters),
            "max_clusters": whole("max_clusters", self.max_clusters),
            "min_share": self.min_share,
        }
        return self._search(X, {"clusters": options}, self._keep)

    def _keep(self, labels: Integers) -> None:
        self.labels_, self.method_ = labels, self.report_["method"]
        self.rules_ = [cluster["rule"] for cluster in self.report_["clusters"]]

    @property
    def n_clusters_(self) -> int | None:
        """The number of clusters that were found."""
        self._require_fit()
        return self._model.clusters

    def predict(self, X: Any) -> Integers:
        """Each row's cluster, or -1 for noise."""
        labels: Integers = self._ask(UnlabelledModel.predict, X)
        return labels


class AnomalyDetector(Searcher, Detector):
    """Scores how odd the rows of a table are, and names the columns that make them so."""

    contamination: float = 0.01
    top: int = 10

    def fit(self, X: Any, y: Any = None) -> Self:
        """Finds `scores_`, in which higher is odder, and `report_`. X may also be a path."""
        share_of_anomalies(self.contamination)
        return self._search(
            X, {"anomalies": [self._options(), whole("top", self.top, 0)]}, self._keep
        )

    def _keep(self, scores: Floats) -> None:
        self.scores_ = scores

    @property
    def offset_(self) -> float:
        """The `score_samples` below which `contamination` of the training rows lie."""
        self._require_fit()
        return -self._model.quantile(1 - share_of_anomalies(self.contamination))

    def anomaly_score(self, X: Any) -> Floats:
        """About how many deviations each row is odder than the average training row."""
        scores: Floats = self._ask(UnlabelledModel.predict, X)
        return scores

    def score_samples(self, X: Any) -> Floats:
        """Minus `anomaly_score`: as in scikit-learn, lower is odder."""
        return -self.anomaly_score(X)

    def explain(self, X: Any) -> list[list[dict[str, Any]]]:
        """For each row, the cells that most make it odd: `column`, `value`, `usual` and `share`."""
        reasons: list[list[dict[str, Any]]] = json.loads(self._ask(UnlabelledModel.reasons, X))
        return reasons


def adopt(model: UnlabelledModel) -> Searcher:
    estimator = AnomalyDetector() if model.clusters is None else AutoClusterer()
    estimator._adopt(model)
    return estimator
