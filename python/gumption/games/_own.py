"""What a game must offer, and the referee who puts it to the engine."""

import math
from collections.abc import Hashable, Iterable
from itertools import count
from typing import Any, Final, Literal, Protocol, Self, TypeAlias

CHANCE: Final = "chance"
Turn: TypeAlias = Literal[0, 1, "chance"] | None
TURNS: Final[tuple[Turn, ...]] = (0, 1, CHANCE, None)

# A position, and its moves by their codes.
Handle: TypeAlias = tuple[Any, dict[int, Any]]
Facts: TypeAlias = tuple[Handle, int, float, list[int], list[float]]
REMEMBERED_POSITIONS = 1_000_000


class Game(Protocol):
    """A position that never changes, such as a frozen dataclass. Equal positions must play alike.

    It may also have:

    - `chances()`, which maps the outcomes to their weights when the turn is `CHANCE`;
    - `guess()`, an estimate of the payoff for where a search stops;
    - `stakes`, the most that either player can win, if that is not 1;
    - `view(player)`, all that a player has seen and done, if the players have secrets;
    - `features()`, for a network to learn from, and `all_moves` if it is to rate moves too.
    """

    def turn(self) -> Turn:
        """Who moves: 0, 1 or `CHANCE`; or None once the game is over."""

    def moves(self) -> Iterable[Any]:
        """The legal moves, of any type. `str` gives their names."""

    def play(self, move: Any, /) -> Self:
        """The position after a move or an outcome of chance."""

    def payoff(self) -> float:
        """What player 1 pays player 0, once the game is over."""


class Referee:
    """Numbers a game's moves and positions, and checks what the game says."""

    def __init__(self, position: Any) -> None:
        if isinstance(position, type):
            raise TypeError(f"give a position, such as {position.__name__}(), and not its class")
        for method in ("turn", "moves", "play", "payoff"):
            if not callable(getattr(position, method, None)):
                raise TypeError(f"a game needs the method {method}(), which {position!r} lacks")
        self.position = position
        is_hidden = hasattr(position, "view")
        self.stakes = math.inf if is_hidden else float(getattr(position, "stakes", 1))
        if not is_hidden and not 0 < self.stakes < math.inf:
            raise ValueError(f"the stakes must be a positive number, not {self.stakes}")
        has_features = hasattr(position, "features")
        known = getattr(position, "all_moves", ()) if has_features else ()
        self.codes = {move: code for code, move in enumerate(dict.fromkeys(known))}
        name = type(position).__name__
        self.about = (name, is_hidden, has_features, self.stakes, len(self.codes))
        self.keys: dict[Hashable, int] = {}
        self.numbers = count()

    def start(self) -> Facts:
        return self._look(self.position)

    def play(self, handle: Handle, code: int) -> Facts:
        after = handle[0].play(handle[1][code])
        if after is None or after is handle[0]:
            raise TypeError("play() must return a new position, and leave the old one as it was")
        return self._look(after)

    def _look(self, position: Any) -> Facts:
        turn = position.turn()
        if turn is None:
            payoff = float(position.payoff())
            if not math.isfinite(payoff) or abs(payoff) > self.stakes:
                raise ValueError(
                    f"the payoff of {position!r} is {payoff}\n"
                    "help: give the game `stakes`, the most that either player can win"
                )
            return (position, {}), TURNS.index(None), payoff, [], []
        if turn not in TURNS:
            raise ValueError(f"turn() must give 0, 1, CHANCE or None, not {turn!r}")
        weights: list[float] = []
        if turn == CHANCE and hasattr(position, "chances"):
            chances = {move: own for move, own in dict(position.chances()).items() if own != 0}
            moves, weights = dict(enumerate(chances)), list(map(float, chances.values()))
            if not all(0 < own < math.inf for own in weights):
                raise ValueError(f"the chances of {position!r} are not all positive")
        elif turn != CHANCE and self.codes:
            moves = {self._code(move): move for move in position.moves()}
        else:
            moves = dict(enumerate(position.moves()))
        if not moves:
            raise ValueError(f"{position!r} has no moves, so its turn() must give None")
        return (position, moves), TURNS.index(turn), 0.0, list(moves), weights

    def _code(self, move: Hashable) -> int:
        if move not in self.codes:
            raise ValueError(f"the move {move!r} is not in all_moves")
        return self.codes[move]

    def name(self, handle: Handle, code: int) -> str:
        return str(handle[1][code])

    def view(self, handle: Handle, player: int) -> str:
        return str(handle[0].view(player))

    def tell(self, handle: Handle, what: str) -> object:
        return getattr(self, f"_{what}")(handle[0])

    def _picture(self, position: Any) -> str:
        return str(position)

    def _key(self, position: Any) -> int:
        """Hashes will not do, for those of -1 and -2 are equal."""
        if len(self.keys) >= REMEMBERED_POSITIONS:
            self.keys.clear()
        try:
            return self.keys.setdefault(position, next(self.numbers))
        except TypeError:  # It holds a list, say, so no transposition will be noticed.
            return next(self.numbers)

    def _guess(self, position: Any) -> float:
        guess = float(position.guess()) if hasattr(position, "guess") else 0.0
        if not abs(guess) <= self.stakes:
            raise ValueError(
                f"the guess for {position!r} is {guess}, beyond the stakes of {self.stakes:g}\n"
                "help: scale it to the payoffs, with math.tanh for instance"
            )
        return guess

    def _features(self, position: Any) -> list[float]:
        return list(map(float, position.features()))
