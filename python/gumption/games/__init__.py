"""Plays, solves and learns two-player games: the built-in ones, and any `Game` of your own."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from gumption import _native
from gumption._estimator import Seed, seed_of, threads_of
from gumption.games._own import CHANCE, Game, Referee, Turn
from gumption.games._types import (
    Choice,
    Equilibrium,
    Policy,
    Position,
    Rating,
    Solution,
    Standings,
    Strategy,
)

__all__ = [
    "CHANCE",
    "Choice",
    "Equilibrium",
    "Game",
    "Player",
    "Policy",
    "Position",
    "Rating",
    "Solution",
    "Standings",
    "Strategy",
    "Turn",
    "arena",
    "check",
    "choose",
    "connect4_scores",
    "judge",
    "load",
    "solve",
    "solve_matrix",
    "train",
]

# A name as the command takes it, a policy, or a policy and its simulations for each move.
Player: TypeAlias = str | Policy | tuple[Policy, int]


class _Job:
    """A request about a built-in game's name, a position of one, or a game written in Python."""

    def __init__(
        self, game: Game | str, seconds: float | None, n_jobs: int | None = None, seed: Seed = None
    ) -> None:
        game = Position(game) if isinstance(game, str) else game
        self.game = game._native if isinstance(game, Position) else Referee(game)
        self.request = _native.GameRequest(self.game, seconds, threads_of(n_jobs), seed_of(seed))

    def choice(self, found: dict[str, Any], text: str, code: int | None) -> Choice:
        if isinstance(self.game, Referee):
            moves = self.game.start()[0][1]
        else:
            moves = {own: name for own, name, _ in self.game.moves()}
        return Choice(text, None if code is None else moves[code], **found)


def _contestant(player: Player) -> tuple[str, _native.GamePolicy | None]:
    if isinstance(player, Policy):
        return "policy", player._native
    if isinstance(player, tuple):
        return f"policy:{player[1]}", player[0]._native
    return os.fspath(player), None


def check(game: Game | str, *, games: int = 100, random_state: Seed = None) -> None:
    """Plays random games, and raises a `ValueError` with the moves that lead to any fault."""
    _Job(game, None, seed=random_state).request.check(games)


def solve(
    game: Game | str,
    method: str | None = None,
    *,
    exploitability: float | None = None,
    limit: int | None = None,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Solution:
    """Finds the value of a position, or an equilibrium if the game has secrets.

    The methods are alphabeta, mcts and Connect Four's solver; with secrets, dcfr, cfr+, cfr and
    mccfr. `limit` is a depth for alphabeta, and otherwise counts simulations or iterations.
    """
    job = _Job(game, time_limit, n_jobs, random_state)
    found, text, code = job.request.solve((method, exploitability, limit))
    parts = json.loads(found)
    parts["choice"] = parts["choice"] and job.choice(parts["choice"], text, code)
    return Solution(text, **parts)


def choose(
    game: Game | str,
    player: Player = "engine",
    *,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Choice:
    """The move of a player such as "alphabeta:6" or "mcts". With no limit it thinks for 1 s."""
    contestant = _contestant(player)
    if time_limit is None and not contestant[0].rpartition(":")[2].isdigit():
        time_limit = 1.0
    job = _Job(game, time_limit, n_jobs, random_state)
    found, text, code = job.request.choose(contestant)
    return job.choice(json.loads(found), text, code)


def train(
    game: Game | str,
    method: str | None = None,
    *,
    exploitability: float | None = None,
    limit: int | None = None,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Policy:
    """Trains a network by self-play, or solves a game with secrets as `solve` does.

    Self-play's `method` is "mcts", or "td" for temporal differences.
    `limit` counts rounds of self-play. With neither limit, it takes at most 60 s.
    """
    job = _Job(
        game, 60.0 if time_limit is None and limit is None else time_limit, n_jobs, random_state
    )
    return Policy(job.request.train((method, exploitability, limit)))


def load(path: str | os.PathLike[str]) -> Policy:
    """Opens a policy's file. It holds only data, so opening it runs no code."""
    os.stat(path)  # For Python's own FileNotFoundError.
    return Policy(_native.GamePolicy.load(path))


def judge(game: Game | str, strategy: Strategy) -> tuple[float, float]:
    """The exact value to player 0 of a strategy against itself, and its exploitability.

    At a view that the strategy does not mention, all moves are equally likely.
    """
    return _Job(game, None).request.judge(json.dumps(strategy))


def arena(
    game: Game | str,
    players: Iterable[Player] | Mapping[str, Player],
    *,
    games: int | None = None,
    move_time: float = 0.01,
    opening: int = 2,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Standings:
    """Plays so many `games` between each two players, which a mapping can give names.

    By default they are 100, or 10,000 if there are secrets. Each deal, or `opening` of random
    moves, is played twice with the seats swapped.
    """
    if isinstance(players, Mapping):
        named = [(name, _contestant(own)) for name, own in players.items()]
    else:
        named = [(own[0], own) for own in map(_contestant, players)]
    job = _Job(game, time_limit, n_jobs, random_state)
    found, text = job.request.arena(named, (games, move_time, opening))
    parts = json.loads(found)
    return Standings(text, **parts | {"ratings": [Rating(**own) for own in parts["ratings"]]})


def connect4_scores(
    positions: Iterable[str], *, time_limit: float | None = None, n_jobs: int | None = None
) -> list[int | None]:
    """The exact score after each string of columns, or None where the time ran out."""
    if isinstance(positions, str):
        raise TypeError(f"give a list of positions, such as [{positions!r}]")
    return _native.connect4_scores(list(map(str, positions)), time_limit, threads_of(n_jobs))


def solve_matrix(payoffs: Any, *, time_limit: float | None = None) -> Equilibrium:
    """Solves the game in which the column player pays the row player: lists, array or frame."""
    rows = payoffs.to_numpy() if hasattr(payoffs, "to_numpy") else payoffs
    cells = [list(map(float, row)) for row in rows]
    return Equilibrium(**json.loads(_native.solve_matrix(cells, time_limit)))
