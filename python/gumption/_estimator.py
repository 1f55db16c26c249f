"""What all estimators share: parameters, prediction and saving."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from gumption import _data, _labels, _scikit
from gumption._data import Features, Floats
from gumption._native import Model
from gumption._questions import Questions

Seed = int | np.random.RandomState | np.random.Generator | None
Constraints = Mapping[str, int] | Sequence[int] | NDArray[np.integer[Any]] | None


def to_json(value: object) -> str:
    return _ENCODER.encode(value)


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise ValueError(f"a parameter cannot be {value!r}")


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False)


def seed_of(random_state: Seed) -> int:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    return 0 if random_state is None else random_state


def signs(monotonic_cst: Constraints, features: Features) -> list[tuple[str, int]]:
    """Each constrained column, with 1 or -1."""
    if monotonic_cst is None:
        return []
    if not isinstance(monotonic_cst, Mapping):
        if len(monotonic_cst) != features.shape[1]:
            raise ValueError(f"monotonic_cst needs a value for each of {features.shape[1]} columns")
        monotonic_cst = dict(zip(features.all_names(), monotonic_cst, strict=True))
    if any(sign not in (-1, 0, 1) for sign in monotonic_cst.values()):
        raise ValueError("the values of monotonic_cst must be -1, 0 or 1")
    return [(name, int(sign)) for name, sign in monotonic_cst.items()]


def choose(name: str, value: object, meanings: Mapping[Any, Any]) -> Any:
    """What one of a parameter's fixed values means to the engine."""
    for option, meaning in meanings.items():
        if option == value:
            return meaning
    raise ValueError(f"{name} must be one of {list(meanings)}, not {value!r}")


def threads_of(n_jobs: int | None) -> int | None:
    if n_jobs is None or n_jobs == -1:
        return None
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")
    return int(n_jobs if n_jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + n_jobs))


