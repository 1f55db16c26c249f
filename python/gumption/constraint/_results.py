"""What solving a model gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from gumption import _native
from gumption.constraint._expressions import is_nested


class Solution:
    """A value for every variable, which has passed the checker."""

    def __init__(self, values: _native._Values) -> None:
        self._values = values

    @cached_property
    def _named(self) -> dict[str, int]:
        return dict(self._values.named())

    def __getitem__(self, key: Any) -> Any:
        """The value of a variable, a variable's name or an expression; None if it has no value.

        Lists and dicts of them give lists and dicts of values.
        """
        if isinstance(key, str):
            return self._named[key]
        if isinstance(key, Mapping):
            return {name: self[part] for name, part in key.items()}
        return [self[part] for part in key] if is_nested(key) else self._values.of(key)

    # Python would otherwise loop for ever over solution[0], solution[1] and so on.
    __iter__ = None

    def to_dict(self) -> dict[str, int]:
        """Each variable's value, by name."""
        return dict(self._named)

    def __repr__(self) -> str:
        return f"Solution({self._named})"


@dataclass(frozen=True)
class Conflict:
    """Named constraints that cannot all hold, given the domains and the unnamed constraints."""

    constraints: list[str]
    minimal: bool
    """Whether dropping any one lets the others hold. False if the search for that was cut short."""


@dataclass(frozen=True)
class Improvement:
    """A solution better than any before it. No solution's objective is better than `bound`."""

    solution: Solution
    objective: int | None
    bound: int | None
    seconds: float


@dataclass(frozen=True)
class Outcome:
    """The result of `Model.solve`. `outcome[x]` is short for `outcome.solution[x]`."""

    status: Literal["optimal", "solved", "impossible", "stopped"]
    objective: int | None
    bound: int | None
    solution: Solution | None
    conflict: Conflict | None
    statistics: dict[str, float]
    _text: str = field(repr=False)

    def __getitem__(self, key: Any) -> Any:
        if self.solution is None:
            raise LookupError(f"there is no solution: {self}")
        return self.solution[key]

    __iter__ = None

    def __bool__(self) -> bool:
        """Whether there is a solution."""
        return self.solution is not None

    def __str__(self) -> str:
        return self._text.rstrip()
