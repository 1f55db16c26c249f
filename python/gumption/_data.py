"""Arrays, sparse matrices and frames, in the three forms that the engine takes."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption._native import Frame, Model, UnlabelledModel

if TYPE_CHECKING:
    from gumption._native import _Input

Floats = NDArray[np.float64]
Reader = Model | UnlabelledModel
# The kind that the dtype shows, if any; then numbers, or places among the labels.
_Column = tuple[str | None, Floats, list[str] | None]
_FEW_ROWS = 32


class DataWarning(UserWarning):
    """Something in the data that may not be what was meant."""


class Features(NamedTuple):
    native: _Input
    shape: tuple[int, int]
    names: list[str] | None = None

    def all_names(self) -> list[str]:
        return self.names or unnamed(self.shape[1])


def unnamed(columns: int) -> list[str]:
    """What the command calls the columns of a file without a header."""
    return [f"column {number}" for number in range(1, columns + 1)]


def warn(notes: Iterable[str], category: type[Warning] = DataWarning) -> None:
    """Warns at the line that called the package."""
    for note in notes:
        level, frame = 2, sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__package__") == "gumption":
            level, frame = level + 1, frame.f_back
        warnings.warn(note, category, stacklevel=level)


def is_frame_of(library: str, x: object) -> bool:
    """Asks without importing: no such frame exists unless its library is loaded."""
    return isinstance(x, getattr(sys.modules.get(library), "DataFrame", ()))


def for_fitting(x: Any, *, as_matrix: bool) -> Features:
    """With `as_matrix`, a frame of numbers is taken as one array, not typed column by column."""
    if not as_matrix and (texts := _texts(x, None)):
        return texts
    features = _features(x, None, "fiu" if as_matrix else "")
    for count, what in zip(features.shape[::-1], ("feature(s)", "sample(s)"), strict=True):
        if count == 0:
            raise ValueError(
                f"X has 0 {what} (shape={features.shape}) while a minimum of 1 is required."
            )
    return features


def for_table(x: Any) -> Features:
    """A frame column by column, or an array, for work that has no model."""
    return _features(x, None, "")


def for_predicting(x: Any, model: Reader, owner: str) -> Features:
    """Columns are bound by name if both they and the model's have names, else by position."""
    if model.text_column and (texts := _texts(x, model.text_column)):
        return texts
    features = _features(x, model, "fiub" if model.is_plain else "")
    if features.names is None:
        if features.shape[1] != model.width:
            raise ValueError(
                f"X has {features.shape[1]} features, but {owner} is expecting "
                f"{model.width} features as input"
            )
        if isinstance(features.native, Frame):
            features.native.rename(model.inputs)
    return features


def _texts(x: Any, name: str | None) -> Features | None:
    """A list, series or flat array of strings, as one column of text."""
    is_flat = len(getattr(x, "shape", ())) == 1 and not hasattr(x, "tocsr")
    if not (is_flat or isinstance(x, list | tuple)):
        return None
    cells = x.to_list() if hasattr(x, "to_list") else list(x)
    if not any(isinstance(cell, str) for cell in cells):
        return None
    own = getattr(x, "name", None)
    name = name or (own if isinstance(own, str) and own else unnamed(1)[0])
    frame, texts = Frame(), ["" if is_missing(cell) else str(cell) for cell in cells]
    frame.add(name, "text", np.arange(len(texts), dtype=np.float64), texts)
    return Features(frame, (len(texts), 1), [name])


def is_missing(cell: object) -> bool:
    """Whether it is None, NaN or pandas' NA."""
    if isinstance(cell, float | np.floating):
        return bool(np.isnan(cell))
    return cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None)


def _features(x: Any, model: Reader | None, matrix_kinds: str) -> Features:
    if type(x) is np.ndarray:
        return _array(x)
    if is_frame_of("pandas", x):
        return _pandas(x, model, matrix_kinds)
    if is_frame_of("dask.dataframe", x):
        raise TypeError("of Dask frames, only predictions and the Auto estimators' fit take one")
    if hasattr(x, "tocsr"):
        return _sparse(x)
    if hasattr(x, "__arrow_c_stream__") and len(getattr(x, "shape", (0, 0))) == 2:
        wanted = model.columns if model and model.has_names else None
        frame = Frame.from_arrow(x.__arrow_c_stream__(), wanted)
        require(wanted or [], frame.names)
        return Features(frame, frame.shape, frame.names if wanted or not model else None)
    if isinstance(x, np.ma.MaskedArray):
        return _array(np.where(np.ma.getmaskarray(x), None, x.data))  # type: ignore[call-overload]
    return _array(np.asarray(x))


