"""Strongly typed genetic programming. The engine breeds programs, which run as plain Python."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, Self

from gumption import _native
from gumption._estimator import Seed, seed_of, to_json
from gumption._progress import Progress

Type = type | str
"""A class or a name. Types match only if they are the same."""


def _name(kind: Type) -> str:
    return kind if isinstance(kind, str) else kind.__name__


class Language:
    """The inputs, functions and constants of programs that give the type `returns`."""

    def __init__(self, inputs: Mapping[str, Type], returns: Type) -> None:
        self._returns = _name(returns)
        self._declared: list[tuple[str, list[str], str, tuple[list[float], bool] | None]] = []
        self._spellings: list[list[str]] = []
        self._values: dict[str, object] = {}
        self._inputs = [self._add(name, (), kind) for name, kind in inputs.items()]

    def _add(self, name: str, takes: Iterable[Type], gives: Type) -> str:
        """Declares a primitive. Code knows it by its number, so any name is safe."""
        code = f"p{len(self._declared)}"
        self._declared.append((name, [_name(own) for own in takes], _name(gives), None))
        self._spellings.append([code, "", ""])
        return code

    def function(
        self,
        body: Callable[..., Any],
        takes: Sequence[Type],
        gives: Type,
        *,
        name: str | None = None,
        lazy: bool = False,
    ) -> Self:
        """Adds a function. A `lazy` one gets its arguments as functions, to call or not."""
        code = self._add(name or getattr(body, "__name__", repr(body)), takes, gives)
        self._values[code] = body
        self._spellings[-1] = [f"{code}(", "lambda: " if lazy else "", ")"]
        return self

    def terminal(self, value: object, gives: Type, *, name: str | None = None) -> Self:
        """Adds a fixed value."""
        self._values[self._add(name or repr(value), (), gives)] = value
        return self

    def constants(self, low: float, high: float, gives: Type | None = None) -> Self:
        """Adds random constants, which are whole if `low` and `high` are ints."""
        is_whole = isinstance(low, int) and isinstance(high, int) and gives is not float
        kind = _name(gives or (int if is_whole else float))
        self._declared.append(("", [], kind, ([low, high], is_whole)))
        self._spellings.append(["", "", ""])
        return self


@dataclass(frozen=True)
class Program:
    """A tree of calls. Call it with the language's inputs, in order."""

    text: str
    size: int
    depth: int
    loss: float | None
    _code: str = field(repr=False, compare=False)
    _language: Language = field(repr=False, compare=False)

    @cached_property
    def function(self) -> Callable[..., Any]:
        """The program as a plain function, which is a little faster to call."""
        source = f"lambda {', '.join(self._language._inputs)}: {self._code}"
        function: Callable[..., Any] = eval(source, dict(self._language._values))
        return function

    def __call__(self, *inputs: Any) -> Any:
        return self.function(*inputs)

    def __str__(self) -> str:
        return self.text

    def __getstate__(self) -> dict[str, Any]:
        return {name: own for name, own in vars(self).items() if name != "function"}


class Evolution:
    """A population: `ask` for its new programs, and `tell` their losses, in the same order.

    Of the children, a share `crossover` take a subtree from a second parent, a share `mutation` are
    mutated, and the rest are copies. A parent is the smaller of two tournaments' winners with the
    chance `parsimony`, which with `max_depth` and `max_size` holds bloat down.
    """

    def __init__(
        self,
        language: Language,
        *,
        population: int = 500,
        crossover: float = 0.65,
        mutation: float = 0.3,
        tournament: int = 5,
        parsimony: float = 0.65,
        max_depth: int = 12,
        max_size: int = 100,
        random_state: Seed = None,
    ) -> None:
        breeding = {
            "population": population,
            "crossover": crossover,
            "mutation": mutation,
            "tournament": tournament,
            "parsimony": parsimony,
            "max_depth": max_depth,
            "max_size": max_size,
        }
        self._language, self.generations = language, 0
        self._native = _native.ProgramEvolution(
            language._declared,
            language._spellings,
            language._returns,
            to_json(breeding),
            seed_of(random_state),
        )

    def _program(self, written: tuple[str, str, int, int], loss: float | None = None) -> Program:
        text, code, size, depth = written
        return Program(text, size, depth, loss, code, self._language)

    def ask(self) -> list[Program]:
        """The programs of the next generation whose losses are not known."""
        return [self._program(own) for own in self._native.ask()]

    def tell(self, losses: Iterable[float]) -> None:
        """Lower is better. NaN marks a program that failed."""
        self._native.tell([float(own) for own in losses])
        self.generations += 1

    @property
    def population(self) -> list[Program]:
        """The present generation."""
        return [self._program(*own) for own in self._native.population()]

    @property
    def front(self) -> list[Program]:
        """The programs so far that no smaller one has matched, by rising size."""
        return [self._program(*own) for own in self._native.front()]

    @property
    def best(self) -> Program:
        """The smallest of those with the least loss."""
        if not (front := self.front):
            raise ValueError("no program has had a finite loss")
        return front[-1]


def evolve(
    language: Language,
    loss: Callable[[Program], float],
    *,
    generations: int | None = 50,
    time_limit: float | None = None,
    target: float = -math.inf,
    verbose: int | None = None,
    **breeding: Any,
) -> Evolution:
    """Evolves programs until a loss is at most `target`, or a limit is reached.

    A program fails if its loss is NaN or raises an `ArithmeticError`, as a division by zero does.
    Ctrl-C keeps the best so far. `breeding` is for `Evolution`.
    """
    evolution = Evolution(language, **breeding)
    deadline = math.inf if time_limit is None else time.monotonic() + time_limit

    def measured(program: Program) -> float:
        try:
            return float(loss(program)) if time.monotonic() < deadline else math.nan
        except ArithmeticError:
            return math.nan

    with Progress("evolving", verbose, time_limit) as progress:
        for generation in count() if generations is None else range(generations):
            programs, losses, interrupt = evolution.ask(), [], None
            try:
                for program in programs:
                    losses.append(measured(program))
                    progress.show(f"generation {generation + 1}")
            except KeyboardInterrupt as cause:
                interrupt = cause
            evolution.tell(losses + [math.nan] * (len(programs) - len(losses)))
            front = evolution._native.front()
            if interrupt and not front:
                raise interrupt
            if interrupt:
                warnings.warn("interrupted: these are the best programs so far", stacklevel=2)
            if interrupt or time.monotonic() >= deadline or (front and front[-1][1] <= target):
                break
    return evolution
