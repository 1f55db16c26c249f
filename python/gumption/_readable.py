"""Models that a person can read, and models that learn one case at a time."""

from __future__ import annotations

from typing import Any, ClassVar

from gumption._estimator import Classifier, Seed
from gumption._labels import ClassWeight
from gumption._single import Single, Updatable


class Direct(Single):
    """A learner whose parameters have the engine's own names."""

    def _settings(self) -> dict[str, Any]:
        shared = {"n_jobs", "verbose", "random_state", "class_weight"}
        own = next(cls for cls in type(self).__mro__ if cls.__module__ == __name__)
        return self._same(*vars(own)["_defaults"].keys() - shared)


class RuleListRegressor(Direct):
    """Ordered rules in the manner of RIPPER, each giving the mean of its rows."""

    max_rules: int | None = 40
    max_conditions: int | None = 8
    passes: int = 2
    penalty: float = 0.75
    random_state: Seed = None

    _learner: ClassVar[str] = "rule_list"


class RuleListClassifier(RuleListRegressor, Classifier):
    """Ordered rules in the manner of RIPPER. Raise `balance` for rules about a rare class."""

    balance: float = 0.0
    class_weight: ClassWeight = None


class ExplainableBoostingRegressor(Single):
    """A sum of boosted shapes of one column each, and of `interactions` pairs.

    `explain` draws the shapes.
    """

    max_bins: int = 1024
    interactions: int = 10
    outer_bags: int = 8
    learning_rate: float = 0.05
    max_rounds: int = 2000
    early_stopping_rounds: int = 15
    max_columns: int | None = None
    random_state: Seed = None

    _learner: ClassVar[str] = "additive"

    def _settings(self) -> dict[str, Any]:
        return self._same("max_columns") | {
            "bins": self.max_bins,
            "pairs": self.interactions,
            "bags": self.outer_bags,
            "rate": self.learning_rate,
            "rounds": self.max_rounds,
            "patience": self.early_stopping_rounds,
        }


class ExplainableBoostingClassifier(ExplainableBoostingRegressor, Classifier):
    """A sum of boosted shapes of one column each and, for two classes, of `interactions` pairs."""

    class_weight: ClassWeight = None


class ScorecardRegressor(Direct):
    """A few columns in a few steps each: a table of points that fits a page."""

    max_columns: int | None = 12
    max_steps: int | None = 7
    pairs: int = 2
    bags: int = 8
    random_state: Seed = None

    _learner: ClassVar[str] = "scorecard"


class ScorecardClassifier(ScorecardRegressor, Classifier):
    """A few columns in a few steps each, whose points add up to log odds."""

    class_weight: ClassWeight = None


class SmallTreeRegressor(Direct):
    """A tree of few enough leaves to be read whole."""

    max_leaf_nodes: int = 20
    max_depth: int = 7
    min_samples_leaf: float = 3
    random_state: Seed = None

    _learner: ClassVar[str] = "small_tree"


class SmallTreeClassifier(SmallTreeRegressor, Classifier):
    """A tree of few enough leaves to be read whole."""

    criterion: str = "entropy"
    class_weight: ClassWeight = None


class SparseLinearRegressor(Direct):
    """A linear model of at most `max_terms` terms, chosen one at a time."""

    max_terms: int = 12
    alpha: float = 1.0

    _learner: ClassVar[str] = "sparse_linear"


class SparseLinearClassifier(SparseLinearRegressor, Classifier):
    """Logistic regression with at most `max_terms` terms, chosen one at a time."""

    class_weight: ClassWeight = None


class Online(Direct, Updatable):
    """A learner that takes one case at a time."""


class IncrementalTreeClassifier(Online, Classifier):
    """A tree that repairs itself after each case, and fits any consistent cases exactly."""

    review_growth: float = 0.5
    tolerance: float = 0.05

    _learner: ClassVar[str] = "incremental_tree"


class HoeffdingTreeRegressor(Online):
    """A tree for streams, which keeps no cases and splits once the evidence is enough."""

    max_leaves: int = 512
    grace_period: int = 32
    delta: float = 0.001
    tie_threshold: float = 0.25
    bins: int = 32
    passes: int = 4
    shuffle: bool = True
    random_state: Seed = None

    _learner: ClassVar[str] = "hoeffding_tree"


class HoeffdingTreeClassifier(HoeffdingTreeRegressor, Classifier):
    """A tree for streams, which keeps no cases and splits once the evidence is enough."""


class ExceptionRulesClassifier(Online, Classifier):
    """Rules that meet each mistake with an exception, and leave earlier cases alone."""

    max_depth: int = 6
    review_growth: float | None = 0.5

    _learner: ClassVar[str] = "exception_rules"
