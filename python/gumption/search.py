"""Searches for a path of moves from a start to a goal, by any of twelve methods.

>>> from gumption import search
>>> problem = search.Problem(1, lambda n: [("add", n + 1), ("double", 2 * n)], lambda n: n == 100)
>>> search.solve(problem).cost
8.0
"""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from gumption import _native

__all__ = ["Comparison", "Outcome", "Problem", "Puzzle", "compare", "solve"]

State = TypeVar("State", bound=Hashable)
Method: TypeAlias = Literal[
    "breadth_first",
    "depth_first",
    "iterative_deepening",
    "uniform_cost",
    "greedy",
    "beam",
    "astar",
    "weighted_astar",
    "anytime_astar",
    "idastar",
    "branch_and_bound",
    "bidirectional",
]
Moves: TypeAlias = Callable[[State], Iterable[tuple[Any, State] | tuple[Any, State, float]]]


class Problem(Generic[State]):
    """Hashable states, and the moves between them.

    `moves(state)` gives `(move, next_state)` or `(move, next_state, cost)` for each move. Give
    either the test `is_goal` or a list of `goals`. `estimate(state)` guesses the cost that is left;
    say that it is `admissible` if it is never too high, and informed searches can prove their
    answers optimal. A bidirectional search needs `goals` and `moves_into`, which lists the moves
    that end in a state with the states they come from. If moves can be taken back, that is `moves`.
    """

    def __init__(
        self,
        start: State,
        moves: Moves[State],
        is_goal: Callable[[State], object] | None = None,
        *,
        goals: Iterable[State] | None = None,
        estimate: Callable[[State], float] | None = None,
        admissible: bool = False,
        moves_into: Moves[State] | None = None,
    ) -> None:
        if (is_goal is None) == (goals is None) or not (is_goal is None or callable(is_goal)):
            raise TypeError("give either a function is_goal, or a list as goals=[...]")
        ends = dict.fromkeys(() if goals is None else goals)
        if ends and isinstance(start, str | tuple | frozenset) and type(goals) is type(start):
            raise TypeError(f"goals looks like one state; write goals=[{goals!r}]")
        self.start, self.moves, self.moves_into = start, moves, moves_into
        self.is_goal = is_goal or ends.__contains__
        self.goals = list(ends) if moves_into else []
        self.estimate, self.admissible = estimate, admissible


@dataclass(frozen=True)
class Puzzle:
    """A sliding puzzle, row by row with 0 for the gap. A move is the number of a tile."""

    tiles: Sequence[int]


@dataclass(frozen=True, repr=False)
class Outcome:
    """How a search ended, and the best path that it found. `states` has both ends."""

    method: Method
    status: Literal["optimal", "solved", "impossible", "stopped"]
    cost: float | None
    moves: list[Any]
    states: list[Any]
    expanded: int
    generated: int
    kept: int
    seconds: float
    out_of_memory: bool
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


class Comparison(dict[str, Outcome]):
    """The outcome of each method. It prints as a table."""

    def __init__(self, found: _native._Paths) -> None:
        for fields, text, moves, states in found[0]:
            outcome = Outcome(**json.loads(fields) | {"moves": moves}, states=states, _text=text)
            self[outcome.method] = outcome
        self._text = found[1]

    def __repr__(self) -> str:
        return self._text


def _search(problem: Problem[Any] | Puzzle, request: _native._Searching) -> Comparison:
    if isinstance(problem, Puzzle):
        return Comparison(_native.slide(list(problem.tiles), request))
    return Comparison(_native.find_path(problem, request))


def solve(
    problem: Problem[Any] | Puzzle,
    method: Method = "astar",
    *,
    weight: float = 2,
    width: int = 1000,
    max_expansions: int | None = None,
    time_limit: float | None = None,
) -> Outcome:
    """Searches by one method. `weight` is for weighted and anytime A*, and `width` for a beam."""
    [outcome] = _search(problem, (method, weight, width, max_expansions, time_limit)).values()
    return outcome


def compare(
    problem: Problem[Any] | Puzzle,
    *,
    weight: float = 2,
    width: int = 1000,
    max_expansions: int | None = None,
    time_limit: float | None = 10,
) -> Comparison:
    """Searches by every method that applies. Each gets an even share of the time that is left."""
    return _search(problem, (None, weight, width, max_expansions, time_limit))
