"""The travelling salesman's problem."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption import _data, _native
from gumption._estimator import threads_of
from gumption._progress import Progress


@dataclass(frozen=True)
class Tour:
    """A closed tour. `order` counts the cities from 0, and `status` is `"optimal"` if proved."""

    order: list[int] = field(repr=False)
    length: float
    status: str
    method: str
    trials: int
    seconds: float
    names: list[str] | None = field(repr=False)
    notes: list[str] = field(repr=False)
    others: list[Tour] = field(repr=False)
    _page: _native.Page = field(repr=False, compare=False)

    def page(self) -> _native.Page:
        """A drawing of the best tour, and the course of each method."""
        return self._page


def _atlas(cities: Any, distances: ArrayLike | None, columns: list[str]) -> _native.TourAtlas:
    if (cities is None) == (distances is None):
        raise ValueError("give either cities or distances")
    if distances is not None:
        matrix = np.ascontiguousarray(distances, np.float64)
        if matrix.ndim != 2:
            raise ValueError("distances must be a square matrix")
        return _native.TourAtlas.matrix(matrix)
    if isinstance(cities, str | PathLike):
        return _native.TourAtlas.read(cities, columns)
    features = _data.for_table(cities)
    if features.names is None and features.shape[1] not in (2, 3):
        raise ValueError("a city has two or three coordinates\nhelp: a matrix goes in distances=")
    names = features.names or list("xyz"[: features.shape[1]])
    return _native.TourAtlas.table(features.native, names, columns)


def tsp(
    cities: Any = None,
    *,
    distances: ArrayLike | None = None,
    columns: Sequence[str] = (),
    method: str = "auto",
    polish: bool = True,
    compare: bool = False,
    trials: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    verbose: int | None = None,
) -> Tour:
    """A short tour of a TSPLIB file, a table, an array of points, or a matrix of `distances`.

    With `compare`, each method has a share of the time, and the losers are the tour's `others`.
    """
    atlas = _atlas(cities, distances, list(columns))
    how = (None if compare else method, not polish, trials)
    with Progress("touring", verbose, time_limit) as progress:
        text, page, raised = atlas.solve(how, (time_limit, threads_of(n_jobs), seed), progress.show)
    if raised:
        raise raised
    document = json.loads(text)
    if not document["tours"]:
        raise TimeoutError("the time ran out before there was an answer\nhelp: raise time_limit")

    def tour(entry: dict[str, Any], others: list[Tour]) -> Tour:
        labels = document["labels"]
        names = [labels[at] for at in entry["order"]] if labels else None
        return Tour(**entry, names=names, notes=document["notes"], others=others, _page=page)

    best, *rest = document["tours"]
    return tour(best, [tour(own, []) for own in rest])
