"""NEAT against neat-python, and networks that learn during life against those that do not."""

import contextlib
import math
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from statistics import mean, median
from time import process_time
from typing import Any, Literal

import gymnasium  # type: ignore[import-not-found, unused-ignore]
import neat  # type: ignore[import-not-found, import-untyped, unused-ignore]
from common import print_table

from gumption import agents, neuro

SEEDS, SIZE, MOST_GENERATIONS = 10, 150, 300
XOR = [((0.0, 0.0), 0), ((0.0, 1.0), 1), ((1.0, 0.0), 1), ((1.0, 1.0), 0)]
SOLVED = 475

Row = Sequence[object]
Step = Callable[[Any], Sequence[float]]
# Gives each network's fitness, or None once the task is solved.
Judge = Callable[[list[Step]], list[float] | None]


def their_settings(inputs: int, link_rate: float) -> Any:
    """The values of neat-python's XOR and pole examples, which differ in the rate for links."""
    genome: dict[str, object] = {"num_inputs": inputs, "num_hidden": 0, "num_outputs": 1}
    genome |= {"feed_forward": True, "initial_connection": "full_direct"}
    genome |= {"compatibility_disjoint_coefficient": 1, "compatibility_weight_coefficient": 0.5}
    genome |= {"enabled_default": True, "enabled_mutate_rate": 0.01}
    for change in ("add", "delete"):
        genome |= {f"conn_{change}_prob": link_rate, f"node_{change}_prob": 0.2}
    for name, only in (("activation", "sigmoid"), ("aggregation", "sum")):
        genome |= {f"{name}_default": only, f"{name}_options": only, f"{name}_mutate_rate": 0}
    keys = "init_mean", "init_stdev", "mutate_power", "mutate_rate", "replace_rate"
    numbers = {"weight": (0, 1, 0.5, 0.8, 0.1), "bias": (0, 1, 0.5, 0.7, 0.1)}
    for name, values in (numbers | {"response": (1, 0, 0, 0, 0)}).items():
        genome |= {f"{name}_{key}": value for key, value in zip(keys, values, strict=True)}
        genome |= {f"{name}_min_value": -30, f"{name}_max_value": 30}
    ending = {"fitness_criterion": "max", "fitness_threshold": 1e9, "no_fitness_termination": True}
    sections: dict[str, dict[str, Any]] = {
        "NEAT": {"pop_size": SIZE, "reset_on_extinction": True, **ending},
        "DefaultGenome": genome,
        "DefaultSpeciesSet": {"compatibility_threshold": 3},
        "DefaultStagnation": {
            "species_fitness_func": "max",
            "max_stagnation": 20,
            "species_elitism": 2,
        },
        "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.2, "min_species_size": 2},
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "settings"
        with path.open("w") as file:
            for section, pairs in sections.items():
                print(
                    f"[{section}]", *(f"{k} = {v}" for k, v in pairs.items()), sep="\n", file=file
                )
        kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
        return neat.Config(*kinds, neat.DefaultStagnation, str(path))


def theirs(inputs: int, judge: Judge, seed: int) -> tuple[float, int]:
    """The seconds and the evaluations until the task is solved."""
    settings, evaluations = their_settings(inputs, 0.5 if inputs == 2 else 0.2), 0

    def generation(genomes: list[tuple[int, Any]], _: object) -> None:
        nonlocal evaluations
        evaluations += len(genomes)
        networks = [neat.nn.FeedForwardNetwork.create(own, settings) for _, own in genomes]
        if (fitness := judge([own.activate for own in networks])) is None:
            raise StopIteration
        for (_, genome), value in zip(genomes, fitness, strict=True):
            genome.fitness = value

    random.seed(seed)
    start = process_time()
    with contextlib.suppress(StopIteration):
        neat.Population(settings).run(generation, MOST_GENERATIONS)
    return process_time() - start, evaluations


def ours(inputs: int, judge: Judge, seed: int) -> tuple[float, int]:
    start, generations = process_time(), 1
    population = neuro.Population(inputs, 1, size=SIZE, output="sigmoid", seed=seed)
    while generations < MOST_GENERATIONS:
        if (fitness := judge([own.activate for own in population.ask()])) is None:
            break
        population.tell(fitness)
        generations += 1
    return process_time() - start, generations * SIZE


def judge_xor(networks: list[Step]) -> list[float] | None:
    """The fitness and the criterion of Stanley and Miikkulainen (2002)."""
    errors = [[abs(step(bits)[0] - xor) for bits, xor in XOR] for step in networks]
    if any(max(own) < 0.5 for own in errors):
        return None
    return [(4 - sum(own)) ** 2 for own in errors]


def judge_squares(networks: list[Step]) -> list[float] | None:
    """Those of neat-python's example."""
    fitness = [4 - sum((step(bits)[0] - xor) ** 2 for bits, xor in XOR) for step in networks]
    return None if max(fitness) >= 3.9 else fitness


def xor() -> Iterator[Row]:
    yield "XOR", "Library", "Runs", "Solved", "Mean evaluations", "Mean seconds"
    for title, judge in (("All four right", judge_xor), ("Squared error 0.1", judge_squares)):
        for name, solve, seeds in (("gumption", ours, 100), ("neat-python", theirs, SEEDS)):
            times, counts = zip(*(solve(2, judge, seed) for seed in range(seeds)), strict=True)
            solved = sum(own < SIZE * (MOST_GENERATIONS - 1) for own in counts)
            yield title, name, seeds, solved, f"{mean(counts):,.0f}", f"{mean(times):.4f}"


def plain_episode(step: Step, seed: int) -> float:
    """CartPole-v1 in plain Python, which is several times as fast as Gymnasium's."""
    rng = random.Random(seed)
    x, speed, angle, spin = (rng.uniform(-0.05, 0.05) for _ in range(4))
    for steps in range(1, 500):
        force = 10.0 if step((x, speed, angle, spin))[0] > 0.5 else -10.0
        sin, cos = math.sin(angle), math.cos(angle)
        push = (force + 0.05 * spin * spin * sin) / 1.1
        turn = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos * cos / 1.1))
        x, angle = x + 0.02 * speed, angle + 0.02 * spin
        speed, spin = speed + 0.02 * (push - 0.05 * turn * cos / 1.1), spin + 0.02 * turn
        if abs(x) > 2.4 or abs(angle) > math.pi / 15:
            return steps
    return 500


