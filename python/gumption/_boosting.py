"""Gradient-boosted trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from gumption._data import Features
from gumption._estimator import Classifier, Constraints, Seed, choose, signs
from gumption._labels import ClassWeight
from gumption._single import Updatable

EARLY_STOPPING_ROWS = 10_000


class Boosting(Updatable):
    loss: str = "squared_error"
    learning_rate: float = 0.1
    max_iter: int = 100
    max_depth: int | None = None
    l2_regularization: float = 0.0
    max_features: float = 1.0
    subsample: float = 1.0
    max_bins: int = 255
    categorical_features: Sequence[bool | int | str] | NDArray[Any] | str | None = "from_dtype"
    monotonic_cst: Constraints = None
    early_stopping: bool | Literal["auto"] = "auto"
    validation_fraction: float = 0.1
    n_iter_no_change: int = 10
    random_state: Seed = None

    def _settings(self) -> dict[str, Any]:
        for_numbers = {
            "squared_error": "standard",
            "absolute_error": "absolute",
            "poisson": "poisson",
            "quantile": {"quantile": getattr(self, "quantile", None)},
        }
        if (self.loss == "quantile") != (getattr(self, "quantile", None) is not None):
            raise ValueError('loss="quantile" and a value for quantile go together')
        losses = {"log_loss": "standard"} if self._classifies else for_numbers
        return {
            "loss": choose("loss", self.loss, losses),
            "rate": self.learning_rate,
            "rounds": self.max_iter,
            "depth": self.max_depth,
            "l2": self.l2_regularization,
            "column_share": self.max_features,
            "row_share": self.subsample,
            "bins": self.max_bins,
            "patience": self.n_iter_no_change,
        }

    def _categories(self, features: Features) -> list[str]:
        if self.categorical_features is None or isinstance(self.categorical_features, str):
            choose("categorical_features", self.categorical_features, {None: (), "from_dtype": ()})
            return []
        chosen = np.asarray(self.categorical_features)
        if chosen.dtype.kind not in "biu":
            return [str(name) for name in chosen]
        try:
            return [str(name) for name in np.array(features.all_names())[chosen]]
        except IndexError as cause:
            raise ValueError(f"categorical_features does not fit X: {cause}") from None

    def _options(self, features: Features) -> dict[str, Any]:
        ways = {True: True, False: False, "auto": features.shape[0] > EARLY_STOPPING_ROWS}
        stops = choose("early_stopping", self.early_stopping, ways)
        return super()._options(features) | {
            "dial": {"hold_out": self.validation_fraction} if stops else "fixed",
            "monotone": signs(self.monotonic_cst, features),
            "kinds": [(name, "category") for name in self._categories(features)],
        }

    @property
    def n_iter_(self) -> int:
        """The rounds kept. Early stopping keeps those up to the best."""
        return int(self._fact("iterations"))


class LeafWise(Boosting):
    max_leaf_nodes: int = 31
    min_samples_leaf: int = 20

    _learner: ClassVar[str] = "boosting"

    def _settings(self) -> dict[str, Any]:
        own = {"leaves": self.max_leaf_nodes, "leaf_rows": self.min_samples_leaf}
        return super()._settings() | own


class Oblivious(Boosting):
    max_depth: int | None = 6
    l2_regularization: float = 3.0

    _learner: ClassVar[str] = "oblivious_boosting"


class HistGradientBoostingRegressor(LeafWise):
    """Boosted trees that always split the leaf that gains most."""

    quantile: float | None = None


class HistGradientBoostingClassifier(LeafWise, Classifier):
    """Boosted trees that always split the leaf that gains most."""

    loss: str = "log_loss"
    class_weight: ClassWeight = None


class ObliviousBoostingRegressor(Oblivious):
    """Boosted trees that ask one question on each level, and so predict very fast."""

    quantile: float | None = None


class ObliviousBoostingClassifier(Oblivious, Classifier):
    """Boosted trees that ask one question on each level, and so predict very fast."""

    loss: str = "log_loss"
    class_weight: ClassWeight = None
