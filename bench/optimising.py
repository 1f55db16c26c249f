"""CMA-ES against pycma, NSGA-II against pymoo, and tours against their published optima."""

import json
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np
from common import WORK, Floats, geometric_mean, print_table

SEEDS = range(10)
TARGET = 1e-8
MOST_TRIALS = 1_000_000


def ramp(z: Floats) -> Floats:
    return np.linspace(0, 1, z.shape[1])


def rosenbrock(z: Floats) -> Floats:
    z = z + 1
    return (100 * (z[:, :-1] ** 2 - z[:, 1:]) ** 2 + (z[:, :-1] - 1) ** 2).sum(1)


def ackley(z: Floats) -> Floats:
    bowl = 20 - 20 * np.exp(-0.2 * np.sqrt((z**2).mean(1)))
    return bowl + np.e - np.exp(np.cos(2 * np.pi * z).mean(1))


def griewank(z: Floats) -> Floats:
    z = 100 * z
    return (z**2).sum(1) / 4000 - np.cos(z / np.sqrt(np.arange(1, z.shape[1] + 1))).prod(1) + 1


# Each takes a row for each point, and is least, at 0, at the origin.
FUNCTIONS: dict[str, tuple[Callable[[Floats], Floats], tuple[int, ...]]] = {
    "sphere": (lambda z: (z**2).sum(1), (5, 20)),
    "ellipsoid": (lambda z: (1e6 ** ramp(z) * z**2).sum(1), (5, 20)),
    "cigar": (lambda z: z[:, 0] ** 2 + 1e6 * (z[:, 1:] ** 2).sum(1), (5, 20)),
    "discus": (lambda z: 1e6 * z[:, 0] ** 2 + (z[:, 1:] ** 2).sum(1), (5, 20)),
    "different powers": (lambda z: (np.abs(z) ** (2 + 4 * ramp(z))).sum(1), (5, 20)),
    "Rosenbrock": (rosenbrock, (5, 20)),
    "Ackley": (ackley, (5, 20)),
    "Griewank": (griewank, (10, 20)),
    "Rastrigin": (lambda z: (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(1), (5, 10)),
}


class Instance:
    """A function, shifted and rotated. It counts its calls up to the target, and its own time."""

    def __init__(self, name: str, width: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.function, self.rotation = (
            FUNCTIONS[name][0],
            np.linalg.qr(rng.normal(size=(width, width)))[0],
        )
        self.shift, self.start = rng.uniform(-4, 4, (2, width))
        self.trials, self.is_solved, self.seconds = 0, False, 0.0

    def __call__(self, points: Floats) -> Floats:
        began = time.process_time()
        losses = self.function((np.asarray(points) - self.shift) @ self.rotation)
        if not self.is_solved:
            self.is_solved = bool(losses.min() < TARGET)
            self.trials += 1 + int(np.argmax(losses < TARGET)) if self.is_solved else len(losses)
        self.seconds += time.process_time() - began
        return losses


def by_pycma(instance: Instance, seed: int, trials: int, target: float) -> None:
    import cma

    options = {"seed": seed + 1, "ftarget": target, "maxfevals": trials, "verbose": -9}
    options["eval_final_mean"] = False
    cma.fmin2(
        None,
        instance.start,
        2.0,
        options,
        restarts=9,
        parallel_objective=lambda x: list(instance(x)),
    )


def by_gumption(instance: Instance, seed: int, trials: int, target: float) -> None:
    from gumption import optimize

    space = [optimize.Real(-5, 5, bounded=False)] * len(instance.start)
    options = {"start": instance.start, "step": 0.2, "seed": seed, "target": target}
    optimize.minimize(instance, space, method="cma-es", trials=trials, vectorized=True, **options)


def trials_to_target(solver: Callable[..., None], name: str, width: int) -> tuple[float, int]:
    """The trials of all runs for each one that succeeded, and how many did."""
    instances = [Instance(name, width, seed) for seed in SEEDS]
    for seed, instance in zip(SEEDS, instances, strict=True):
        solver(instance, seed, MOST_TRIALS, TARGET)
    solved = sum(own.is_solved for own in instances)
    return sum(own.trials for own in instances) / max(solved, 1), solved


def pycma_trials(name: str, width: int) -> tuple[float, int]:
    kept = WORK / f"pycma-{version('cma')}" / f"{name}-{width}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(trials_to_target(by_pycma, name, width)))
    trials, solved = json.loads(kept.read_text())
    return trials, solved


def evaluations() -> None:
    ratios = []

    def rows() -> Iterator[list[object]]:
        for name, (_, widths) in FUNCTIONS.items():
            for width in widths:
                both = pycma_trials(name, width), trials_to_target(by_gumption, name, width)
                ratios.append(both[1][0] / both[0][0])
                cells = [f"{trials:,.0f} ({solved})" for trials, solved in both]
                yield [name, width, *cells, f"{ratios[-1]:.2f}"]

    print_table(["function", "variables", "pycma (solved)", "gumption (solved)", "ratio"], rows())
    print(f"\nGeometric mean {geometric_mean(ratios):.2f}, worst {max(ratios):.2f}.\n")


def overhead() -> None:
    def microseconds(solver: Callable[..., None], width: int, seed: int) -> float:
        instance, began = Instance("ellipsoid", width, seed), time.process_time()
        solver(instance, seed, min(200 * width, 3000), TARGET)
        return 1e6 * (time.process_time() - began - instance.seconds) / instance.trials

    def row(width: int) -> list[object]:
        runs = [
            [microseconds(own, width, seed) for own in (by_pycma, by_gumption)] for seed in SEEDS
        ]
        theirs, ours = np.median(runs, axis=0)
        return [width, f"{theirs:.1f}", f"{ours:.2f}", f"{theirs / ours:.0f}×"]

    print_table(
        ["variables", "pycma, µs a trial", "gumption", "ratio"], map(row, (5, 10, 20, 40, 100))
    )


def fronts() -> None:
    """Both call the vectorised problems of pymoo, and that time is included."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.indicators.hv import HV
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    from gumption import optimize

    def row(name: str) -> list[object]:
        problem, runs = get_problem(name), []
        nadir = {"dtlz1": 0.5}.get(name, 1.0)
        volume = HV(ref_point=np.full(problem.n_obj, 1.1 * nadir))
        space = [optimize.Real(*ends) for ends in zip(problem.xl, problem.xu, strict=True)]

        def losses(points: Floats) -> Floats:
            out: dict[str, Floats] = {}
            problem._evaluate(points, out)
            return out["F"]

        for seed in SEEDS:
            began = time.process_time()
            theirs = minimize(problem, NSGA2(pop_size=100), ("n_eval", 25_000), seed=seed).F
            between = time.process_time()
            options = {"objectives": problem.n_obj, "population": 100, "seed": seed}
            front = optimize.minimize(
                losses, space, trials=25_000, vectorized=True, **options
            ).front
            seconds = [between - began, time.process_time() - between]
            runs.append([volume(theirs), volume(np.array([own.value for own in front])), *seconds])
        medians = np.median(runs, axis=0)
        return [name, *(f"{own:.4f}" for own in medians), f"{medians[2] / medians[3]:.0f}×"]

    header = ["problem", "pymoo's hypervolume", "gumption's", "pymoo, s", "gumption, s", "ratio"]
    print_table(header, map(row, ["zdt1", "zdt2", "zdt3", "zdt4", "zdt6", "dtlz1", "dtlz2"]))


def tours(data: Path, threads: int) -> None:
    from gumption import optimize

    def row(file: str, answer: str) -> list[object]:
        runs = [optimize.tsp(data / file, time_limit=5, seed=own, n_jobs=threads) for own in SEEDS]
        excess = [own.length / int(answer.split()[-1]) - 1 for own in runs]
        seconds = np.median([own.seconds for own in runs])
        figures = [
            f"{np.mean(excess):.3%}",
            f"{max(excess):.3%}",
            excess.count(0),
            f"{seconds:.2f}",
        ]
        return [Path(file).stem, *figures]

    listed = [line.split("\t")[:2] for line in (data / "index.tsv").read_text().splitlines()]
    header = ["instance", "mean excess", "worst", "runs at the optimum", "seconds"]
    print_table(header, (row(*own) for own in listed if own[0].endswith(".tsp")))


def main(data: Path, names: list[str], threads: int, repeats: int) -> None:
    """Every part takes ten seeds in place of `repeats`."""
    parts = {"evaluations": evaluations, "overhead": overhead, "fronts": fronts}
    parts["tours"] = lambda: tours(data, threads)
    for name in names or parts:
        print(f"\n## {name}\n")
        parts[name]()
