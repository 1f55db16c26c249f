"""Flocks, and herds that dogs drive to a pen.

>>> from gumption import swarm
>>> herd = swarm.Swarm(100, dogs=2, obstacles=[(90, 60, 8)])
>>> herd.run().order.penned
1.0
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption import _native
from gumption._estimator import threads_of

__all__ = ["Order", "Outing", "Swarm"]

Circle: TypeAlias = tuple[float, float, float]


@dataclass(frozen=True)
class Order:
    """How orderly a crowd is at one step. docs/swarm.md defines each measure."""

    step: int
    polarisation: float
    alignment: float
    milling: float
    spacing: float
    spread: float
    penned: float | None = None


class Outing:
    """A run. `status` is `"solved"`, or `"stopped"` if it was cut short or a sheep is loose."""

    def __init__(self, own: _native.SwarmOuting) -> None:
        document = json.loads(own.document())
        self._own = own
        self.status: str = document["status"]
        self.history = [Order(**order) for order in document["history"]]
        self.order = self.history[-1]

    def page(self) -> _native.Page:
        """The animation and the measures. A notebook draws it, and `save` writes it."""
        return self._own.page()


def _pairs(name: str, values: ArrayLike | None) -> NDArray[np.float32] | None:
    if values is None:
        return None
    pairs = np.array(values, np.float32, order="C")
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"{name} must have a row of two numbers for each agent")
    return pairs


def _circle(circle: Circle) -> dict[str, object]:
    x, y, radius = circle
    return {"centre": [x, y], "radius": radius}


class Swarm:
    """Birds, or with `dogs` sheep. `agents` is their number, or an array of where they begin.

    Lengths are in bodies. A pen or an obstacle is `(x, y, radius)`.
    """

    def __init__(
        self,
        agents: int | ArrayLike = 300,
        *,
        velocities: ArrayLike | None = None,
        dogs: int = 0,
        field: tuple[float, float] | None = None,
        pen: Circle | None = None,
        obstacles: Iterable[Circle] = (),
        neighbours: int = 7,
        sight: float = 12,
        cohesion: float = 1,
        alignment: float = 1,
        separation: float = 1,
        noise: float = 1,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        settings: dict[str, object] = {
            "dogs": dogs,
            "field": field,
            "pen": None if pen is None else _circle(pen),
            "obstacles": [_circle(own) for own in obstacles],
            "neighbours": neighbours,
            "sight": sight,
            "cohesion": cohesion,
            "alignment": alignment,
            "separation": separation,
            "noise": noise,
        }
        positions = _pairs("agents", agents) if np.ndim(agents) else None
        if positions is None:
            settings["agents"] = agents
            if velocities is not None:
                raise ValueError("with velocities, give the agents as an array of positions")
        recipe = json.dumps(settings, default=lambda own: own.tolist(), allow_nan=False)
        moving = _pairs("velocities", velocities)
        self._own = _native.Swarm(recipe, positions, moving, seed, threads_of(n_jobs))
        self.field, self.pen = self._own.layout()

    def step(self, steps: int = 1) -> None:
        """Moves everyone, and records nothing."""
        self._own.step(steps)

    def run(self, steps: int | None = None, *, time_limit: float | None = None) -> Outing:
        """Moves a flock for 600 steps, or a herd until it is penned, and keeps a record."""
        return Outing(self._own.run(steps, time_limit))

    def order(self) -> Order:
        """The measures as things stand."""
        return Order(**json.loads(self._own.order()))

    @property
    def positions(self) -> NDArray[np.float32]:
        """A copy, with a row for each agent in the order in which they began."""
        return self._own.rows(False)[:, :2]

    @property
    def velocities(self) -> NDArray[np.float32]:
        """The same, in bodies a step."""
        return self._own.rows(False)[:, 2:4]

    @property
    def penned(self) -> NDArray[np.bool_]:
        """Whether each sheep is in the pen."""
        return self._own.rows(False)[:, 4].astype(np.bool_)

    @property
    def dogs(self) -> NDArray[np.float32]:
        """Their positions."""
        return self._own.rows(True)[:, :2]
