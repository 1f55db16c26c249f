"""The built-in environments, with Gymnasium's `reset` and `step`."""

from __future__ import annotations

import importlib
import json
import os
import random
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gumption import _data, _native


class Environment:
    """An observation is an int if the states can be counted, and otherwise an array."""

    def __init__(self, own: _native.AgentEnvironment) -> None:
        self._own, spec = own, json.loads(own.spec)
        self._extents = [extent for _, extent in spec["axes"]]
        self._seeds, self._is_running = random.Random(), False
        self.name: str = spec["name"]
        self.axes: list[str] = [name for name, _ in spec["axes"]]
        self.actions: list[str] = spec["actions"]
        self.horizon: int = spec["horizon"]
        self.target: float | None = spec["target"]

    def __repr__(self) -> str:
        return f"<Environment {self.name}>"

    def _observation(self, seen: list[float]) -> Any:
        return int(seen[0]) if "levels" in self._extents[0] else np.array(seen, dtype=np.float32)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begins an episode, from `options["state"]` if that is given."""
        if unknown := set(options or ()) - {"state"}:
            raise ValueError(f"there is no option {unknown.pop()!r}")
        if seed is not None:
            self._seeds.seed(int(seed))
        seen = self._own.reset(self._seeds.getrandbits(64))
        if options:
            seen = self._own.place(np.ravel(options["state"]).tolist())
        self._is_running = True
        return self._observation(seen), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Takes an action by its number, or sets the continuous controls from a sequence."""
        if not self._is_running:
            raise RuntimeError("call reset before step, and after an episode ends")
        if np.ndim(action):
            seen, reward, terminated, truncated = self._own.steer(np.ravel(action).tolist())
        elif action < 0:
            raise ValueError(f"the action is {action}, and must be at least 0")
        else:
            seen, reward, terminated, truncated = self._own.step(action)
        self._is_running = not (terminated or truncated)
        return self._observation(seen), reward, terminated, truncated, {}

    def close(self) -> None:
        """Does nothing."""

    @cached_property
    def states(self) -> list[str]:
        """The names of the states, if they can be counted."""
        return self._own.states

    def outcomes(self, state: int, action: int) -> list[tuple[float, int, float, bool]]:
        """As Gymnasium's `P[state][action]`: chance, next state, reward and terminated."""
        return self._own.outcomes(state, action)

    @cached_property
    def action_space(self) -> Any:
        """This needs Gymnasium."""
        return importlib.import_module("gymnasium.spaces").Discrete(len(self.actions))

    @cached_property
    def observation_space(self) -> Any:
        """This needs Gymnasium."""
        spaces = importlib.import_module("gymnasium.spaces")
        if "levels" in self._extents[0]:
            return spaces.Discrete(self._extents[0]["levels"])
        limits = np.array([own["range"] for own in self._extents]).T
        return spaces.Box(*np.where(abs(limits) > 1e30, limits * np.inf, limits).astype(np.float32))

    def to_gymnasium(self) -> Any:
        """The same as a `gymnasium.Env`, for wrappers and for other libraries."""
        base, ours = importlib.import_module("gymnasium").Env, self

        def reset(env: Any, *, seed: int | None = None, options: Any = None) -> Any:
            base.reset(env, seed=seed)
            return ours.reset(seed=seed, options=options)

        spaces = {"action_space": self.action_space, "observation_space": self.observation_space}
        return type(self.name, (base,), {"reset": reset, "step": self.step, **spaces})()


def _starts(start: object) -> list[str]:
    if start is None:
        return []
    return [_label(own) for own in (start if isinstance(start, list | set | range) else [start])]


def make(
    name: str | os.PathLike[str],
    *,
    slip: float | None = None,
    start: object = None,
    horizon: int | None = None,
) -> Environment:
    """A built-in environment, or one from a file with a map or a table of transitions.

    The names are cliff-walk, taxi, cart-pole, mountain-car, acrobot, lane and inventory.
    """
    own, notes = _native.AgentEnvironment.read(name, slip, _starts(start), horizon)
    _data.warn(notes)
    return Environment(own)


def from_map(
    rows: str | Sequence[str], *, slip: float = 0.0, horizon: int | None = None
) -> Environment:
    """A grid world of S start, G goal, . floor, # wall, H hole and C cliff."""
    text = rows if isinstance(rows, str) else "\n".join(rows)
    return Environment(_native.AgentEnvironment.grid(text, slip, horizon))


def from_table(table: Any, *, start: object = None, horizon: int | None = None) -> Environment:
    """From a frame, or from rows of state, action, next, probability and reward."""
    if hasattr(table, "columns"):
        columns = {str(name): list(table[name]) for name in table.columns}
    else:
        rows, names = list(table), ["state", "action", "next", "probability", "reward"]
        if any(len(row) != len(names) for row in rows):
            raise ValueError(f"each row needs {', '.join(names)}")
        columns = {name: [row[at] for row in rows] for at, name in enumerate(names)}
    frame = _native.Frame()
    for name, cells in columns.items():
        labels: dict[str, int] = {}
        codes = [
            -1 if _data.is_missing(own) else labels.setdefault(_label(own), len(labels))
            for own in cells
        ]
        frame.add(name, None, np.array(codes, dtype=np.float64), list(labels))
    return Environment(_native.AgentEnvironment.table(frame, _starts(start), horizon))


def _label(cell: object) -> str:
    """States 1 and 1.0 are the same."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
