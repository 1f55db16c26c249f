"""Decision trees, random forests and extra trees."""

from __future__ import annotations

from dataclasses import field
from typing import Any, ClassVar, Literal

import numpy as np

from gumption._data import Floats
from gumption._estimator import Classifier, Seed, choose
from gumption._labels import ClassWeight
from gumption._single import Single

MaxFeatures = Literal["sqrt", "log2"] | int | float | None


class Trees(Single):
    criterion: str = "squared_error"
    max_depth: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: MaxFeatures = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    random_state: Seed = None

    def _settings(self) -> dict[str, Any]:
        for_classes = {"gini": "gini", "entropy": "entropy", "log_loss": "entropy"}
        criteria = for_classes if self._classifies else {"squared_error": "gini"}
        return self._same(
            "max_depth",
            "min_samples_split",
            "min_samples_leaf",
            "min_weight_fraction_leaf",
            "max_leaf_nodes",
            "min_impurity_decrease",
            "ccp_alpha",
        ) | {
            "criterion": choose("criterion", self.criterion, criteria),
            "max_features": "all" if self.max_features is None else self.max_features,
            "calibrate": False,
        }

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the impurity that splits removed."""
        facts = self._fitted().facts()
        places = {name: at for at, name in enumerate(self._model.inputs)}
        columns = [places[name] for name in facts["sources"]]
        return np.bincount(columns, facts["importances"], len(places)).astype(np.float64)


class Tree(Trees):
    splitter: Literal["best", "random"] = "best"

    _learner: ClassVar[str] = "tree"

    def _settings(self) -> dict[str, Any]:
        is_random = choose("splitter", self.splitter, {"best": False, "random": True})
        return super()._settings() | {"random_thresholds": is_random}

    def get_depth(self) -> int:
        """The most splits between the root and a leaf."""
        return int(self._fact("depth"))

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return int(self._fact("leaves"))


class Forest(Trees):
    n_estimators: int = field(default=100, kw_only=False)
    max_features: MaxFeatures = 1.0
    bootstrap: bool = True
    max_samples: int | float | None = None

    _learner: ClassVar[str] = "random_forest"

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | self._same("n_estimators", "bootstrap", "max_samples")


class DecisionTreeRegressor(Tree):
    """One regression tree with exact thresholds."""


class DecisionTreeClassifier(Tree, Classifier):
    """One classification tree with exact thresholds."""

    criterion: str = "gini"
    class_weight: ClassWeight = None


class RandomForestRegressor(Forest):
    """The mean of trees grown on bootstrap samples."""


class RandomForestClassifier(Forest, Classifier):
    """The mean vote of trees grown on bootstrap samples."""

    criterion: str = "gini"
    max_features: MaxFeatures = "sqrt"
    class_weight: ClassWeight = None


class ExtraTreesRegressor(Forest):
    """The mean of trees with random thresholds."""

    bootstrap: bool = False

    _learner: ClassVar[str] = "extra_trees"


class ExtraTreesClassifier(Forest, Classifier):
    """The mean vote of trees with random thresholds."""

    criterion: str = "gini"
    max_features: MaxFeatures = "sqrt"
    bootstrap: bool = False
    class_weight: ClassWeight = None

    _learner: ClassVar[str] = "extra_trees"
