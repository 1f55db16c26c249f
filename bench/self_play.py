"""Networks that learn backgammon, Connect Four and Go from nothing, and whom they then beat."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from random import Random
from typing import Any

import pyspiel  # type: ignore[import-not-found, unused-ignore]
from common import WORK, print_table

from gumption import games

SEEDS = range(3)
# OpenSpiel's backgammon bot takes several seconds a game.
SLOW_GAMES = 16


def trained(game: str, seconds: int, threads: int, seed: int) -> games.Policy:
    """Kept between runs; delete the folder to train anew."""
    path = WORK / "self_play" / f"{game}-{seconds}s-{threads}-{seed}.gum"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        games.train(game, time_limit=seconds, n_jobs=threads, random_state=seed).save(path)
    return games.load(path)


def their_bot(game: Any, simulations: int, seed: int) -> Any:
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(game, evaluator, 1.4, simulations, 4000, True, seed, False)


def steps(state: Any, action: int) -> str:
    return re.sub(r"^\d+ - |Pass", "", state.action_to_string(action)) + " "


def turns(state: Any, text: str = "") -> Iterator[tuple[Any, str]]:
    """Where each whole turn leads. OpenSpiel plays a double as two actions."""
    for action in state.legal_actions():
        after, whole = state.child(action), text + steps(state, action)
        yield from turns(after, whole) if after.current_player() >= 0 else [(after, whole)]


def backgammon_duel(policy: games.Policy, seed: int) -> float:
    """Our payoff, by OpenSpiel's rules. The network plays on sight."""
    game, rng = pyspiel.load_game("backgammon"), Random(seed)
    state, ours, bot = (
        game.new_initial_state(),
        games.Position("backgammon"),
        their_bot(game, 200, seed),
    )

    def after(text: str) -> games.Position:
        return ours.play(text.strip() or "pass")

    while not state.is_terminal():
        throws, chances = zip(*state.chance_outcomes(), strict=True)
        throw = rng.choices(throws, chances)[0]
        text = state.action_to_string(throw)
        dice = sorted(re.findall(r"roll: (\d)(\d)", text)[0], reverse="O starts" not in text)
        state, ours = state.child(throw), ours.play("-".join(dice))
        if state.current_player() == seed % 2:
            wanted = str(after(games.choose(ours, (policy, 1), n_jobs=1).move))
            state, text = next(own for own in turns(state) if str(after(own[1])) == wanted)
        else:
            text = ""
            while state.current_player() >= 0:
                action = bot.step(state)
                state, text = state.child(action), text + steps(state, action)
        ours = after(text)
    return float(state.returns()[seed % 2])


def connect4_duel(policy: games.Policy, seed: int) -> float:
    game = pyspiel.load_game("connect_four")
    state, ours, bot = (
        game.new_initial_state(),
        games.Position("connect4"),
        their_bot(game, 400, seed),
    )
    while not state.is_terminal():
        if state.current_player() == seed % 2:
            action = int(games.choose(ours, (policy, 400), n_jobs=1, random_state=seed).move) - 1
        else:
            action = bot.step(state)
        state, ours = state.child(action), ours.play(str(action + 1))
    return float(state.returns()[seed % 2])


def duels(
    duel: Callable[[games.Policy, int], float],
    count: int,
    policy: games.Policy,
    threads: int,
    seed: int,
) -> list[int]:
    with ProcessPoolExecutor(threads, get_context("spawn")) as pool:
        payoffs = list(pool.map(partial(duel, policy), range(seed * count, (seed + 1) * count)))
    return [payoffs.count(own) for own in (1, 0, -1)]


def match(
    limit: int, rival: str, count: int, policy: games.Policy, threads: int, seed: int
) -> list[int]:
    players: dict[str, games.Player] = {"ours": (policy, limit), "rival": rival}
    opening = 0 if policy.game == "backgammon" else 2
    standings = games.arena(
        policy.game, players, games=count, opening=opening, n_jobs=threads, random_state=seed
    )
    return next(own.results for own in standings.ratings if own.name == "ours")


RIVALS = {
    "backgammon": {
        "Random play": partial(match, 1, "random", 2000),
        "OpenSpiel's MCTS, 200 simulations": partial(duels, backgammon_duel, SLOW_GAMES),
        "The written evaluation, one move deep": partial(match, 1, "alphabeta:1", 2000),
    },
    "connect4": {
        "OpenSpiel's MCTS, 400 simulations each": partial(duels, connect4_duel, 100),
        "`mcts:400`": partial(match, 400, "mcts:400", 400),
    },
    "go5": {"`mcts:400`": partial(match, 400, "mcts:400", 200)},
}


def main(names: Sequence[str], threads: int, _repeats: int) -> None:
    """`names` are among the games, and a number gives the seconds of training in place of 600."""
    seconds = next((int(own) for own in names if own.isdigit()), 600)

    def rows() -> Iterator[Sequence[object]]:
        for game in [own for own in RIVALS if own in names] or RIVALS:
            policies = [trained(game, seconds, threads, seed) for seed in SEEDS]
            for rival, play in RIVALS[game].items():
                results = [play(policies[seed], threads, seed) for seed in SEEDS]
                won = ", ".join(f"{own[0] / sum(own):.1%}" for own in results)
                yield game, seconds, rival, won, *map(sum, zip(*results, strict=True))

    print_table(["Game", "Seconds", "Against", "Won, by seed", "Won", "Drawn", "Lost"], rows())
