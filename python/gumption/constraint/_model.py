"""Building a model, and asking questions of it."""

from __future__ import annotations

import itertools
import json
import math
import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np

from gumption import _native
from gumption._estimator import Seed, seed_of, threads_of
from gumption.constraint._expressions import Expression, Term, Terms, flat, is_nested
from gumption.constraint._results import Conflict, Improvement, Outcome, Solution

Shape = int | tuple[int, ...]


def _seconds(time_limit: float | None) -> float | None:
    if time_limit is not None and not time_limit > 0:
        raise ValueError(f"time_limit must be a number of seconds above zero, not {time_limit!r}")
    return time_limit


def _nested(items: list[Any], sizes: tuple[int, ...]) -> list[Any]:
    if len(sizes) == 1:
        return items
    step = math.prod(sizes[1:])
    return [_nested(items[at * step : (at + 1) * step], sizes[1:]) for at in range(sizes[0])]


class Model:
    """Integer variables, conditions on them, and perhaps an objective.

    Variables combine by `+ - * // % **`, `abs` and the comparisons; conditions by `& | ^ ~` and
    `implies`. A condition counts as 1 or 0 in arithmetic.
    """

    def __init__(self) -> None:
        self._own = _native.ConstraintModel()
        self._variables: dict[str, Expression] = {}

    def _add(self, names: list[str], low: int | Iterable[int], high: int | None) -> list[Any]:
        if is_nested(low) == (high is not None):
            raise TypeError("give either the least and greatest values, or a list of values")
        if taken := self._variables.keys() & names:
            raise ValueError(f"there is already a variable named {min(taken)!r}")
        variables = self._own.add(names, low, high)
        self._variables.update(zip(names, variables, strict=True))
        return variables

    def _name(self, given: str | None) -> str:
        return f"_{len(self._variables)}" if given is None else given

    def int_var(
        self, low: int | Iterable[int], high: int | None = None, name: str | None = None
    ) -> Expression:
        """A variable from `low` to `high` inclusive, or with no `high`, one of a list of values."""
        variable: Expression = self._add([self._name(name)], low, high)[0]
        return variable

    def bool_var(self, name: str | None = None) -> Expression:
        """A variable that is 0 or 1, and so can serve as a condition."""
        return self.int_var(0, 1, name)

    def int_vars(
        self,
        shape: Shape,
        low: int | Iterable[int],
        high: int | None = None,
        name: str | None = None,
    ) -> list[Any]:
        """A list of variables, or for a tuple of sizes, nested lists. Names end in their place."""
        sizes = shape if isinstance(shape, tuple) else (shape,)
        if not sizes or min(map(operator.index, sizes)) < 0:
            raise ValueError(f"shape must be one or more sizes, not {shape!r}")
        places = itertools.product(*([str(at) for at in range(size)] for size in sizes))
        stem = self._name(name)
        names = [f"{stem}[{','.join(place)}]" for place in places]
        return _nested(self._add(names, low, high), sizes)

    def bool_vars(self, shape: Shape, name: str | None = None) -> list[Any]:
        """As `int_vars`, for variables that are 0 or 1."""
        return self.int_vars(shape, 0, 1, name)

    def require(self, *conditions: Term | Terms, name: str | None = None) -> None:
        """Requires conditions to hold. If the model is impossible, a conflict can blame `name`."""
        self._own.require(flat(conditions), name)

    def minimise(self, objective: Term) -> None:
        """Asks for the solution in which an expression is least."""
        self._own.optimise(objective, False)

    def maximise(self, objective: Term) -> None:
        """Asks for the solution in which an expression is greatest."""
        self._own.optimise(objective, True)

    minimize = minimise
    maximize = maximise

    def hint(self, values: Mapping[Any, int] | Solution) -> None:
        """Sets values to try first, by variable or by name. They may be partial, or wrong."""
        given: Mapping[Any, int] = values.to_dict() if isinstance(values, Solution) else values
        variables = [self._variables[key] if isinstance(key, str) else key for key in given]
        self._own.hint(variables, list(given.values()))

    def search(
        self,
        variables: Terms,
        pick: Literal[
            "in_order", "fewest_values", "most_values", "smallest", "largest"
        ] = "in_order",
        branch: Literal["min", "max", "middle", "random", "lower_half", "upper_half"] = "min",
    ) -> None:
        """Adds a phase to the model's own search: which variable to pick, and what to try first."""
        self._own.search(flat(variables), pick, branch)

    def solve(
        self,
        *,
        time_limit: float | None = None,
        on_improvement: Callable[[Improvement], object] | None = None,
        bound: int | None = None,
        search: Literal["alternate", "fixed", "free"] = "alternate",
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> Outcome:
        """Finds a solution, the best one if there is an objective, or a proof that there is none.

        `on_improvement` is called, from another thread, with each better solution, and ends the
        search by returning True. `bound` is an objective that is known to be unbeatable. `search`
        follows the model's phases in turns with the solver's own search, always, or never.
        After Ctrl-C, the best solution so far is returned with a warning.
        """

        def tell(values: _native._Values, objective: int, bound: int, seconds: float) -> bool:
            improvement = Improvement(Solution(values), objective, bound, seconds)
            answer = on_improvement and on_improvement(improvement)
            # A callback such as `file.write` returns a count, which must not end the search.
            return answer is True or answer is np.True_

        budget = (_seconds(time_limit), seed_of(random_state), threads_of(n_jobs))
        found, text, values, raised = self._own.solve(
            budget, search, bound, tell if on_improvement else None
        )
        fields = json.loads(found)
        if isinstance(raised, KeyboardInterrupt) and fields["status"] != "stopped":
            warnings.warn("interrupted: this is the best answer so far", stacklevel=2)
        elif raised:
            raise raised
        fields["solution"] = values and Solution(values)
        fields["conflict"] = fields["conflict"] and Conflict(**fields["conflict"])
        return Outcome(**fields, _text=text)

    def solutions(
        self,
        distinct: Terms | None = None,
        *,
        order: Literal["any", "ascending", "descending"] = "any",
        time_limit: float | None = None,
    ) -> Iterator[Solution]:
        """One solution for each assignment of the `distinct` variables, or of all, as it is found.

        `order` can make them lexicographic. The objective plays no part. If `time_limit` passes
        before the last, the iterator raises TimeoutError.
        """
        chosen = None if distinct is None else flat([distinct])
        found = self._own.solutions(chosen, order, _seconds(time_limit))
        return (Solution(values) for values in iter(found.next, None))

    def propagate(self) -> dict[str, list[range]] | None:
        """The values left to each variable, by name, after propagation alone.

        None if that finds the model impossible. Some values that remain may be in no solution.
        """
        if (domains := self._own.propagate()) is None:
            return None
        left = ([range(low, high + 1) for low, high in ranges] for ranges in domains)
        return dict(zip(self._variables, left, strict=True))

    def __repr__(self) -> str:
        return repr(self._own)
