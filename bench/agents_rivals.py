"""Three methods as a careful Python programmer would write them, for `agents.py` to time.

Each steps the environment without its wrappers, and returns the reward of each episode.
"""

import random
from collections import deque
from itertools import pairwise
from typing import Any

import numpy as np

DISCOUNT = 0.99


class Bare:
    def __init__(self, env: Any) -> None:
        self.step, self.reset = env.unwrapped.step, env.unwrapped.reset
        self.horizon, self.actions = env.spec.max_episode_steps or 500, int(env.action_space.n)
        self.reset(seed=0)


def limits(env: Any) -> tuple[Any, Any]:
    """The least value and the width of each number. Cart-pole's speeds have no limits."""
    low, high = env.observation_space.low, env.observation_space.high
    low, high = np.where(np.isinf(low), -3, low), np.where(np.isinf(high), 3, high)
    return low, high - low


def q_learning(env: Any, steps: int) -> list[float]:
    """Lists are quicker than NumPy for rows this short."""
    bare, chance, rewards, taken = Bare(env), random.Random(0).random, [], 0
    step, actions = bare.step, bare.actions
    q = [[0.0] * actions for _ in range(env.observation_space.n)]
    while taken < steps:
        row, total, left = q[bare.reset()[0]], 0.0, (1 - taken / steps) ** 2
        for _ in range(min(bare.horizon, steps - taken)):
            action = int(chance() * actions) if chance() < left else row.index(max(row))
            state, reward, terminated, _, _ = step(action)
            after = q[state]
            target = reward if terminated else reward + DISCOUNT * max(after)
            row[action] += 0.5 * left * (target - row[action])
            row, total, taken = after, total + reward, taken + 1
            if terminated:
                break
        rewards.append(total)
    return rewards


def tiled_sarsa(env: Any, steps: int, tilings: int, tiles: int) -> list[float]:
    """SARSA(0.9) with replacing traces, kept as a ring of the last steps' cells."""
    bare, chance, rewards, taken = Bare(env), random.Random(0).random, [], 0
    (low, width), size, length = limits(env), 1 << 17, 40
    shifts = np.arange(tilings)[:, None] * (2 * np.arange(len(low)) + 1) % tilings / tilings
    scale, rng = tiles / width, np.random.default_rng(0)
    shifts = shifts - low * scale
    strides, bases = rng.integers(size, size=len(low)) | 1, rng.integers(size, size=tilings)
    weights, ones = np.zeros((size, bare.actions)), np.ones(tilings)
    flat = weights.reshape(-1)
    # For each place of the ring's head, the trace of each entry.
    ages = (np.arange(length)[:, None] - np.arange(length)) % length
    fading = np.repeat((0.9 * DISCOUNT) ** ages, tilings, axis=1)

    def choose(seen: Any, exploration: float) -> tuple[Any, int, float]:
        cells = ((seen * scale + shifts).astype(np.int64).dot(strides) + bases) & (size - 1)
        q = ones.dot(weights.take(cells, axis=0)).tolist()
        action = int(chance() * len(q)) if chance() < exploration else q.index(max(q))
        return cells * len(q) + action, action, q[action]

    ring = np.zeros((length, tilings), dtype=np.int64)
    while taken < steps:
        left, total = (1 - taken / steps) ** 2, 0.0
        places, action, value = choose(bare.reset()[0], 0.05 * left)
        for age in range(min(bare.horizon, steps - taken)):
            seen, reward, terminated, _, _ = bare.step(action)
            ring[age % length] = places
            places, action, ahead = choose(seen, 0.05 * left)
            error = reward - value + (0 if terminated else DISCOUNT * ahead)
            used = min(age + 1, length) * tilings
            # A cell that is listed twice takes one of its updates, as a replacing trace should.
            flat[ring.ravel()[:used]] += 0.3 * left / tilings * error * fading[age % length, :used]
            value, total, taken = ahead, total + reward, taken + 1
            if terminated:
                break
        rewards.append(total)
    return rewards


def deep_q(env: Any, steps: int) -> list[float]:
    """Two layers of 64; after each 256 steps, 32 steps of Adam on double five-step targets."""
    bare, rng, rewards = Bare(env), np.random.default_rng(0), []
    low, width = limits(env)
    sizes = [len(low), 64, 64, bare.actions]
    shapes = [(a + 1, b) for a, b in pairwise(sizes)]
    ends = np.cumsum([0] + [a * b for a, b in shapes])
    weights, gradient, first, second = np.zeros((4, ends[-1]), dtype=np.float32)

    def layers_of(flat: Any) -> list[tuple[Any, Any]]:
        blocks = [flat[ends[at] : ends[at + 1]].reshape(own) for at, own in enumerate(shapes)]
        return [(own[:-1], own[-1]) for own in blocks]

    def forward(layers: list[tuple[Any, Any]], x: Any) -> list[Any]:
        a = np.maximum(x.dot(layers[0][0]) + layers[0][1], 0)
        b = np.maximum(a.dot(layers[1][0]) + layers[1][1], 0)
        return [x, a, b, b.dot(layers[2][0]) + layers[2][1]]

    network, slopes = layers_of(weights), layers_of(gradient)
    for matrix, _ in network:
        matrix[:] = rng.uniform(-1, 1, matrix.shape) / len(matrix) ** 0.5
    judge, rows = layers_of(weights.copy()), np.arange(64)
    before, after = np.zeros((2, steps, len(low)), dtype=np.float32)
    actions, (sums, onward) = np.zeros(steps, dtype=np.int64), np.zeros((2, steps), np.float32)
    scale, shift = (2 / width).astype(np.float32), (2 * low / width + 1).astype(np.float32)
    x, age, total, chance = bare.reset()[0] * scale - shift, 0, 0.0, random.Random(0).random
    recent: deque[int] = deque(maxlen=5)
    for taken in range(steps):
        is_random = chance() < max((1 - taken / steps) ** 20, 0.02)
        action = int(chance() * bare.actions if is_random else forward(network, x)[3].argmax())
        seen, reward, terminated, _, _ = bare.step(action)
        before[taken], actions[taken], onward[taken] = x, action, 1
        x, age, total = seen * scale - shift, age + 1, total + reward
        recent.append(taken)
        span = slice(recent[0], taken + 1)
        sums[span] += onward[span] * (reward / 20)
        onward[span] *= 0 if terminated else DISCOUNT
        after[span] = x
        if terminated or age == bare.horizon:
            rewards.append(total)
            recent.clear()
            x, age, total = bare.reset()[0] * scale - shift, 0, 0.0
        if taken % 256 < 255:
            continue
        sample = rng.integers(taken + 1, size=2048)
        picks = forward(network, after[sample])[3].argmax(axis=1)
        ahead = forward(judge, after[sample])[3][np.arange(2048), picks]
        targets, judge = sums[sample] + onward[sample] * ahead, layers_of(weights.copy())
        for batch, wanted in zip(sample.reshape(32, 64), targets.reshape(32, 64), strict=True):
            values, chosen = forward(network, before[batch]), actions[batch]
            slope = np.zeros_like(values[3])
            slope[rows, chosen] = values[3][rows, chosen] - wanted
            for at in (2, 1, 0):
                np.dot(values[at].T, slope, out=slopes[at][0])
                slope.sum(axis=0, out=slopes[at][1])
                if at:
                    slope = slope.dot(network[at][0].T) * (values[at] > 0)
            first += 0.1 * (gradient - first)
            second += 0.001 * (gradient * gradient - second)
            weights -= 1e-3 * first / (np.sqrt(second) + 1e-6)
    return rewards
