"""Targets, weights and groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption import _scikit
from gumption._data import Features, Floats, is_missing, warn

ClassWeight = Mapping[Any, float] | Literal["balanced"] | None


class Labels(NamedTuple):
    name: str
    classes: NDArray[Any] | None
    spellings: list[str]
    """The classes as a file would have them."""
    y: Floats
    """Each row's value, or the place of its class."""
    weights: Floats | None
    groups: Floats | None

    def dtype(self) -> str | None:
        """The type of the classes, for `read_classes`."""
        if self.classes is None:
            return None
        return self.classes.dtype.name if self.classes.dtype.kind in "fiub" else "object"


def target_name(y: object, taken: Sequence[str]) -> str:
    name = getattr(y, "name", None)
    name = name if isinstance(name, str) and name else "target"
    while name in taken:
        name += "_"
    return name


def column(values: Any, what: str, rows: int) -> NDArray[Any]:
    array = np.asarray(values)
    if what == "y" and array.shape == (rows, 1):
        message = "A column-vector y was passed when a 1d array was expected"
        warn([message], _scikit.warning("DataConversionWarning"))
        array = array[:, 0]
    if array.shape != (rows,):
        raise ValueError(
            f"X has {rows} rows, so {what} should have shape ({rows},), not {array.shape}"
        )
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    return array


def _finite(y: NDArray[Any]) -> NDArray[Any]:
    if not (is_finite := np.isfinite(y)).all():
        row = is_finite.argmin()
        raise ValueError(f"the target in row {row + 1} is {y[row]}; y must hold no NaN or infinity")
    return y


def numbers(y: NDArray[Any]) -> Floats:
    if y.dtype.kind in "Mm":
        raise ValueError("y holds dates or times\nhelp: predict a number of days")
    return _finite(y.astype(np.float64, copy=False))


def distinct(y: NDArray[Any]) -> NDArray[Any]:
    """The classes, ascending."""
    if y.dtype.kind == "O":
        labels = set(y.tolist())
        if all(isinstance(label, str) for label in labels):
            return np.array(sorted(labels), dtype=object)
        if not all(isinstance(label, int | float | np.number | np.bool_) for label in labels):
            kinds = ", ".join(sorted({type(label).__name__ for label in labels}))
            raise ValueError(f"Unknown label type: y holds {kinds}; is a label missing?")
        y = np.array(y.tolist())
    if y.dtype.kind == "f" and (_finite(y) != np.trunc(y)).any():
        raise ValueError("Unknown label type: y is continuous\nhelp: use a regressor")
    if y.dtype.kind in "iu" and len(y) and y.min() >= 0 and y.max() < 4096:
        return np.flatnonzero(np.bincount(y.astype(np.intp, copy=False))).astype(y.dtype)
    return np.unique(y)


def places(y: NDArray[Any], classes: NDArray[Any]) -> Floats:
    if y.dtype.kind == "O":
        place_of = {label: at for at, label in enumerate(classes.tolist())}
        return np.fromiter(map(place_of.__getitem__, y.tolist()), np.float64, len(y))
    is_counted = classes.dtype.kind in "iu" and classes[0] == 0 and classes[-1] == len(classes) - 1
    return (y if is_counted else classes.searchsorted(y)).astype(np.float64)


def encoded(y: Any, rows: int, classes: NDArray[Any] | None) -> Floats:
    """Each row's value, or the place of its class; NaN if it is missing or unknown."""
    y = column(y, "y", rows)
    if classes is None:
        return np.asarray(y, np.float64)
    place_of = {label: at for at, label in enumerate(classes.tolist())}
    return np.array([place_of.get(label, np.nan) for label in y.tolist()], np.float64)


def spell(classes: NDArray[Any]) -> list[str]:
    is_whole = classes.dtype.kind == "f"
    return [str(int(label) if is_whole else label) for label in classes.tolist()]


def read_classes(spellings: list[str], dtype: str | None) -> NDArray[Any]:
    """The reverse of `spell`. Without a dtype, numbers and truths are taken to be such."""
    if dtype in (None, "bool") and [word.lower() for word in spellings] == ["false", "true"]:
        return np.array([False, True])
    words = np.array(spellings)
    if dtype is not None:
        return words.astype(dtype)
    for number in (np.int64, np.float64):
        try:
            if (words.astype(number).astype(str) == words).all():
                return words.astype(number)
        except (ValueError, OverflowError):
            continue
    return words.astype(object)


def _known(y: NDArray[Any]) -> NDArray[np.bool_] | slice:
    """The rows that have a class, or all if none has."""
    if y.dtype.kind not in "fO":
        return slice(None)
    lacks = np.isnan(y) if y.dtype.kind == "f" else np.fromiter(map(is_missing, y), bool, len(y))
    return slice(None) if lacks.all() else ~lacks


def _weighted(labels: Labels, classes: NDArray[Any], class_weight: ClassWeight) -> Labels:
    is_known, own_places = ~np.isnan(labels.y), np.nan_to_num(labels.y).astype(np.intp)
    own = 1.0 if labels.weights is None else labels.weights
    if isinstance(class_weight, Mapping):
        known = classes.tolist()
        strangers = [label for label in class_weight if label not in known]
        if strangers and not all(label in class_weight for label in known):
            raise ValueError(f"class_weight names {strangers[0]!r}, which is not one of {known}")
        factors = np.array([class_weight.get(label, 1.0) for label in known], np.float64)
    elif class_weight == "balanced":
        totals = np.bincount(own_places, is_known * own)
        factors = totals.sum() / (len(classes) * np.where(totals > 0, totals, 1))
    else:
        raise ValueError(f'class_weight must be a dict, "balanced" or None, not {class_weight!r}')
    return labels._replace(weights=factors[own_places] * own)


def prepare(
    y: Any,
    features: Features,
    *,
    classify: bool,
    sample_weight: Any = None,
    class_weight: ClassWeight = None,
    groups: Any = None,
    classes: NDArray[Any] | None = None,
    may_lack: bool = False,
) -> Labels:
    """`classes` are those of the whole table, if these rows are only a part.

    If rows `may_lack` a class, those that do have NaN for its place.
    """
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    rows, name = features.shape[0], target_name(y, features.names or ())
    y = column(y, "y", rows)
    if sample_weight is not None:
        weights = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
        sample_weight = column(weights, "sample_weight", rows).astype(np.float64, copy=False)
    if groups is not None:
        seen: dict[object, int] = {}
        members = column(groups, "groups", rows).tolist()
        groups = np.array([seen.setdefault(group, len(seen)) for group in members], np.float64)
    if not classify:
        return Labels(name, None, [], numbers(y), sample_weight, groups)
    is_known = _known(y) if may_lack else slice(None)
    y, own_places = y[is_known], np.full(rows, np.nan)
    if classes is None:
        classes = distinct(y)
    elif strangers := set(y.tolist()).difference(classes.tolist()):
        raise ValueError(f"y holds {strangers.pop()!r}, which is not one of {classes.tolist()}")
    if len(classes) < 2:
        raise ValueError(f"y has one class, {classes.tolist()[0]!r}: there is nothing to learn")
    own_places[is_known] = places(y, classes)
    labels = Labels(name, classes, spell(classes), own_places, sample_weight, groups)
    return labels if class_weight is None else _weighted(labels, classes, class_weight)