def _check_layout(x: Any) -> None:
    if x.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if x.ndim != 2:
        raise ValueError(
            f"X must have two dimensions, but has {x.ndim}. Reshape your data: "
            "X.reshape(-1, 1) is one column, and X.reshape(1, -1) is one row"
        )


def _doubles(cells: NDArray[Any]) -> Floats:
    doubles = np.ascontiguousarray(cells, np.float64)
    return doubles if doubles.flags.aligned else doubles.copy()


def _seconds(moments: NDArray[Any]) -> Floats:
    return _doubles((moments - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _array(x: NDArray[Any]) -> Features:
    _check_layout(x)
    shape = (x.shape[0], x.shape[1])
    if x.dtype.kind in "fiub":
        return Features(_doubles(x), shape)
    frame = Frame()
    for name, cells in zip(unnamed(shape[1]), x.T, strict=True):
        if x.dtype.kind == "M":
            frame.add(name, "date", _seconds(cells), None)
        elif all(cell is None or isinstance(cell, int | float | np.number) for cell in cells):
            frame.add(name, "number", _doubles(cells), None)
        else:
            texts = ["" if cell is None else str(cell) for cell in cells]
            frame.add(name, None, np.arange(len(texts), dtype=np.float64), texts)
    return Features(frame, shape)


def _sparse(x: Any) -> Features:
    _check_layout(x)
    rows = x.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    columns = np.ascontiguousarray(rows.indices, np.int32).view(np.uint32)
    return Features(
        (x.shape[1], rows.indptr.astype(np.uintp), columns, _doubles(rows.data)), x.shape
    )


def require(wanted: list[str], present: list[str]) -> None:
    known = set(present)
    for name in wanted:
        if name not in known:
            near = get_close_matches(name, list(known.difference(wanted)), 1)
            hint = f"\nhelp: the nearest is `{near[0]}`" if near else ""
            raise ValueError(f"the model needs a column named `{name}`{hint}")


def _pandas(x: Any, model: Reader | None, matrix_kinds: str) -> Features:
    labels = x.columns.tolist()
    is_named = any(isinstance(label, str) for label in labels) and (not model or model.has_names)
    names = [str(label) for label in labels] if is_named else None
    if names and len(set(names)) < len(names):
        raise ValueError(f"two columns are named `{max(names, key=names.count)}`")
    if names and model and names != (wanted := model.columns):
        require(wanted, names)
        places = {name: at for at, name in enumerate(names)}
        x, names = x.iloc[:, [places[name] for name in wanted]], wanted
    dtypes = x.dtypes.tolist()
    if all(dtype.kind in matrix_kinds for dtype in dtypes):
        return Features(_doubles(x.to_numpy(np.float64, na_value=np.nan)), x.shape, names)
    frame = Frame()
    # For a few rows, making a series of each column would take longer than the answer.
    cells = x.to_numpy(object).T if len(x) <= _FEW_ROWS else None
    for at, name in enumerate(names or unnamed(x.shape[1])):
        try:
            plain = None if cells is None else _plain(cells[at], dtypes[at])
            frame.add(name, *(plain or _series(x.iloc[:, at])))
        except TypeError as cause:
            raise TypeError(f"column `{name}` holds no numbers, text or dates: {cause}") from None
    return Features(frame, x.shape, names)


def _plain(cells: NDArray[Any], dtype: Any) -> _Column | None:
    """As `_series`, if the cells are NumPy's numbers or strings."""
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return None, cells.astype(np.float64), None
    if dtype.kind != "O" or not all(isinstance(own, str) or is_missing(own) for own in cells):
        return None
    seen: dict[str, int] = {}
    places = [seen.setdefault(own, len(seen)) if isinstance(own, str) else -1 for own in cells]
    declared = "category" if dtype.name == "category" else None
    return declared, np.array(places, np.float64), [str(own) for own in seen]


def _series(series: Any) -> _Column:
    kind = series.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported")
    if kind in "fiub":
        numbers = _doubles(series.to_numpy(np.float64, na_value=np.nan))
        return "boolean" if kind == "b" else None, numbers, None
    if kind == "M":
        moments = series.to_numpy("datetime64[us]", na_value=np.datetime64("NaT"))
        return "date", _seconds(moments), None
    if kind == "m":
        return _series(series.dt.total_seconds())
    places, labels = series.factorize()
    declared = "category" if series.dtype.name == "category" else None
    return declared, _doubles(places), [str(label) for label in labels.tolist()]
