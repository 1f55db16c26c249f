"""One learner with fixed settings. A subclass names the learner and translates its parameters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from gumption import _data, _labels, _native, _scikit
from gumption._data import Features, Floats
from gumption._estimator import Classifier, Estimator, seed_of, to_json
from gumption._progress import Progress


class Single(Estimator):
    n_jobs: int | None = None
    verbose: int | None = None

    _learner: ClassVar[str]

    def _settings(self) -> dict[str, Any]:
        """The learner's settings, under the engine's names."""
        raise NotImplementedError

    def _options(self, features: Features) -> dict[str, Any]:
        return {"settings": self._settings()}

    def _same(self, *names: str) -> dict[str, Any]:
        """Parameters that have the same name and meaning in the engine."""
        return {name: getattr(self, name) for name in names}

    def _explain(self, features: Features, error: ValueError) -> ValueError:
        """The engine's refusal, with any words that scikit-learn's users look for."""
        return error

    def _origin(self, labels: _labels.Labels) -> str:
        """What `gumption.load` needs to rebuild this estimator."""
        own = next(cls for cls in type(self).__mro__ if cls.__module__.startswith("gumption."))
        params = {
            name: {"items": list(value.items())} if isinstance(value, Mapping) else value
            for name, value in self._changed().items()
            if name in vars(own)["_defaults"] and _is_storable(value)
        }
        return to_json({"estimator": own.__name__, "params": params, "dtype": labels.dtype()})

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from an array, a sparse matrix, or a pandas, Polars or Arrow frame."""
        return self._fit(X, y, sample_weight, None)

    def _fit(self, X: Any, y: Any, sample_weight: Any, classes: NDArray[Any] | None) -> Self:
        features = _data.for_fitting(X, as_matrix=True)
        labels = _labels.prepare(
            y,
            features,
            classify=self._classifies,
            sample_weight=sample_weight,
            class_weight=getattr(self, "class_weight", None),
            classes=classes,
        )
        options = self._options(features) | {
            "learner": self._learner,
            "names": features.names,
            "seed": seed_of(getattr(self, "random_state", None)),
            "threads": self._threads(),
            "origin": self._origin(labels),
        }
        with Progress(f"fitting {type(self).__name__}", self.verbose) as progress:
            try:
                model, notes = _native.fit_single(
                    features.native, labels, to_json(options), progress.show
                )
            except ValueError as error:
                raise self._explain(features, error) from None
        self._adopt(model, labels.classes)
        _data.warn(notes)
        if not model.converged:
            advice = f"{type(self).__name__} did not converge; raise max_iter, or scale the columns"
            _data.warn([advice], _scikit.warning("ConvergenceWarning"))
        return self

    def _fact(self, name: str) -> Any:
        facts = self._fitted().facts()
        if name not in facts:
            raise AttributeError(
                f"it has no {name} by column, because it prepared the columns first"
            )
        return facts[name]


class Updatable(Single):
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learns from more rows, without the earlier ones.

        The first call is a whole `fit`, and may name classes that are still to come.
        """
        if not self.__sklearn_is_fitted__():
            known = None if classes is None else _labels.distinct(np.asarray(classes))
            return self._fit(X, y, sample_weight, known)
        features, labels = self._lesson(X, y, classes, sample_weight)
        _data.warn(self._model.update(features.native, labels, self._threads()))
        return self


def _is_storable(value: object) -> bool:
    is_generator = isinstance(value, np.random.RandomState | np.random.Generator)
    return not is_generator and not (isinstance(value, float) and np.isinf(value))


class Prepared(Single):
    """A learner that needs every cell to be a number."""

    preprocess: Literal["auto", "off", "standard", "robust", "additive", "levels"] = "auto"

    def _options(self, features: Features) -> dict[str, Any]:
        settings = self._settings()
        if self.preprocess != "auto":
            return {"settings": settings | {"preprocess": self.preprocess}}
        return {
            "settings": settings | {"preprocess": "off"},
            "if_untidy": settings | {"preprocess": "standard"},
        }


class MarginClassifier(Prepared, Classifier):
    class_weight: _labels.ClassWeight = None

    def decision_function(self, X: Any) -> Floats:
        """A score for each class; of two, one score that favours the second when positive."""
        scores: Floats = self._ask(_native.Model.scores, X)
        return scores[:, 0] if scores.shape[1] == 1 else scores
