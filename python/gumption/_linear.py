"""Linear and logistic regression."""

from __future__ import annotations

from dataclasses import field
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from gumption._data import Floats
from gumption._estimator import Seed, choose
from gumption._single import MarginClassifier, Prepared, Updatable

# JSON has no infinity. At this C the penalty is far below rounding error.
NO_PENALTY = 1e100


class Linear(Prepared):
    fit_intercept: bool = True

    def _settings(self) -> dict[str, Any]:
        return self._same("fit_intercept")

    @property
    def coef_(self) -> Floats:
        """The weight of each column; for a classifier, one row of them for each score."""
        flat: Floats = self._fact("coefficients")
        return flat.reshape(self.n_features_in_, -1).T if self._classifies else flat

    @property
    def intercept_(self) -> Any:
        """The constant; for a classifier, one for each score."""
        intercepts = self._fact("intercepts")
        return intercepts if self._classifies else intercepts[0]


class Iterative(Linear):
    tol: float = 1e-4
    max_iter: int = 1000
    random_state: Seed = None

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"tolerance": self.tol, "max_iterations": self.max_iter}

    @property
    def n_iter_(self) -> int | NDArray[np.int64]:
        """The solver's iterations."""
        return int(self._fact("iterations"))


class Penalised(Iterative):
    alpha: float = field(default=1.0, kw_only=False)

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | self._same("alpha")


class LinearRegression(Linear, Updatable):
    """Ordinary least squares."""

    _learner: ClassVar[str] = "linear"


class Ridge(Penalised, Updatable):
    """Least squares with a penalty on the squares of the coefficients."""

    _learner: ClassVar[str] = "ridge"


class Lasso(Penalised):
    """Least squares with a penalty on the sizes of the coefficients."""

    _learner: ClassVar[str] = "elastic_net"

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"l1_ratio": 1.0}


class ElasticNet(Penalised):
    """Least squares with a mixture of the penalties of `Lasso` and `Ridge`."""

    l1_ratio: float = 0.5

    _learner: ClassVar[str] = "elastic_net"

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | self._same("l1_ratio")


class LogisticRegression(Iterative, MarginClassifier, Updatable):
    """Penalised logistic regression, multinomial for three or more classes."""

    penalty: Literal["elasticnet", "l1", "l2"] | None = field(default="elasticnet", kw_only=False)
    C: float = 1.0
    l1_ratio: float = 0.0
    max_iter: int = 100

    _learner: ClassVar[str] = "logistic"

    def _settings(self) -> dict[str, Any]:
        ratios = {"elasticnet": self.l1_ratio, "l1": 1.0, "l2": 0.0, None: 0.0}
        l1_ratio = choose("penalty", self.penalty, ratios)
        if self.l1_ratio not in (0.0, l1_ratio) or (
            self.penalty is None and self.C not in (1.0, np.inf)
        ):
            raise ValueError(f"penalty={self.penalty!r} contradicts l1_ratio or C")
        c = NO_PENALTY if self.penalty is None or np.inf == self.C else self.C
        return super()._settings() | {"c": c, "l1_ratio": l1_ratio}

    @property
    def n_iter_(self) -> NDArray[np.int64]:
        """The solver's iterations."""
        return np.array([self._fact("iterations")])
