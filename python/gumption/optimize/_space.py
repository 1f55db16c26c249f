"""What may vary, and how the engine's points become a function's arguments."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from gumption._data import Floats


class Variable:
    """One part of a space."""

    def _described(self) -> dict[str, object]:
        raise NotImplementedError

    def _width(self) -> int:
        return 1

    def _value(self, numbers: Floats) -> Any:
        return float(numbers[0])

    def _numbers(self, value: Any) -> list[float]:
        return [float(value)]


@dataclass(frozen=True)
class Real(Variable):
    """A number in a range. If it is not `bounded`, the range says only where the search begins."""

    low: float
    high: float
    log: bool = False
    bounded: bool = True

    def _described(self) -> dict[str, object]:
        if self.log and not self.bounded:
            raise ValueError("a logarithmic range must be bounded")
        kind = "log_real" if self.log else "real" if self.bounded else "unbounded"
        return {"variable": {kind: [float(self.low), float(self.high)]}}


@dataclass(frozen=True)
class Integer(Variable):
    """A whole number from `low` to `high`, both included."""

    low: int
    high: int
    log: bool = False

    def _described(self) -> dict[str, object]:
        ends = [operator.index(self.low), operator.index(self.high)]
        return {"variable": {"log_integer" if self.log else "integer": ends}}

    def _value(self, numbers: Floats) -> int:
        return int(numbers[0])


def _label(item: object) -> str:
    """A name that is the same in the next process, for a checkpoint to match."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(getattr(item, "__name__", item)))


@dataclass(frozen=True)
class Choice(Variable):
    """One of some objects, which have no order."""

    options: Sequence[Any]

    def _described(self) -> dict[str, object]:
        labels = [_label(own) for own in self.options]
        return {"variable": {"category": len(labels)}, "labels": labels}

    def _value(self, numbers: Floats) -> Any:
        return self.options[int(numbers[0])]

    def _numbers(self, value: Any) -> list[float]:
        return [list(self.options).index(value)]


@dataclass(frozen=True)
class Bits(Variable):
    """An array of so many Booleans."""

    length: int

    def _described(self) -> dict[str, object]:
        return {"variable": {"bits": self.length}}

    def _width(self) -> int:
        return self.length

    def _value(self, numbers: Floats) -> Any:
        return numbers.astype(np.bool_)

    def _numbers(self, value: Any) -> list[float]:
        return [float(own) for own in value]


@dataclass(frozen=True)
class Permutation(Variable):
    """Some items in any order, as a list; or given a count, an array of the numbers below it."""

    items: int | Sequence[Any]

    def _described(self) -> dict[str, object]:
        labels = [_label(own) for own in self._named() or ()]
        return {"variable": {"permutation": self._width()}, "labels": labels}

    def _named(self) -> list[Any] | None:
        return None if isinstance(self.items, int | np.integer) else list(self.items)

    def _width(self) -> int:
        return int(self.items) if isinstance(self.items, int | np.integer) else len(self.items)

    def _value(self, numbers: Floats) -> Any:
        places, named = numbers.astype(np.intp), self._named()
        return places if named is None else [named[at] for at in places]

    def _numbers(self, value: Any) -> list[float]:
        named = self._named()
        return [float(own if named is None else named.index(own)) for own in value]


Part: TypeAlias = Variable | tuple[float, float] | range | list[Any]
Parts: TypeAlias = Mapping[str, Part] | Sequence[Part] | Variable


def _variable(name: str, part: object) -> Variable:
    match part:
        case Variable():
            return part
        case range(step=1):
            return Integer(part.start, part.stop - 1)
        case tuple((low, high)) if not isinstance(low, str | bool):
            return Real(low, high)
        case list() | range():
            return Choice(part)
    raise ValueError(
        f"`{name}` cannot be {part!r}\n"
        "help: give (low, high), a range, a list of choices, or Real, Integer, Bits or Permutation"
    )


class Space:
    """A mapping gives keyword arguments, a list gives one vector, and a variable its own value."""

    def __init__(self, parts: Parts) -> None:
        self.is_named, self.is_single = isinstance(parts, Mapping), isinstance(parts, Variable)
        if isinstance(parts, Variable):
            parts = {"x": parts}
        elif not isinstance(parts, Mapping):
            # In a vector's bounds, as in SciPy's, any pair is a range.
            pairs = (tuple(own) if isinstance(own, list | np.ndarray) else own for own in parts)
            parts = {f"x{at}": own for at, own in enumerate(pairs)}
        self.variables = {name: _variable(name, own) for name, own in parts.items()}
        ends = [0, *accumulate(own._width() for own in self.variables.values())]
        self.places = list(map(slice, ends, ends[1:]))
        self.is_vector = not (self.is_named or self.is_single) and all(
            isinstance(own, Real) for own in self.variables.values()
        )

    def described(self) -> list[dict[str, object]]:
        return [{"name": name, **own._described()} for name, own in self.variables.items()]

    def value(self, point: Floats) -> Any:
        if self.is_vector:
            return point.copy()
        parts = zip(self.variables.values(), self.places, strict=True)
        values = [own._value(point[place]) for own, place in parts]
        if self.is_named:
            return dict(zip(self.variables, values, strict=True))
        return values[0] if self.is_single else values

    def values(self, points: Floats) -> Any:
        """A whole batch: an array with a row for each trial, or such an array for each name."""
        if self.is_vector:
            return points
        rows = [self.value(own) for own in points]
        if self.is_named:
            return {name: np.array([row[name] for row in rows]) for name in self.variables}
        return np.array(rows)

    def point(self, value: Any) -> list[float]:
        if self.is_named:
            if set(value) != set(self.variables):
                raise ValueError(f"start must have a value for each of {list(self.variables)}")
            value = [value[name] for name in self.variables]
        values = [value] if self.is_single else list(value)
        if len(values) != len(self.variables):
            raise ValueError(f"start has {len(values)} values, and the space {len(self.variables)}")
        parts = zip(self.variables.values(), values, strict=True)
        return [number for own, given in parts for number in own._numbers(given)]
