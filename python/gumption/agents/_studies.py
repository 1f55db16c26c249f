"""Prediction with linear features, and outcome devaluation."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from gumption import _native
from gumption._estimator import seed_of, to_json
from gumption.agents._adapter import source


@dataclass(frozen=True)
class Prediction:
    """The errors are root mean squares: against the exact values, and against their own backups."""

    method: str
    diverged: bool
    steps: int
    value_error: float
    bellman_error: float
    values: list[float] = field(repr=False)
    weights: list[float] = field(repr=False)
    curve: list[dict[str, float]] = field(repr=False)


def predict(
    env: Any,
    method: Literal["td", "gtd2", "tdc"] = "tdc",
    *,
    features: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    target: ArrayLike | None = None,
    behaviour: ArrayLike | None = None,
    steps: int = 1_000_000,
    discount: float | None = None,
    lambda_: float = 0.0,
    rates: tuple[float, float] = (0.005, 0.05),
    time_limit: float | None = None,
    random_state: int | None = 0,
) -> Prediction:
    """Learns the value of the `target` policy while following `behaviour`.

    `env` is `"baird"`, or has known transitions. The features and the policies have a row for each
    state; by default each state is its own feature, and both policies act at random.
    """
    given = {"weights": weights, "target": target, "behaviour": behaviour}
    changes: dict[str, Any] = {
        name: np.ravel(own).tolist() for name, own in given.items() if own is not None
    }
    if features is not None:
        changes["features"] = np.asarray(features, dtype=np.float64).tolist()
    changes |= {"discount": discount, "lambda": lambda_, "rates": rates}
    place = None if isinstance(env, str) and env == "baird" else source(env, model=True)
    budget = time_limit, 1, seed_of(random_state)
    found = _native.agent_predict(place, (method, steps), to_json(changes), budget)
    return Prediction(**json.loads(found))


def devalue(trials: int, *, rats: int = 50, random_state: int | None = 0) -> dict[str, Any]:
    """Trains deciders to press a lever for food, devalues it, and says how many still press."""
    return dict(json.loads(_native.agent_devalue(trials, rats, seed_of(random_state))))
