"""Expressions and conditions over whole lists. Lists may be nested, or be NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from gumption import _native

if TYPE_CHECKING:
    from gumption._native import _Expression as Expression
else:
    Expression = _native.ConstraintModel.expression_type()

__all__ = ["Expression"]

Term: TypeAlias = "Expression | SupportsIndex"
Terms: TypeAlias = "Iterable[Term | Terms]"

_apply = _native.ConstraintModel.apply


def is_nested(item: object) -> bool:
    return isinstance(item, Iterable) and not isinstance(item, str | bytes)


def flat(items: Iterable[Any]) -> list[Any]:
    """The leaves of nested lists. Of a dict, the values count."""
    leaves = []
    for item in items.values() if isinstance(items, Mapping) else items:
        if type(item) is Expression or type(item) is int or not is_nested(item):
            leaves.append(item)
        else:
            leaves += flat(item)
    return leaves


def paired(one: list[Any], other: list[Any], names: tuple[str, str]) -> None:
    if len(one) != len(other):
        raise ValueError(f"there are {len(one)} {names[0]} but {len(other)} {names[1]}")


def sum(terms: Terms) -> Expression:
    """The sum; of conditions, how many hold. Python's own `sum` does the same, more slowly."""
    return _apply("sum", flat(terms))


def dot(weights: Iterable[Any], terms: Terms) -> Expression:
    """The sum of each integer weight times its term."""
    weights, terms = flat(weights), flat(terms)
    paired(weights, terms, ("weights", "terms"))
    return _apply("dot", terms, weights)


def _extreme(function: str, terms: Terms) -> Expression:
    if not (terms := flat(terms)):
        raise ValueError(f"{function} needs at least one term")
    return _apply(function, terms)


def minimum(*terms: Term | Terms) -> Expression:
    """The least of the terms."""
    return _extreme("minimum", terms)


def maximum(*terms: Term | Terms) -> Expression:
    """The greatest of the terms."""
    return _extreme("maximum", terms)


def all_of(*conditions: Term | Terms) -> Expression:
    """Every one of the conditions holds."""
    return _apply("all_of", flat(conditions))


def any_of(*conditions: Term | Terms) -> Expression:
    """At least one of the conditions holds."""
    return _apply("any_of", flat(conditions))


def element(array: Terms, index: Term) -> Expression:
    """`array[index]`, counting from 0. For a matrix, `index` is `row * width + column`."""
    return _apply("element", [index, *flat(array)])


def all_different(*terms: Term | Terms) -> Expression:
    """No two of the terms are equal."""
    return _apply("all_different", flat(terms))


def table(terms: Terms, rows: Iterable[Iterable[SupportsIndex]]) -> Expression:
    """The terms take the values of one of the rows. Put `~` before it to forbid the rows."""
    return _apply("table", flat(terms), rows)


def circuit(successors: Terms) -> Expression:
    """Going from each place `i` to `successors[i]`, counting from 0, makes one tour of all."""
    return _apply("circuit", flat(successors))


@dataclass(frozen=True, eq=False)
class Interval:
    """A task from `start` up to, but not including, its end, if the condition `present` holds."""

    start: Term
    duration: Term
    present: Term = True

    @property
    def end(self) -> Expression:
        """The start plus the duration."""
        return _apply("sum", (self.start, self.duration))


def _parts(task: Interval) -> tuple[Term, Term, Term]:
    if not isinstance(task, Interval):
        raise TypeError(f"expected an Interval, not {type(task).__name__}")
    return task.start, task.duration, task.present


def no_overlap(tasks: Iterable[Interval]) -> Expression:
    """Of any two tasks that are present, one ends no later than the other starts."""
    return _apply("no_overlap", [part for task in flat(tasks) for part in _parts(task)])


def cumulative(tasks: Iterable[Interval], demands: Terms, capacity: Term) -> Expression:
    """At no time do the tasks that are present demand more than `capacity` between them."""
    tasks, demands = flat(tasks), flat(demands)
    paired(tasks, demands, ("tasks", "demands"))
    pairs = zip(tasks, demands, strict=True)
    parts = (part for task, demand in pairs for part in (*_parts(task), demand))
    return _apply("cumulative", [capacity, *parts])
