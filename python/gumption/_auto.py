"""The main job: compare learners within a budget, and combine the best."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from gumption import _cuda, _data, _labels
from gumption._data import Features
from gumption._estimator import Classifier, Constraints, Estimator, Seed, seed_of, signs, to_json
from gumption._native import Evidence, Model, Page, Search, read_rules, updated
from gumption._progress import Progress
from gumption._questions import Finding, listed
from gumption.logic._sources import Source, native

DEFAULT_SECONDS = 60.0


def _rules(source: Source | None) -> dict[str, str] | None:
    if source is None:
        return None
    [own] = native(source)
    name, text = own if isinstance(own, tuple) else read_rules(own)
    return {"name": name, "text": text}


def _cost_entries(costs: Any, labels: _labels.Labels) -> list[tuple[str, str, float]]:
    """Each true class, answer and cost, with the classes as a file would have them."""
    names = labels.spellings
    if isinstance(costs, Mapping):
        known = [] if labels.classes is None else labels.classes.tolist()
        spelled = dict(zip(known, names, strict=True))
        return [(spelled.get(a, str(a)), spelled.get(b, str(b)), c) for (a, b), c in costs.items()]
    if np.shape(costs) != (len(names), len(names)):
        raise ValueError(f"costs must have a row and a column for each of {len(names)} classes")
    return [(names[a], names[b], float(cost)) for (a, b), cost in np.ndenumerate(costs)]


class Auto(Estimator):
    time_limit: float | None = field(default=None, kw_only=False)
    trials: int | None = None
    metric: str | None = None
    learners: str | Sequence[str] | None = None
    settings: Mapping[str, Any] | None = None
    readable: bool = False
    single: bool = False
    exportable: Literal["onnx", "sql"] | None = None
    updatable: bool = False
    terms: int | None = None
    select_by: Literal["frequency", "chi_squared", "mutual_information"] | None = None
    mislabelled: int = 0
    keep_cases: int = 0
    folds: int | None = None
    holdout: float | None = None
    ignore: str | Sequence[str] | None = None
    kinds: Mapping[str, str] | None = None
    group: str | None = None
    order_by: str | None = None
    monotonic_cst: Constraints = None
    replay: Auto | None = None
    random_state: Seed = None
    n_jobs: int | None = None
    verbose: int | None = None
    device: Literal["cpu", "cuda"] = "cpu"
    client: Any = None
    bagging: bool | Literal["auto"] = "auto"
    rules: Source | None = None
    max_size: int | None = None
    max_latency: float | None = None

    def _limit(self) -> float | None:
        if self.time_limit is None:
            return DEFAULT_SECONDS if self.trials is None and self.replay is None else None
        if not 0 < self.time_limit < math.inf:
            raise ValueError(f"time_limit must be a number of seconds, not {self.time_limit!r}")
        return self.time_limit

    def _options(self, features: Features, **more: Any) -> dict[str, Any]:
        settings = (self.settings or {}).items()
        return {
            "metric": self.metric,
            "learners": listed(self.learners),
            "settings": [f"{name}={to_json(value)}" for name, value in settings],
            "choice": "readable" if self.readable else "single" if self.single else "ensemble",
            "exportable": self.exportable,
            "updatable": self.updatable,
            "max_size": None if self.max_size is None else int(self.max_size),
            "max_latency": self.max_latency,
            "terms": self.terms,
            "select_by": self.select_by,
            "mislabelled": self.mislabelled,
            "keep_cases": self.keep_cases,
            "max_false_positive_rate": getattr(self, "max_false_positive_rate", None),
            "rules": _rules(self.rules),
            "ignore": listed(self.ignore),
            "kinds": list((self.kinds or {}).items()),
            "group": self.group,
            "order_by": self.order_by,
            "monotone": signs(self.monotonic_cst, features),
            "holdout": self.holdout,
            "folds": self.folds,
            "trials": self.trials,
            "threads": self._threads(),
            "device": _cuda.prepared(self.device),
            "seed": seed_of(self.random_state),
            "origin": "",
        } | more

    def _search(
        self,
        data: Sequence[Any],
        deadline: float | None,
        classes: NDArray[Any] | None = None,
        agreement: bytes | None = None,
        **options: Any,
    ) -> tuple[Search, NDArray[Any] | None]:
        """Prepares a search on the arguments of `fit`."""
        x, y, sample_weight, groups = data
        if groups is not None and self.group is not None:
            raise ValueError("give group or groups, not both")
        features = _data.for_fitting(x, as_matrix=False)
        if features.shape[0] == 1:
            raise ValueError("X has 1 sample, which is too few to compare learners on")
        labels = _labels.prepare(
            y,
            features,
            classify=self._classifies,
            sample_weight=sample_weight,
            class_weight=getattr(self, "class_weight", None),
            groups=groups,
            classes=classes,
            may_lack=agreement is None,
        )
        if (positive := getattr(self, "pos_label", None)) is not None:
            known = [] if labels.classes is None else labels.classes.tolist()
            if len(known) != 2 or positive not in known:
                raise ValueError(f"pos_label must be one of two classes, but they are {known}")
            options["positive"] = known.index(positive)
        if (costs := getattr(self, "costs", None)) is not None:
            options["costs"] = _cost_entries(costs, labels)
        options["origin"] = to_json({"dtype": labels.dtype()})
        options["seconds"] = None if deadline is None else deadline - time.monotonic()
        replay = None if self.replay is None else self.replay._fitted()
        text = to_json(self._options(features, **options))
        return Search(features.native, labels, text, replay, agreement), labels.classes

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Searches until the budget is spent or the search has converged.

        Rows with the same value in `groups` are never split between training and validation.
        Ctrl-C raises `KeyboardInterrupt`, and leaves the best model so far fitted.
        """
        limit, data = self._limit(), (X, y, sample_weight, groups)
        deadline = None if limit is None else time.monotonic() + limit
        with Progress("preparing", self.verbose, limit) as progress:
            if _data.is_frame_of("dask.dataframe", X):
                from gumption._partitions import fit

                fit(self, data, deadline, progress)
            elif self.bagging not in ("auto", False):
                raise ValueError('bagging must be "auto" or False, or True for a Dask frame')
            else:
                self._fit_in_memory(data, deadline, progress)
        _data.warn(self.report_["notes"] + self.report_["warnings"])
        if lacking := self.report_.get("rows_without_target"):
            _data.warn([f"rows with no class, which only self-training can use: {lacking}"])
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learns from more rows, as `gumption update` does, and leaves its account in `update_`.

        After an error the model is as it was. If there is none yet, this searches among the
        learners that can go on learning, and may name classes that are still to come.
        """
        if not self.__sklearn_is_fitted__():
            limit = self._limit()
            deadline = None if limit is None else time.monotonic() + limit
            known = None if classes is None else _labels.distinct(np.asarray(classes))
            with Progress("preparing", self.verbose, limit) as progress:
                data = (X, y, sample_weight, None)
                self._fit_in_memory(data, deadline, progress, classes=known, updatable=True)
            _data.warn(self.report_["notes"] + self.report_["warnings"])
            return self
        features, labels = self._lesson(X, y, classes, sample_weight)
        self._model, found, notes = updated(self._model, features.native, labels, self._threads())
        self.update_ = Finding(found)
        vars(self).pop("_evidence", None)
        _data.warn(notes)
        return self

    def _fit_in_memory(
        self, data: Sequence[Any], deadline: float | None, progress: Progress, **more: Any
    ) -> None:
        if self.client is None:
            search, classes = self._search(data, deadline, **more)
        else:
            from gumption._cluster import Cluster

            cluster = Cluster(self.client, deadline)
            more["cluster_threads"] = cluster.threads
            search, classes = self._search(data, cluster.deadline, **more)
        try:
            if self.client is None:
                search.run(progress.show)
            else:
                cluster.run(search, progress)
        except KeyboardInterrupt as interrupt:
            try:
                self._conclude(*search.finish(), classes, search.evidence())
            except TimeoutError:
                raise interrupt from None
            raise
        self._conclude(*search.finish(), classes, search.evidence())

    def _conclude(
        self,
        model: Model,
        report: str,
        classes: NDArray[Any] | None,
        evidence: Evidence | None = None,
    ) -> None:
        self._adopt(model, classes)
        self._evidence = evidence
        self.report_: dict[str, Any] = json.loads(report)
        self.leaderboard_: list[dict[str, Any]] = self.report_["leaderboard"]
        self.score_: float = self.report_["score"]

    def report(self) -> Page:
        """The page of `gumption learn --report`. A notebook draws it, and `save` writes it."""
        model, evidence = self._fitted(), getattr(self, "_evidence", None)
        if evidence is None:
            raise ValueError(
                "a loaded, unpickled, updated or bagged model has no validation rows to report on\n"
                "help: explain gives a page about the model itself"
            )
        page: Page = evidence.page(model, self._threads())
        return page

    def __sklearn_clone__(self) -> Self:
        # A clone of the model to replay would not be fitted.
        return super().__sklearn_clone__().set_params(replay=self.replay)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {name: None for name in ("client", "_evidence") if name in vars(self)}


class AutoClassifier(Auto, Classifier):
    """Finds the best classifier for a table, or a list of texts, within a time budget.

    Parameters
    ----------
    time_limit
        Seconds for the whole of `fit`. By default 60, or no limit with `trials` or `replay`.
    trials
        Try exactly this many candidates, so that the model does not depend on the clock.
    metric
        What to be good at, such as `"auc"`. By default log loss.
    learners, settings
        The learners or families to try, and fixed settings such as `{"boosting.leaves": 15}`.
    readable, single
        Return the best model that a person can read whole, or the best learner's one model.
    exportable
        Keep to learners that `export` can write as `"onnx"` or `"sql"`.
    updatable
        Keep to learners that `partial_fit` can teach, and leave room for new words.
    max_size, max_latency
        The most bytes in the saved model, and the most seconds for it to answer one row.
    terms, select_by
        Give every learner only so many terms of text, ranked by this score inside each fold.
    mislabelled
        List up to this many rows whose targets look wrong, in `report_["mislabelled"]`.
    keep_cases
        Keep up to this many training rows in the model, for `explain_row` to show.
    folds, holdout
        The number of folds, and a share of the rows to keep out of the search and test on.
    ignore, kinds
        Columns not to learn from, and kinds to impose, such as `{"zip": "category"}`.
    group, order_by
        A column whose equal rows stay together, and one by which training precedes validation.
    monotonic_cst
        For each column, or by name, 1 or -1 if the prediction must rise or fall with it.
    replay
        A fitted or loaded estimator whose search is to be repeated exactly.
    device
        Where networks are trained.
    client, bagging
        A Dask client to run the trials, and whether each partition of a Dask frame learns alone.
    rules
        A file of Prolog, or a `logic.Text`, that forbids or forces a class or bounds a number.
    pos_label
        Of two classes, the one that metrics and constraints refer to. By default the second.
    max_false_positive_rate
        With 95% confidence, flag under this share of the rows that are not `pos_label`.
    costs
        Give the cheapest answer: by a dict from `(true class, answer)` to its cost, or a matrix
        with a row for each true class and a column for each answer, in the order of `classes_`.

    Attributes
    ----------
    leaderboard_
        A dict for the ensemble, then one for each candidate from best to worst.
    score_
        The ensemble's metric on rows that did not choose its weights.
    report_
        All that `gumption learn --json` prints.
    update_
        After `partial_fit`, the scores on the new rows, any drift, and the state of any cap.
    """

    pos_label: Any = None
    max_false_positive_rate: float | None = None
    costs: Any = None
    class_weight: _labels.ClassWeight = None


class AutoRegressor(Auto):
    """Finds the best regressor for a table within a time budget; see `AutoClassifier`.

    The default metric is RMSE.
    """
