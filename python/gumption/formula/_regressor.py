"""Symbolic regression as a scikit-learn estimator."""

from __future__ import annotations

import json
from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from gumption import _data, _labels, _native, _scikit
from gumption._estimator import Estimator, Seed, seed_of, to_json
from gumption._progress import Progress

USUAL_SECONDS = 10
ENDLESS = 2**32 - 1


class Candidate(NamedTuple):
    """One formula of the front. `rmse` and `r2` are from rows held out, if any were."""

    formula: str
    latex: str
    size: int
    exact: bool
    fitted_rmse: float
    rmse: float | None
    r2: float | None


class FormulaRegressor(Estimator):
    """Finds a short formula for `y`, and stops as soon as one is exact.

    It searches for ten seconds unless `time_limit` or `generations` is given. `operators` are what
    it may use besides sums, products and whole powers: by default div, sqrt, pow, exp, log, sin,
    cos, tanh and asin; atan and abs are also known. A share `holdout` of the rows only scores the
    formulas. One that is not exact predicts at most `margin` ranges of `y` beyond that range.

    Fitting sets `formula_` (Python), `latex_`, `front_` (by rising size), `variables_` (each name
    in a formula, and its column) and `report_`. The columns of an array are x0, x1 and so on.
    """

    time_limit: float | None = None
    generations: int | None = None
    operators: Sequence[str] | None = None
    max_size: int = 60
    islands: int = 8
    holdout: float = 0.2
    margin: float = 10.0
    random_state: Seed = None
    n_jobs: int | None = None
    verbose: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Searches. Ctrl-C raises `KeyboardInterrupt`, and leaves the best so far fitted."""
        features = _data.for_fitting(X, as_matrix=True)
        labels = _labels.prepare(
            y, features, classify=False, sample_weight=sample_weight, class_weight=None
        )
        names = features.names or [f"x{at}" for at in range(features.shape[1])]
        if isinstance(features.native, _native.Frame):
            features.native.rename(names)
        is_limited = self.time_limit is not None or self.generations is not None
        seconds = self.time_limit if is_limited else USUAL_SECONDS
        settings: dict[str, Any] = {
            "generations": ENDLESS if self.generations is None else self.generations,
            "max_size": self.max_size,
            "islands": self.islands,
            "margin": self.margin,
        }
        if self.operators is not None:
            own = self.operators
            settings["operators"] = own.split(",") if isinstance(own, str) else list(own)
        request = {
            "options": {"settings": settings, "holdout": self.holdout},
            "names": names,
            "seconds": seconds,
            "seed": seed_of(self.random_state),
            "threads": self._threads(),
        }
        with Progress("searching", self.verbose, seconds) as progress:
            found, raised = _native.FoundFormula.search(
                features.native, labels, to_json(request), progress.show
            )
        self._names, self.n_features_in_ = names, len(names)
        vars(self).pop("feature_names_in_", None)
        if features.names:
            self.feature_names_in_ = np.array(names, dtype=object)
        self._show(found)
        if raised:
            raise raised
        _data.warn(self.report_["notes"])
        return self

    def _show(self, found: _native.FoundFormula) -> None:
        vars(self).pop("_model", None)
        self._found, self.report_ = found, json.loads(found.report())
        self.formula_: str = self.report_["formula"]
        self.latex_: str = self.report_["latex"]
        self.front_ = [Candidate(**own) for own in self.report_["front"]]
        self.variables_: dict[str, str] = {
            own["name"]: own["column"] for own in self.report_["variables"]
        }

    def _search(self) -> _native.FoundFormula:
        if not self.__sklearn_is_fitted__():
            raise _scikit.not_fitted(self)
        return self._found

    def _fitted(self) -> _native.Model:
        if not hasattr(self, "_model"):
            self._model = self._search().model()
        return self._model

    def _predict(self, X: Any, probabilities: bool) -> Any:
        found, features = self._search(), _data.for_table(X)
        if not (features.names and hasattr(self, "feature_names_in_")):
            if features.shape[1] != self.n_features_in_:
                raise ValueError(
                    f"X has {features.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input"
                )
            if isinstance(features.native, _native.Frame):
                features.native.rename(self._names)
        values, notes = found.predict(features.native, self._names, self._threads())
        _data.warn(notes)
        return values

    def choose(self, place: int) -> Self:
        """A copy that predicts with the formula at this place in `front_`."""
        found, other = self._search(), copy(self)
        other._show(found.with_choice(range(len(self.front_))[place]))
        return other

    def page(self) -> _native.Page:
        """The front and the fit, as a page that a notebook shows and `save` writes."""
        return self._search().page()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_found")
