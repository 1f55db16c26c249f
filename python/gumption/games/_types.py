"""Built-in positions, policies and results."""

import json
import os
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias

from gumption import _native
from gumption.games._own import CHANCE, TURNS, Turn

# For each player and each view, the probability of each move.
Strategy: TypeAlias = list[dict[str, dict[str, float]]]


class Position:
    """A position of a built-in game, which never changes. Its moves are their names.

    The games are tictactoe, connect4, go, go2 to go8, backgammon, kuhn and leduc.
    """

    def __init__(self, game: str, moves: str = "") -> None:
        self._native = _native.GamePosition(game).after(moves)

    def turn(self) -> Turn:
        """Who moves: 0, 1 or `CHANCE`; or None once the game is over."""
        return TURNS[self._native.turn()[0]]

    def moves(self) -> list[str]:
        """The legal moves, or the outcomes of chance."""
        return [name for _, name, _ in self._native.moves()]

    def chances(self) -> dict[str, float]:
        """The probability of each outcome, if chance moves next."""
        moves = self._native.moves() if self.turn() == CHANCE else []
        total = sum(weight for *_, weight in moves)
        return {name: weight / total for _, name, weight in moves}

    def play(self, move: str | int, /) -> Self:
        """The position after a move."""
        after = object.__new__(type(self))
        after._native = self._native.play(str(move))
        return after

    def payoff(self) -> float:
        """What player 1 pays player 0, once the game is over."""
        return self._native.turn()[1]

    def view(self, player: int) -> str:
        """What a player can see."""
        if player not in (0, 1):
            raise ValueError(f"the players are 0 and 1, not {player!r}")
        return self._native.view(player)

    def __repr__(self) -> str:
        return self._native.view(None)


class Policy:
    """A trained way to play. `strategy` has its probabilities, if the game has secrets."""

    def __init__(self, content: bytes | _native.GamePolicy) -> None:
        self._native = _native.GamePolicy(content) if isinstance(content, bytes) else content
        self.game, strategy = self._native.about()
        self.strategy: Strategy | None = json.loads(strategy)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file that `load` and the command can open."""
        self._native.save(path)

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self._native.content(),)

    def __repr__(self) -> str:
        return f"<policy for {self.game}>"


@dataclass(frozen=True)
class _Printed:
    _text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class Choice(_Printed):
    """A move, its value to the mover, whether that is proved, and the play that is expected."""

    move: Any
    value: float | None
    exact: bool
    line: list[str]
    method: str
    work: int
    depth: int
    score: int | None = None


@dataclass(frozen=True)
class Solution(_Printed):
    """The value to player 0, with a `choice`, or with a `strategy` if the game has secrets."""

    status: Literal["optimal", "solved", "stopped"]
    method: str
    value: float
    exploitability: float | None
    work: int
    seconds: float
    choice: Choice | None
    strategy: Strategy | None = field(repr=False)


@dataclass(frozen=True)
class Rating:
    """A player's wins, draws and losses, mean payoff and Elo rating, with 95% intervals."""

    name: str
    results: list[int]
    payoff: float
    payoff_interval: list[float]
    elo: float
    elo_interval: list[float]


@dataclass(frozen=True)
class Standings(_Printed):
    """The players from the highest payoff down. `complete` is false if the time ran out."""

    games: int
    complete: bool
    ratings: list[Rating]


@dataclass(frozen=True)
class Equilibrium:
    """The value to the row player, and how often to choose each row and each column."""

    value: float
    rows: list[float]
    columns: list[float]
    exploitability: float
