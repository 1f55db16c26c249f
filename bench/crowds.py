"""Flocks against SciPy's k-d tree, deals against the Pareto front, contracts against SciPy."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import mean, median
from time import perf_counter

import numpy as np
from common import Floats, print_table
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree

from gumption import negotiate, swarm

SEEDS, STEPS = 10, 20
Row = Sequence[object]


def timed(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def numpy_step(place: Floats, speed: Floats, field: Floats, threads: int) -> tuple[Floats, Floats]:
    """The rules of docs/swarm.md for birds, without noise."""
    tree = cKDTree(place, balanced_tree=False, compact_nodes=False)
    # In the tree's own order, queries and gathers stay in the cache.
    order = tree.indices
    distance, near = tree.query(place[order], 8, distance_upper_bound=12, workers=threads)
    is_seen = np.isfinite(distance[:, 1:])
    near, distance = np.where(is_seen, near[:, 1:], order[:, None]), distance[:, 1:]
    points, moves = place.view(np.complex128)[:, 0], speed.view(np.complex128)[:, 0]
    offset, share = points[near] - points[order, None], 1 / np.maximum(is_seen.sum(axis=1), 1)
    closeness = np.maximum(1 - np.square(distance / 2.5), 0)
    pull = 0.015 * offset.sum(axis=1) + 0.25 * (moves[near].sum(axis=1) - 7 * moves[order])
    steering = np.empty_like(points)
    steering[order] = share * pull - 0.2 * (offset * np.square(closeness)).sum(axis=1)
    speed = speed + steering[:, None].view(np.float64) + 0.05 * (place.clip(6, field - 6) - place)
    length = np.hypot(*speed.T)[:, None]
    speed *= length.clip(0.6, 1) / length
    return (place + speed).clip(0, field), speed


def flock(count: int, is_bunched: bool, seed: int, threads: int) -> swarm.Swarm:
    """Bunched, nine in ten are within one body of the middle."""
    spread = swarm.Swarm(count, seed=seed)
    place = spread.positions
    if is_bunched:
        place[count // 10 :] = place[count // 10 :] / spread.field + np.divide(spread.field, 2)
    return swarm.Swarm(place, noise=0, seed=seed, n_jobs=threads)


def flocks(threads: int, repeats: int) -> Iterator[Row]:
    yield "Birds", "Start", "ns for each, 1 thread", f"{threads} threads", "SciPy", "Faster", "Same"

    def rival(count: int, is_bunched: bool, seed: int) -> tuple[float, float]:
        own = flock(count, is_bunched, seed, threads)
        state = own.positions.astype(np.float64), own.velocities.astype(np.float64)
        step = partial(
            numpy_step, field=np.array(own.field), threads=threads if count > 1000 else 1
        )
        own.step()
        same = np.mean(np.abs(step(*state)[1] - own.velocities).max(axis=1) < 1e-4)
        start = perf_counter()
        for _ in range(STEPS):
            state = step(*state)
        return perf_counter() - start, float(same)

    for is_bunched in (False, True):
        for count in (1000, 10_000, 100_000):
            one, many = (
                median(
                    timed(partial(flock(count, is_bunched, s, n).step, STEPS)) for s in range(SEEDS)
                )
                for n in (1, threads)
            )
            times, same = zip(*(rival(count, is_bunched, s) for s in range(repeats)), strict=True)
            costs = (f"{1e9 * own / count / STEPS:.0f}" for own in (one, many, median(times)))
            start, ratio = "bunched" if is_bunched else "spread", f"{median(times) / many:.0f}×"
            yield f"{count:,}", start, *costs, ratio, f"{mean(same):.2%}"


def herds(threads: int, _repeats: int) -> Iterator[Row]:
    yield "Sheep", "Dogs", "Obstacles", "Wholly penned", "Median steps", "Most"

    def drive(sheep: int, dogs: int, rocks: int, seed: int) -> swarm.Order:
        rng, field = np.random.default_rng(seed), np.array(swarm.Swarm(sheep).field)
        places, radii = rng.uniform(0.15, 0.7, (rocks, 2)), rng.uniform(0.03, 0.1, (rocks, 1))
        obstacles = [
            (x, y, radius) for x, y, radius in np.hstack([places * field, radii * field[1]])
        ]
        herd = swarm.Swarm(sheep, dogs=dogs, obstacles=obstacles, seed=seed, n_jobs=threads)
        return herd.run().order

    for case in ((100, 1, 0), (100, 1, 5), (1000, 1, 0), (1000, 3, 5)):
        ends = [drive(*case, seed) for seed in range(SEEDS)]
        steps, penned = [own.step for own in ends], sum(own.penned == 1 for own in ends)
        yield *case, f"{penned} of {SEEDS}", f"{median(steps):.0f}", max(steps)


def bargaining(_threads: int, _repeats: int) -> Iterator[Row]:
    """Weights and scores are uniform. Opposed parties' scores are 70% a shared one, negated."""
    yield "Parties", "Issues × options", "Tastes", "On the front", "Mean gap", "Worst", "To Nash"

    def talks(shape: tuple[int, int, int], conflict: float, seed: int) -> negotiate.Bargaining:
        rng, signs = np.random.default_rng(seed), (-1.0) ** np.arange(shape[0])[:, None, None]
        scores = (1 - conflict) * rng.random(shape) + conflict * signs * rng.random(shape[1:])
        sheets = scores * rng.random((*shape[:2], 1))
        points = [dict(enumerate(dict(enumerate(row)) for row in sheet)) for sheet in sheets]
        parties = {str(at): negotiate.Party(own) for at, own in enumerate(points)}
        return negotiate.bargain(parties, seed=seed)

    for shape in ((2, 3, 4), (2, 8, 6), (2, 20, 10), (3, 5, 5)):
        for tastes, conflict in (("independent", 0.0), ("opposed", 0.7)):
            every = [talks(shape, conflict, seed) for seed in range(10 * SEEDS)]
            # Talks that fail count as a gap of 100%.
            gaps = np.nan_to_num(np.array([own.pareto_distance for own in every], float), nan=1)
            nash = np.nan_to_num(np.array([own.nash_distance for own in every], float), nan=1)
            figures = (f"{own:.2%}" for own in (gaps.mean(), gaps.max(), nash.mean()))
            exact = f"{sum(gaps == 0)} of {len(gaps)}"
            yield shape[0], f"{shape[1]} × {shape[2]}", tastes, exact, *figures


