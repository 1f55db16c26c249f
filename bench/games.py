"""Games against OpenSpiel's C++ algorithms, and Connect Four against published scores."""

import json
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import pyspiel  # type: ignore[import-not-found, unused-ignore]
from common import RELEASE, print_table

from gumption import games

SETS = {
    "L3_R1": "End game",
    "L2_R1": "Middle game, easy",
    "L2_R2": "Middle game, medium",
    "L1_R1": "Opening, easy",
    "L1_R2": "Opening, medium",
    "L1_R3": "Opening, hard",
}
TARGET = 0.001
# Their name for each game, and the simulations of a timed search.
SEARCHED = {"connect4": ("connect_four", 100_000), "go": ("go(board_size=9,komi=7.5)", 10_000)}
# The games of each match, and the seconds for each move.
MATCHES = {"connect4": (100, 0.002), "go": (10, 0.01)}

Row = Sequence[object]


def timed(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = perf_counter()
        work()
        return perf_counter() - start

    return median(once() for _ in range(repeats))


def connect4(data: Path, threads: int, repeats: int) -> Iterator[Row]:
    """The whole command, with a new table for each set. A slow set is solved only once."""
    yield "Positions", "Exact", "Seconds", "Searched for each", "Searched a second"
    for name, title in SETS.items():
        path = data / "connect4" / f"{name}.txt"
        command = [str(RELEASE / "gumption"), "game", "solve", "connect4", "--positions", str(path)]
        command += ["--threads", str(threads), "--json"]
        times: list[float] = []
        while len(times) < repeats and sum(times) < 30:
            start = perf_counter()
            output = subprocess.run(command, capture_output=True, check=True).stdout
            times.append(perf_counter() - start)
        found, known = json.loads(output), list(map(int, path.read_text().split()[1::2]))
        right = sum(own["score"] == k for own, k in zip(found["positions"], known, strict=True))
        each, rate = found["nodes"] / len(known), found["nodes_per_second"] / 1e6
        seconds = f"{median(times):.3f}"
        yield title, f"{right} of {len(known)}", seconds, f"{each:,.0f}", f"{rate:.1f} million"


def cfr(_data: Path, _threads: int, repeats: int) -> Iterator[Row]:
    """Our time includes laying out the game and judging. Theirs is for iterations alone."""
    yield "Leduc to 0.001", "Iterations", "Seconds", "Exploitability", "Times as fast"
    game = pyspiel.load_game("leduc_poker")
    solver, theirs, iterations, gap = pyspiel.CFRPlusSolver(game), 0.0, 0, 1.0
    while gap > TARGET:
        theirs += sum(timed(solver.evaluate_and_update_policy, 1) for _ in range(8))
        iterations, gap = iterations + 8, pyspiel.exploitability(game, solver.average_policy())
    yield "OpenSpiel's CFR+", iterations, f"{theirs:.2f}", f"{gap:.5f}", 1
    for method in ("cfr+", "dcfr"):
        solve = partial(games.solve, "leduc", method, exploitability=TARGET, n_jobs=1)
        ours, found = timed(solve, repeats), solve()
        yield method, found.work, f"{ours:.4f}", f"{found.exploitability:.5f}", round(theirs / ours)


def their_bot(game: Any, simulations: int) -> Any:
    """With one playout a leaf and proofs backed up, as ours."""
    return pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(1, 0), 1.4, simulations, 4000, True, 0, False
    )


def their_rate(name: str, repeats: int) -> float:
    game, simulations = pyspiel.load_game(SEARCHED[name][0]), SEARCHED[name][1]
    search = partial(their_bot(game, simulations).step, game.new_initial_state())
    return simulations / timed(search, repeats)


def mcts(_data: Path, _threads: int, repeats: int) -> Iterator[Row]:
    yield "Simulations a second, on one thread", "gumption", "OpenSpiel", "Times as many"
    for name, (_, simulations) in SEARCHED.items():
        search = partial(games.choose, name, f"mcts:{simulations}", n_jobs=1)
        ours, theirs = search().work / timed(search, repeats), their_rate(name, repeats)
        yield name, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"


def duel(name: str, bot: Any, game: Any, seconds: float, number: int) -> float:
    """Our payoff, by OpenSpiel's rules. We move first in the games of even number."""
    state, ours, seat = game.new_initial_state(), games.Position(name), number % 2

    def name_of(action: int) -> str:
        return (
            state.action_to_string(action).split()[1].lower() if name == "go" else f"{action + 1}"
        )

    while not state.is_terminal():
        if state.current_player() == seat:
            choice = games.choose(ours, "mcts", time_limit=seconds, n_jobs=1, random_state=number)
            action = next(own for own in state.legal_actions() if name_of(own) == choice.move)
        else:
            action = bot.step(state)
        ours = ours.play(name_of(action))
        state.apply_action(action)
    return float(state.returns()[seat])


def strength(_data: Path, _threads: int, _repeats: int) -> Iterator[Row]:
    """OpenSpiel gets the simulations that it makes from the start in our time for a move."""
    yield "Against OpenSpiel's MCTS, in equal time", "Seconds a move", "Won", "Drawn", "Lost"
    for name, (count, seconds) in MATCHES.items():
        game = pyspiel.load_game(SEARCHED[name][0])
        bot = their_bot(game, round(their_rate(name, 1) * seconds))
        payoffs = [duel(name, bot, game, seconds, number) for number in range(count)]
        yield name, seconds, *map(payoffs.count, (1, 0, -1))


def main(data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    """`data` has the folder `connect4`. `names` are among connect4, cfr, mcts and strength."""
    for part in (connect4, cfr, mcts, strength):
        if not names or part.__name__ in names:
            rows = part(data, threads, repeats)
            print_table(list(map(str, next(rows))), rows)
