"""Support vector machines."""

from __future__ import annotations

from dataclasses import field
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from gumption._data import Features, Floats
from gumption._estimator import Seed, choose
from gumption._linear import Iterative
from gumption._single import MarginClassifier, Prepared, Updatable

CALIBRATION_SHARE = 0.2


class LinearSvm(Iterative, Updatable):
    C: float = 1.0
    intercept_scaling: float = 1.0

    _learner: ClassVar[str] = "linear_svm"

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"c": self.C, "intercept_scaling": self.intercept_scaling}


class LinearSVC(LinearSvm, MarginClassifier):
    """A linear support vector machine for each class against the rest."""

    penalty: Literal["l1", "l2"] = field(default="l2", kw_only=False)
    loss: Literal["hinge", "squared_hinge"] = field(default="squared_hinge", kw_only=False)

    def _settings(self) -> dict[str, Any]:
        is_l1 = choose("penalty", self.penalty, {"l1": True, "l2": False})
        return super()._settings() | {"loss": self.loss, "l1": is_l1}


class LinearSVR(LinearSvm):
    """Linear regression in which errors below `epsilon` are free."""

    epsilon: float = 0.0
    loss: Literal["epsilon_insensitive", "squared_epsilon_insensitive"] = "epsilon_insensitive"

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | self._same("epsilon", "loss")


class KernelSvm(Prepared):
    C: float = 1.0
    kernel: Literal["rbf", "linear", "laplacian"] = "rbf"
    gamma: Literal["scale", "auto", "spread"] | float = "scale"
    tol: float = 1e-3
    cache_size: float = 200
    max_iter: int = -1

    _learner: ClassVar[str] = "rbf_svm"

    def _settings(self) -> dict[str, Any]:
        limit = 2**62 if self.max_iter == -1 else self.max_iter
        own = {"c": self.C, "tolerance": self.tol, "max_iterations": limit}
        return self._same("kernel", "gamma", "cache_size") | own

    @property
    def support_(self) -> NDArray[np.intp]:
        """The training rows that are support vectors, ascending."""
        return np.asarray(self._fact("support"), np.intp)

    @property
    def support_vectors_(self) -> Floats:
        """Those rows' cells, to single precision."""
        return np.asarray(self._fact("support_vectors")).reshape(-1, self.n_features_in_)

    @property
    def n_iter_(self) -> Any:
        """The solver's steps; for a classifier, those for each pair of classes."""
        steps = self._fact("iterations")
        return steps if self._classifies else int(steps[0])


class SVC(KernelSvm, MarginClassifier):
    """A kernel machine for each pair of classes.

    `probability=True` calibrates the probabilities on a fifth of the rows, in an extra fit.
    """

    probability: bool = False
    random_state: Seed = None

    def _options(self, features: Features) -> dict[str, Any]:
        dials = {True: {"refit": CALIBRATION_SHARE}, False: "fixed"}
        return super()._options(features) | {"dial": choose("probability", self.probability, dials)}


class SVR(KernelSvm):
    """Kernel regression in which errors below `epsilon` are free."""

    epsilon: float = 0.1

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | self._same("epsilon")
