"""What scikit-learn asks of an estimator. It is imported only when it is asking."""

from importlib import import_module
from inspect import signature
from typing import Any


class NotFittedError(ValueError, AttributeError):
    """Stands in for scikit-learn's error where that is not installed."""


def _exception(name: str, otherwise: type) -> Any:
    try:
        return getattr(import_module("sklearn.exceptions"), name)
    except ImportError:
        return otherwise


def warning(name: str) -> type[Warning]:
    category: type[Warning] = _exception(name, UserWarning)
    return category


def not_fitted(estimator: object) -> Exception:
    message = f"this {type(estimator).__name__} is not fitted yet; call fit first"
    error: Exception = _exception("NotFittedError", NotFittedError)(message)
    return error


def clone(value: object) -> Any:
    return import_module("sklearn.base").clone(value, safe=False)


def tags(*, classifies: bool, counts: bool) -> Any:
    from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

    return Tags(
        estimator_type="classifier" if classifies else "regressor",
        target_tags=TargetTags(required=True),
        classifier_tags=ClassifierTags(poor_score=counts) if classifies else None,
        regressor_tags=None if classifies else RegressorTags(),
        input_tags=InputTags(sparse=True, string=True, allow_nan=True, positive_only=counts),
    )


def text_tags() -> Any:
    from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

    return Tags(
        estimator_type=None,
        target_tags=TargetTags(required=False),
        transformer_tags=TransformerTags(),
        input_tags=InputTags(two_d_array=False, string=True),
    )


def metadata(estimator: object, method: str) -> list[str]:
    """The arguments of a method after X and y."""
    return list(signature(getattr(estimator, method)).parameters)[2:]


def routing(estimator: object, requests: dict[tuple[str, str], bool | str | None]) -> Any:
    from sklearn.utils.metadata_routing import MetadataRequest

    request = MetadataRequest(owner=type(estimator).__name__)
    for method in ("fit", "score"):
        for name in metadata(estimator, method):
            getattr(request, method).add_request(param=name, alias=requests.get((method, name)))
    return request
