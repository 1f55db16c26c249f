"""Policies, and their episodes."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption import _native
from gumption._estimator import seed_of
from gumption._progress import Progress
from gumption.agents._adapter import source
from gumption.agents._environment import Environment
from gumption.agents._spaces import Codec


@dataclass(frozen=True)
class Replay:
    """The mean `reward`, each episode's, and the `trace` of the first with its `page`."""

    reward: float
    rewards: list[float] = field(repr=False)
    trace: list[dict[str, Any]] = field(repr=False)
    page: _native.Page = field(repr=False)


class Policy:
    """What training found. It takes and gives what its environment gives and takes."""

    def __init__(self, own: _native.AgentPolicy) -> None:
        self._own, layout = own, own.layout
        self._codec = None if layout is None else Codec(json.loads(layout))
        self.method: str = own.method

    def __repr__(self) -> str:
        return f"<Policy for {json.loads(self._own.spec)['name']}, by {self.method}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self._own.to_bytes(),)

    def _numbers(self, observation: Any) -> Any:
        return self._codec.flatten(observation) if self._codec else np.ravel(observation).tolist()

    def reset(self) -> None:
        """Begins an episode. Only recurrent, plastic and imitating networks need to be told."""
        self._own.forget()

    def act(self, observation: Any, reward: float | None = None) -> Any:
        """The action. A plastic network learns from the `reward` for its last one."""
        decision = self._own.act(self._numbers(observation), reward)
        return self._codec.action(decision) if self._codec else decision

    def scores(self, observation: Any) -> NDArray[np.float64]:
        """Each action's value, preference or trail. An evolved network has none."""
        return np.array(self._own.scores(self._numbers(observation)))

    def environment(self) -> Environment:
        """The built-in environment that it was trained in."""
        return Environment(self._own.environment())

    def run(
        self,
        env: Any = None,
        *,
        episodes: int = 100,
        time_limit: float | None = None,
        random_state: int | None = 0,
    ) -> Replay:
        """Plays in its own environment, or in any other with the same spaces."""
        levels = self._codec.layout["levels"] if self._codec else None
        place = self._own.environment() if env is None else source(env, levels)
        with Progress("replaying", None, time_limit) as progress:
            budget = time_limit, 1, seed_of(random_state)
            document, page = self._own.replay(place, episodes, budget, progress.show)
        found = json.loads(document)
        return Replay(found["score"]["mean"], found["rewards"], found["trace"], page)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `load` and `gumption agent run` read."""
        self._own.save(path)


def _from_bytes(content: bytes) -> Policy:
    return Policy(_native.AgentPolicy.from_bytes(content))


def load(path: str | os.PathLike[str]) -> Policy:
    """Reads a saved policy."""
    os.stat(path)  # For Python's own FileNotFoundError.
    return Policy(_native.AgentPolicy.load(path))