def contracts(_threads: int, _repeats: int) -> Iterator[Row]:
    """Costs are distances between random points. An agent cannot do a fifth of the tasks."""
    chains = {"First bids": 0, "Swaps": 2, "Chains of 10": 10}
    yield "Tasks × agents", *chains, "Worst", "Optimum is SciPy's", "Seconds", "SciPy's"
    for tasks, agents in ((20, 20), (300, 300), (300, 30), (2000, 20)):
        gaps: dict[int, list[float]] = {chain: [] for chain in chains.values()}
        capacity, agreed, times = tasks // agents, 0, []
        for seed in range(SEEDS):
            rng = np.random.default_rng(seed)
            costs = np.linalg.norm(rng.random((tasks, 1, 2)) - rng.random((agents, 2)), axis=2)
            costs[rng.random(costs.shape) < 0.2] = np.inf
            slots, start = costs.repeat(capacity, axis=1), perf_counter()
            best, rival = slots[linear_sum_assignment(slots)].sum(), perf_counter() - start
            for chain, found in gaps.items():
                start = perf_counter()
                sharing = negotiate.allocate(costs, capacity, chain=chain)
                seconds = perf_counter() - start
                found += [] if sharing.gap is None else [sharing.gap]
            agreed += bool(sharing.optimum and np.isclose(sharing.optimum.total, best, rtol=1e-9))
            times.append((seconds, rival))
        # There is no gap where the net leaves a task undone.
        cells = [f"{mean(own):.2%} ({len(own)})" if own else "-" for own in gaps.values()]
        medians = (f"{own:.4f}" for own in np.median(times, axis=0))
        yield (
            f"{tasks} × {agents}",
            *cells,
            f"{max(gaps[10]):.2%}",
            f"{agreed} of {SEEDS}",
            *medians,
        )


def main(names: list[str], threads: int, repeats: int) -> None:
    parts = {"flocks": flocks, "herds": herds, "bargaining": bargaining, "contracts": contracts}
    for name in names or parts:
        rows = parts[name](threads, repeats)
        print_table([str(own) for own in next(rows)], rows)
        print()