class Parameters:
    """Below each direct subclass, the annotated attributes of a class are its parameters."""

    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        if Parameters in cls.__bases__:
            return
        # A user's subclass may bring a constructor of its own.
        dataclass(init="__init__" not in vars(cls), kw_only=True, eq=False, repr=False)(cls)
        cls._defaults = {name: own.default for name, own in signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, by name."""
        return {name: getattr(self, name) for name in self._defaults}

    def set_params(self, **params: Any) -> Self:
        """Changes parameters. An unknown one is an error."""
        for name, value in params.items():
            if name not in self._defaults:
                raise ValueError(
                    f"Invalid parameter {name!r} for {type(self).__name__}; "
                    f"choose from {', '.join(sorted(self._defaults))}"
                )
            setattr(self, name, value)
        return self

    def _changed(self) -> dict[str, Any]:
        def is_default(value: object, default: object) -> bool:
            return type(value) is type(default) and value == default

        params = self.get_params().items()
        return {name: own for name, own in params if not is_default(own, self._defaults[name])}

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in sorted(self._changed().items()))
        return f"{type(self).__name__}({shown})"


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Estimator(Parameters, Questions):
    """A model of tables."""

    n_jobs: int | None
    _model: Model
    _counted_classes: NDArray[Any] | None = None
    """`classes_`, if each is its own index and so needs no looking up."""
    _classifies: ClassVar[bool] = False
    _counts: ClassVar[bool] = False
    _requests: dict[tuple[str, str], bool | str | None] = {}  # noqa: RUF012 (replaced, not changed)

    def _threads(self) -> int | None:
        return threads_of(self.n_jobs)

    def _fitted(self) -> Model:
        try:
            return self._model
        except AttributeError:
            raise _scikit.not_fitted(self) from None

    def _adopt(self, model: Model, classes: NDArray[Any] | None) -> None:
        self._model, self.n_features_in_ = model, model.width
        vars(self).pop("feature_names_in_", None)
        if model.has_names:
            self.feature_names_in_ = np.array(model.inputs, dtype=object)
        if classes is not None:
            self.classes_ = classes
            if classes.dtype == np.intp and classes.tolist() == list(range(len(classes))):
                self._counted_classes = classes

    def _ask(self, question: Callable[..., tuple[Any, list[str]]], X: Any, *more: object) -> Any:
        model = self._fitted()
        features = _data.for_predicting(X, model, type(self).__name__)
        answer, notes = question(model, features.native, self._threads(), *more)
        _data.warn(notes)
        return answer

    def _lesson(
        self, X: Any, y: Any, classes: Any, sample_weight: Any
    ) -> tuple[Features, _labels.Labels]:
        """The arguments of `partial_fit`, for a model that has learned already."""
        if classes is not None and np.unique(classes).tolist() != np.unique(self.classes_).tolist():
            raise ValueError(f"classes must stay {self.classes_.tolist()}")
        features = _data.for_predicting(X, self._model, type(self).__name__)
        if (class_weight := getattr(self, "class_weight", None)) == "balanced":
            raise ValueError('a few rows cannot be "balanced"; give class_weight as a dict')
        own = self.classes_ if self._classifies else None
        if own is not None and (new := set(np.ravel(y).tolist()).difference(own.tolist())):
            raise ValueError(
                f"y holds {new.pop()!r}, which is not one of {own.tolist()}\n"
                "help: a new class needs fit again, on the old rows and the new"
            )
        return features, _labels.prepare(
            y,
            features,
            classify=self._classifies,
            sample_weight=sample_weight,
            class_weight=class_weight,
            classes=own,
        )

    def _predict(self, X: Any, probabilities: bool) -> Any:
        answer = self._fitted().predict_briefly(X, probabilities)
        if answer is None:
            if _data.is_frame_of("dask.dataframe", X):
                from gumption._partitions import predict

                return predict(self, X, probabilities)
            answer = self._ask(Model.predict, X, probabilities)
        if probabilities or not self._classifies or self.classes_ is self._counted_classes:
            return answer
        return self.classes_.take(answer)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class or value. A Dask frame gives a lazy Dask series."""
        answer: NDArray[Any] = self._predict(X, False)
        return answer

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of a classifier, or R² of a regressor."""
        predicted = np.asarray(self.predict(X))
        y = _labels.column(y, "y", len(predicted))
        if self._classifies:
            return float(np.average(y == predicted, weights=sample_weight))
        y = _labels.numbers(y)
        error = np.average((y - predicted) ** 2, weights=sample_weight)
        spread = np.average((y - np.average(y, weights=sample_weight)) ** 2, weights=sample_weight)
        return float(1 - error / spread if spread > 0 else error == 0)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that `gumption.load` and the `gumption` command read."""
        self._fitted().save(path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        return _scikit.tags(classifies=self._classifies, counts=self._counts)

    def __sklearn_clone__(self) -> Self:
        params = self.get_params().items()
        # A connection to a cluster is shared, not copied.
        twin = type(self)(**{k: v if k == "client" else _scikit.clone(v) for k, v in params})
        if self._requests:
            twin._requests = self._requests
        return twin

    def get_metadata_routing(self) -> Any:
        """What scikit-learn's meta-estimators should pass on to `fit` and `score`."""
        return _scikit.routing(self, self._requests)

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Asks meta-estimators to pass these arguments, such as `sample_weight`, to `fit`."""
        return self._request("fit", requests)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Asks meta-estimators to pass these arguments to `score`."""
        return self._request("score", requests)

    def _request(self, method: str, requests: dict[str, bool | str | None]) -> Self:
        if unknown := requests.keys() - _scikit.metadata(self, method):
            raise TypeError(f"{method} does not take {', '.join(sorted(unknown))}")
        self._requests = self._requests | {(method, name): how for name, how in requests.items()}
        return self


class Classifier(Estimator):
    _classifies: ClassVar[bool] = True

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability for each of `classes_`. A Dask frame gives a lazy Dask frame."""
        answer: Floats = self._predict(X, True)
        return answer

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))
