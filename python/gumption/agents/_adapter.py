"""Any environment with Gymnasium's interface, as the engine calls it."""

from __future__ import annotations

import json
import os
from typing import Any

import numpy as np

from gumption import _native
from gumption.agents._environment import Environment, make
from gumption.agents._spaces import Codec, axes, describe

# For an environment that has no limit of its own.
HORIZON = 1000

Stepped = tuple[list[Any], float, bool, bool]


class Adapter:
    def __init__(self, env: Any, levels: int | None, horizon: int | None, *, model: bool) -> None:
        if hasattr(env, "single_action_space") or not hasattr(env, "action_space"):
            raise TypeError("give one Gymnasium environment, or the name of a built-in one")
        if levels is not None and levels < 2:
            raise ValueError("levels must be at least 2")
        seen, done = describe(env.observation_space), describe(env.action_space)
        self.env, self.codec = env, Codec({"observation": seen, "action": done, "levels": levels})
        self.layout, self.flatten = json.dumps(self.codec.layout), self.codec.flatten
        self.first = done["starts"][0] if done["kind"] == "one" else None
        known = getattr(env, "spec", None)
        own_horizon = getattr(known, "max_episode_steps", None) or HORIZON
        self.horizon, self.age = own_horizon if horizon is None else horizon, 0
        target = getattr(known, "reward_threshold", None)
        names = [" ".join(f"{own:.4g}" for own in choice) for choice in self.codec.choices]
        spec = {
            "name": getattr(known, "id", type(getattr(env, "unwrapped", env)).__name__),
            "axes": list(axes(seen, "observation")),
            "actions": names,
            "controls": self.codec.controls,
            "horizon": self.horizon,
            "discount": 0.99,
            "target": float(target) if target is not None and self.horizon == own_horizon else None,
        }
        self.spec = json.dumps(spec)
        self.transitions = self._transitions(seen, names) if model else None

    def _transitions(self, seen: dict[str, Any], actions: list[str]) -> str | None:
        """Those that Gymnasium's toy environments declare as `P`."""
        table = getattr(getattr(self.env, "unwrapped", self.env), "P", None)
        if table is None or seen["kind"] != "one" or (seen["starts"][0], self.first) != (0, 0):
            return None
        rows = [
            (
                state,
                action,
                {"chance": float(p), "next": int(to), "reward": float(r), "ends": bool(ends)},
            )
            for state in range(seen["counts"][0])
            for action in range(len(actions))
            for p, to, r, ends in table[state][action]
        ]
        chances = getattr(getattr(self.env, "unwrapped", self.env), "initial_state_distrib", [0])
        starts = np.flatnonzero(chances).tolist()
        if len({chances[own] for own in starts}) != 1:
            starts = [int(self.env.reset(seed=seed)[0]) for seed in range(1000)]
        states = [str(own) for own in range(seen["counts"][0])]
        return json.dumps({"states": states, "actions": actions, "rows": rows, "starts": starts})

    def reset(self, seed: int) -> list[Any]:
        self.age = 0
        return self.flatten(self.env.reset(seed=seed)[0])

    def step(self, decision: Any) -> Stepped:
        action = self.codec.action(decision) if self.first is None else self.first + decision
        seen, reward, terminated, truncated, _ = self.env.step(action)
        self.age += 1
        is_cut = bool(truncated) or self.age >= self.horizon
        return self.flatten(seen), float(reward), bool(terminated), is_cut

    steer = step


def source(
    env: Any, levels: int | None = None, horizon: int | None = None, *, model: bool = False
) -> _native.AgentEnvironment | Adapter:
    """What the engine needs for a name, a path, one of our environments or one of Gymnasium's."""
    if isinstance(env, str | os.PathLike):
        env, horizon = make(env, horizon=horizon), None
    if not isinstance(env, Environment):
        return Adapter(env, levels, horizon, model=model)
    if levels is not None or horizon is not None:
        raise ValueError("a built-in environment has its own actions, and its horizon from make")
    return env._own