def gymnasium_episodes() -> Callable[[Step, int], float]:
    env = gymnasium.make("CartPole-v1").unwrapped

    def episode(step: Step, seed: int) -> float:
        seen, _ = env.reset(seed=seed)
        for steps in range(1, 500):
            seen, _, has_fallen, *_ = env.step(int(step(seen.tolist())[0] > 0.5))
            if has_fallen:
                return steps
        return 500

    return episode


def pole_judge(episode: Callable[[Step, int], float], seed: int) -> Judge:
    """As `agents.train` judges: two episodes each, and three more for the best three."""
    seeds = count(seed * 10**6)

    def judge(networks: list[Step]) -> list[float] | None:
        shared = [next(seeds) for _ in range(5)]
        fitness = [sum(episode(step, own) for own in shared[:2]) for step in networks]
        best = sorted(range(len(networks)), key=lambda at: -fitness[at])[:3]
        totals = {
            at: fitness[at] + sum(episode(networks[at], s) for s in shared[2:]) for at in best
        }
        champion, lost = max(best, key=totals.__getitem__), 0.0
        if totals[champion] < 5 * SOLVED:
            return fitness
        for _ in range(100):
            if (lost := lost + 500 - episode(networks[champion], next(seeds))) > 100 * (
                500 - SOLVED
            ):
                return fitness
        return None

    return judge


def built_in(seed: int) -> float:
    start = process_time()
    training = agents.train("cart-pole", "neat", population=SIZE, random_state=seed, verbose=0)
    if (training.reward or 0) < SOLVED:
        raise RuntimeError(f"seed {seed} did not solve cart-pole")
    return process_time() - start


def cartpole() -> Iterator[Row]:
    """Mean processor seconds on one thread, until 100 fresh episodes average 475."""
    yield (
        "Cart-pole",
        "neat-python",
        "gumption, same function",
        "Faster",
        "`agents.train`",
        "Faster",
    )
    whole = mean(built_in(seed) for seed in range(SEEDS))
    for title, episode in (("Gymnasium", gymnasium_episodes()), ("Plain Python", plain_episode)):
        rival, own = (
            mean(solve(4, pole_judge(episode, seed), seed)[0] for seed in range(SEEDS))
            for solve in (theirs, ours)
        )
        ratios = f"{rival / own:.1f}×", f"{rival / whole:.0f}×"
        yield title, f"{rival:.3f}", f"{own:.3f}", ratios[0], f"{whole:.4f}", ratios[1]


def pulls(network: neuro.Network, seed: int) -> float:
    """Of three arms one pays, and which one changes every 25 pulls on average."""
    rng, total, reward = random.Random(seed), 0.0, 0.0
    paying = rng.randrange(3)
    network.reset()
    for _ in range(200):
        if rng.random() < 0.04:
            paying = (paying + rng.randrange(1, 3)) % 3
        reward = float(network.choose((reward,)) == paying)
        network.learn(reward)
        total += reward
    return total / 200


def bandit() -> Iterator[Row]:
    """Every network has its last reward as an input, so a recurrent one could follow the arm."""
    yield "Share of pulls that pay", "Feed-forward", "Recurrent", "Plastic"

    def score(method: Literal["neat", "cma"], kind: dict[str, Any], seed: int) -> float:
        population = neuro.Population(1, 3, method, size=50, hidden=[], seed=seed, **kind)
        for generation in range(40):
            population.tell([pulls(own, 1000 * seed + generation) for own in population.ask()])
        leader = population.leader
        assert leader
        return mean(pulls(leader.network, 10**6 + life) for life in range(50))

    kinds: list[dict[str, Any]] = [{}, {"recurrent": True}, {"plastic": True}]
    for method in ("neat", "cma"):
        scores = [[score(method, kind, seed) for seed in range(SEEDS)] for kind in kinds]
        yield method, *(f"{median(own):.2f} ({min(own):.2f} to {max(own):.2f})" for own in scores)


def main(names: list[str], threads: int, repeats: int) -> None:
    """Every part runs on one thread, and its seeds are its repeats."""
    parts = {"cartpole": cartpole, "xor": xor, "bandit": bandit}
    for name in names or parts:
        rows = parts[name]()
        print_table([str(own) for own in next(rows)], rows)
        print()
