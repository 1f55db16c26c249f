"""Reinforcement learning against the same methods in Python on Gymnasium."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median
from time import process_time
from typing import Any

import gymnasium as gym  # type: ignore[import-not-found, unused-ignore]
import numpy as np
from agents_rivals import deep_q, q_learning, tiled_sarsa
from common import print_table

from gumption import agents

SEEDS = range(10)
# The rival, our method, the environment, and the steps that are timed of the rival and of ours.
RACES: list[tuple[Callable[[Any, int], object], str, str, int, int]] = [
    (q_learning, "q-learning", "Taxi-v4", 50_000, 3_000_000),
    (q_learning, "q-learning", "CliffWalking-v1", 50_000, 3_000_000),
    (partial(tiled_sarsa, tilings=16, tiles=8), "sarsa", "MountainCar-v0", 30_000, 1_000_000),
    (partial(tiled_sarsa, tilings=16, tiles=8), "sarsa", "CartPole-v1", 30_000, 1_000_000),
    (partial(tiled_sarsa, tilings=32, tiles=12), "sarsa", "Acrobot-v1", 15_000, 500_000),
    (deep_q, "dqn", "CartPole-v1", 10_000, 20_000),
]

Row = Sequence[object]


def rate(work: Callable[[], object], steps: int, repeats: int) -> float:
    def once() -> float:
        start = process_time()
        work()
        return steps / (process_time() - start)

    return median(once() for _ in range(repeats))


def speed(repeats: int) -> Iterator[Row]:
    """Whole calls of ours, on one core. Theirs steps the bare environment, with no wrappers."""
    yield "Training, steps a second", "Method", "Python", "gumption", "Ratio"
    for rival, method, name, few, many in RACES:
        theirs = rate(partial(rival, gym.make(name), few), few, repeats)
        train = partial(agents.train, name, method, checks=1, episodes=1, keep_going=True)
        ours = rate(partial(train, steps=many), many, repeats)
        yield name, method, f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:.1f}"


def played(policy: agents.Policy, env: Any, seed: int) -> float:
    """The mean of 100 episodes, in Gymnasium's own loop."""
    total = 0.0
    for episode in range(100):
        (seen, _), is_over = env.reset(seed=100 * seed + episode), False
        while not is_over:
            seen, reward, terminated, truncated, _ = env.step(policy.act(seen))
            total, is_over = total + reward, terminated or truncated
    return total / 100


def solving(_: int) -> Iterator[Row]:
    yield "Played in Gymnasium", "Target", "Seeds that reach it", "Mean", "Worst", "Seconds"
    for name in ("CartPole-v1", "Acrobot-v1", "MountainCar-v0"):
        env, rewards, seconds = gym.make(name), [], []
        for seed in SEEDS:
            start = process_time()
            policy = agents.train(name, random_state=seed).policy
            seconds.append(process_time() - start)
            rewards.append(played(policy, env, seed))
        target = env.spec.reward_threshold
        solved = f"{sum(own >= target for own in rewards)} of {len(SEEDS)}"
        figures = f"{np.mean(rewards):.1f}", f"{min(rewards):.1f}", f"{median(seconds):.2f}"
        yield name, target, solved, *figures


def taxi(_: int) -> Iterator[Row]:
    """Against value iteration in NumPy, on Gymnasium's own table."""
    env = gym.make("Taxi-v4").unwrapped
    table = np.array([[own[0] for own in row.values()] for row in env.P.values()])
    after, reward, ends = table[..., 1].astype(int), table[..., 2], table[..., 3]
    best = np.zeros(after.shape)
    for _sweep in range(100):
        best = reward + 0.99 * (1 - ends) * best.max(axis=1)[after]
    aboard = [env.encode(at // 20, at // 4 % 5, 4, at % 4) for at in range(100)]
    states = [*np.flatnonzero(env.initial_state_distrib), *aboard]
    yield "Taxi, Q-learning", "States with an optimal action, worst seed", "Largest error of value"
    right, error = [], 0.0
    for seed in SEEDS:
        policy = agents.train("taxi", "q-learning", random_state=seed).policy
        right.append(sum(best[own, policy.act(own)] >= best[own].max() - 1e-9 for own in states))
        error = max(error, *(abs(policy.scores(own).max() - best[own].max()) for own in states))
    yield f"{len(SEEDS)} seeds", f"{min(right)} of {len(states)}", f"{error:.1e}"


def baird(_: int) -> Iterator[Row]:
    yield "Baird's counterexample", "Diverged", "Steps", "Worst value error", "Worst Bellman error"
    for method in ("td", "gtd2", "tdc"):
        runs = [agents.predict("baird", method, steps=40_000_000, random_state=s) for s in SEEDS]
        errors = max(own.value_error for own in runs), max(own.bellman_error for own in runs)
        diverged = f"{sum(own.diverged for own in runs)} of {len(runs)}"
        steps = f"{median(own.steps for own in runs):,.0f}"
        yield method, diverged, steps, *(f"{own:.2g}" for own in errors)


def main(names: Sequence[str], threads: int, repeats: int) -> None:
    """`names` are among speed, solving, taxi and baird. Each trains on one thread."""
    for part in (speed, solving, taxi, baird):
        if not names or part.__name__ in names:
            rows = part(repeats)
            print_table(list(map(str, next(rows))), rows)
            print()
