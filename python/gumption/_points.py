"""What the estimators that take an array of numbers and no labels share."""

from __future__ import annotations

from dataclasses import field
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from gumption import _data, _scikit
from gumption._data import Floats
from gumption._estimator import Parameters, seed_of, threads_of
from gumption._native import Cloud

Integers = NDArray[np.integer[Any]]
# Four gigabytes.
MOST_DENSE_CELLS = 500_000_000


def numbers(X: Any) -> Floats:
    """Rows of numbers in C order, from anything that holds them."""
    if hasattr(X, "toarray"):
        if np.prod(X.shape, dtype=np.float64) > MOST_DENSE_CELLS:
            raise ValueError(
                f"a sparse matrix is made dense here, and {X.shape} is too large for that\n"
                "help: AutoClusterer and AnomalyDetector reduce sparse columns first"
            )
        X = X.toarray()
    x = np.asarray(X)
    if x.dtype.kind in "OUS":
        try:
            x = x.astype(np.float64)
        except ValueError as cause:
            raise ValueError(
                f"{cause}\nhelp: AutoClusterer and AnomalyDetector take labels and text"
            ) from None
    cells = _data.for_fitting(x, as_matrix=True).native
    if not isinstance(cells, np.ndarray):
        raise ValueError(f"X must hold numbers, not {x.dtype}")
    return cells


def whole(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)


def _names(X: Any) -> list[str] | None:
    names = list(getattr(X, "column_names", getattr(X, "columns", [])))
    return names if names and all(isinstance(name, str) for name in names) else None


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Unlabelled(Parameters):
    n_jobs: int | None
    _kind: ClassVar[str] = "clusterer"
    _takes_sparse: ClassVar[bool] = True

    def _cloud(self, x: Floats, weights: Any = None) -> Cloud:
        if weights is not None:
            weights = np.asarray(weights, np.float64)
            if weights.shape != x.shape[:1]:
                raise ValueError(f"sample_weight has the shape {weights.shape}, not {x.shape[:1]}")
        seed = seed_of(getattr(self, "random_state", None))
        return Cloud(x, weights, seed, threads_of(self.n_jobs))

    def _remember(self, X: Any, x: Floats) -> Self:
        """Ends a fit, by noting the columns that it had."""
        self.n_features_in_ = x.shape[1]
        vars(self).pop("feature_names_in_", None)
        if names := _names(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise _scikit.not_fitted(self)

    def _new(self, X: Any) -> Floats:
        """New rows, with their columns bound by name if they and the model's have names."""
        self._require_fit()
        names, wanted = _names(X), list(getattr(self, "feature_names_in_", []))
        if names and wanted and names != wanted:
            _data.require(wanted, names)
            X = X.select(wanted) if hasattr(X, "column_names") else X[wanted]
        x = numbers(X)
        if x.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {x.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return x

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=self._kind,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
            input_tags=InputTags(sparse=self._takes_sparse),
        )


class Clusterer(Unlabelled):
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def fit_predict(self, X: Any, y: Any = None, **arguments: Any) -> Integers:
        """Fits, and returns `labels_`."""
        labels: Integers = vars(self.fit(X, y, **arguments))["labels_"]
        return labels
