"""Asking and telling."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gumption import _native
from gumption._data import Floats
from gumption._estimator import to_json
from gumption.optimize._space import Parts, Space

ENDLESS = 2**63
Path: TypeAlias = str | PathLike[str]


@dataclass(frozen=True)
class Score:
    """An objective's value, with constraints that should each be at most zero, or a behaviour."""

    value: ArrayLike
    constraints: ArrayLike | None = None
    behaviour: ArrayLike | None = None


Outcome: TypeAlias = ArrayLike | Score | None


class Trial(NamedTuple):
    """Parameters that await their score."""

    number: int
    parameters: Any


@dataclass(frozen=True)
class Found:
    """A scored trial. With several objectives its `value` is a tuple."""

    number: int
    parameters: Any
    value: Any
    violation: float
    behaviour: tuple[float, ...]


class Result:
    """Where a study stands. `status` is `"solved"` if a trial was feasible, or else `"stopped"`."""

    def __init__(self, own: _native.StudySummary, space: Space) -> None:
        document, points = json.loads(own.document()), iter(own.points())

        def found(entry: dict[str, Any]) -> Found:
            values, behaviour = entry["objectives"], tuple(entry.get("behaviour", ()))
            value = values[0] if len(values) == 1 else tuple(values)
            parameters = space.value(np.array(next(points)))
            return Found(entry["trial"], parameters, value, entry["violation"], behaviour)

        self._own = own
        self.status: str = document["status"]
        self.method: str = document["method"]
        self.reason: str | None = document["reason"]
        self.trials: int = document["trials"]
        self.failures: int = document["failures"]
        self.curve: list[tuple[int, float]] = [tuple(own) for own in document["curve"]]
        self.best = found(document["best"]) if document["best"] else None
        self.front = [found(own) for own in document["front"]]
        self.archive = [found(own) for own in document["archive"]]

    def _feasible(self) -> Found:
        if self.best is None or self.best.violation > 0:
            raise ValueError("no trial was feasible\nhelp: `best` is the one that came nearest")
        return self.best

    @property
    def parameters(self) -> Any:
        """Those of the best feasible trial, by the first objective."""
        return self._feasible().parameters

    @property
    def value(self) -> Any:
        """That trial's value."""
        return self._feasible().value

    def page(self) -> _native.Page:
        """The course of the search, and any front or archive."""
        return _native.rank_studies([self._own])[1]

    def __repr__(self) -> str:
        return f"<{self.status} by {self.method} in {self.trials} trials: {self.best}>"


class Settings(TypedDict, total=False):
    """The options of a study. docs/optimize.md describes each."""

    method: str
    objectives: int | Mapping[str, str]
    behaviours: Mapping[str, tuple[float, float, int]]
    population: int | None
    start: Any
    step: float
    seed: int
    checkpoint: Path | None


def _objectives(given: int | Mapping[str, str], maximize: bool) -> list[dict[str, object]]:
    if not isinstance(given, Mapping):
        names = ["objective"] if given == 1 else [f"objective {at + 1}" for at in range(given)]
        return [{"name": name, "is_maximised": maximize} for name in names]
    if wrong := [own for own in given.values() if own not in ("min", "max")]:
        raise ValueError(f'an objective is "min" or "max", not {wrong[0]!r}')
    return [{"name": name, "is_maximised": way == "max"} for name, way in given.items()]


def _rows(what: str, given: ArrayLike | None, count: int) -> Floats | None:
    if given is None:
        return None
    numbers = np.ascontiguousarray(given, np.float64)
    if count > 1 and len(numbers) != count:
        raise ValueError(f"there are {count} trials, and {len(numbers)} rows of {what}")
    return numbers.reshape(count, -1)


class Study:
    """An optimiser that is asked for trials, and told their scores in any order.

    `budget` is about how many trials there will be. It guides the choice of method.
    """

    def __init__(
        self,
        space: Parts,
        *,
        budget: int | None = None,
        maximize: bool = False,
        **settings: Unpack[Settings],
    ) -> None:
        if unknown := settings.keys() - Settings.__annotations__.keys():
            raise TypeError(f"there is no option `{min(unknown)}`")
        self._space = Space(space)
        behaviours, start = settings.pop("behaviours", {}), settings.pop("start", None)
        objectives = _objectives(settings.pop("objectives", 1), maximize)
        checkpoint = settings.pop("checkpoint", None)
        axes = [
            dict(zip(("low", "high", "cells"), own, strict=True)) for own in behaviours.values()
        ]
        point = None if start is None else self._space.point(start)
        plan = {
            "parameters": self._space.described(),
            "objectives": objectives,
            "behaviours": list(behaviours),
            "settings": {**settings, "budget": budget, "axes": axes, "start": point},
        }
        self._own = _native.Study.begin(to_json(plan), checkpoint)

    def ask(self) -> Trial | None:
        """The next trial; or None if it depends on trials that are out, or all has been tried."""
        return next(iter(self._ask(ENDLESS, 1)), None)

    def ask_all(self) -> list[Trial]:
        """Every trial that can be out at once."""
        return self._ask(ENDLESS, ENDLESS)

    def _ask(self, limit: int, most: int) -> list[Trial]:
        numbers, points = self._own.ask(limit, most)
        return list(map(Trial, numbers, map(self._space.value, points)))

    def tell(self, trial: Trial | int, outcome: Outcome) -> None:
        """Gives a trial's value, values or `Score`. None, NaN or an infinity is a failure."""
        self._tell([trial.number if isinstance(trial, Trial) else trial], outcome)

    def _tell(self, numbers: list[int], outcome: Outcome) -> None:
        count = len(numbers)
        if not isinstance(outcome, Score):
            return self._own.tell(numbers, _rows("values", outcome, count), None, None)
        return self._own.tell(
            numbers,
            _rows("values", outcome.value, count),
            _rows("constraints", outcome.constraints, count),
            _rows("behaviours", outcome.behaviour, count),
        )

    def save(self, path: Path) -> None:
        """Writes a checkpoint, from which `Study(space, checkpoint=path)` goes on."""
        self._own.save(path)

    def result(self) -> Result:
        """What has been found so far."""
        return Result(self._own.summary(), self._space)


def hypervolume(losses: ArrayLike, reference: Sequence[float]) -> float:
    """The volume that some points beat, up to `reference`, where lower is better."""
    points = np.ascontiguousarray(losses, np.float64)
    if points.size == 0:
        return 0.0
    if points.ndim != 2 or points.shape[1] != len(reference):
        raise ValueError(f"losses must have a row of {len(reference)} numbers for each point")
    return _native.hypervolume(points, list(reference))
