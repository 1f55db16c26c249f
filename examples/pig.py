"""A game of your own: Pig, in which you roll for points until you hold, or roll a 1 and lose them.

Only eight turns are played, so that the game has an end to search to.
"""

from dataclasses import dataclass, replace
from typing import Self

from gumption import games

GOAL, TURNS = 12, 8


@dataclass(frozen=True)
class Pig:
    scores: tuple[int, int] = (0, 0)
    at_risk: int = 0
    turns: int = 0
    is_rolling: bool = False

    def turn(self) -> games.Turn:
        if max(self.scores) >= GOAL or self.turns == TURNS:
            return None
        return games.CHANCE if self.is_rolling else 1 if self.turns % 2 else 0

    def moves(self) -> list[int] | list[str]:
        return [1, 2, 3, 4, 5, 6] if self.is_rolling else ["roll", "hold"]

    def play(self, move: int | str) -> Self:
        if move == "roll":
            return replace(self, is_rolling=True)
        mover = self.turns % 2
        gain = 0 if move == 1 else self.at_risk + (move if isinstance(move, int) else 0)
        if move not in (1, "hold") and self.scores[mover] + gain < GOAL:
            return replace(self, at_risk=gain, is_rolling=False)
        first, second = self.scores
        scores = (first, second + gain) if mover else (first + gain, second)
        return type(self)(scores, turns=self.turns + 1)

    def payoff(self) -> float:
        return (self.scores[0] > self.scores[1]) - (self.scores[0] < self.scores[1])


if __name__ == "__main__":
    games.check(Pig())
    print(games.solve(Pig()))
    print(games.choose(Pig(scores=(0, 4), at_risk=10, turns=6)))
    print(games.arena(Pig(), ["expectiminimax:3", "mcts:30", "random"], games=40, opening=0))
