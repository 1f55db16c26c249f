"""Shortest routes on grids and weighted graphs.

>>> from gumption import routing
>>> roads = routing.network([("a", "b", 2), ("b", "c", 2), ("a", "c", 5)])
>>> roads.route("a", "c").path
['a', 'b', 'c']
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gumption import _data, _native
from gumption._estimator import threads_of

__all__ = ["Map", "Route", "from_networkx", "grid", "network", "read"]

Method: TypeAlias = Literal["auto", "dijkstra", "astar", "jps", "hierarchy"]
Path: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Route:
    """`status` is `"optimal"`, `"impossible"` or `"stopped"`. `path` has both ends."""

    status: str
    cost: float | None
    path: list[Any]
    expanded: int


class Map:
    """A grid, whose places are `(x, y)`, or a network. It keeps what it prepares for queries."""

    def __init__(self, own: _native.RouteMap, numbers: dict[Any, int] | None = None) -> None:
        self._own, self._numbers, self._nodes = own, numbers, list(numbers or ())

    def _name(self, place: Any) -> str:
        if self._numbers is None:
            is_cell = self._own.is_grid and not isinstance(place, str)
            return ",".join(map(str, place)) if is_cell else str(place)
        if place not in self._numbers:
            raise ValueError(f"there is no node {place!r}")
        return str(self._numbers[place] + 1)

    def routes(
        self,
        queries: Iterable[tuple[Any, Any]] | Path,
        method: Method = "auto",
        *,
        paths: bool = True,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> list[Route]:
        """A shortest route for each start and goal, or for each query in a file of scenarios."""
        if not isinstance(queries, str | os.PathLike):
            pairs = [(self._name(start), self._name(goal)) for start, goal in queries]
        elif self._numbers is None:
            pairs = self._own.scenarios(queries)
        else:
            raise TypeError("a network that was built in Python takes pairs of its nodes")
        found = self._own.routes(pairs, method, paths, (time_limit, threads_of(n_jobs), 0))
        nodes = self._nodes
        return [
            Route(status, cost, [nodes[int(own) - 1] for own in path] if nodes else path, expanded)
            for status, cost, path, expanded in found
        ]

    def route(
        self, start: Any, goal: Any, method: Method = "auto", *, time_limit: float | None = None
    ) -> Route:
        """A shortest route."""
        return self.routes([(start, goal)], method, time_limit=time_limit)[0]

    def page(self, start: Any, goal: Any, method: Method = "auto") -> _native.Page:
        """The map, the explored area and the route. A notebook draws it, and `save` writes it."""
        query = self._name(start), self._name(goal)
        return self._own.page(query, method, [str(own) for own in self._nodes])


def read(
    path: Path,
    *,
    directed: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    header: bool | None = None,
    coordinates: Path | None = None,
) -> Map:
    """Reads a Moving AI grid, a DIMACS graph or a table of edges. Its nodes are strings."""
    if (source is None) != (target is None):
        raise ValueError("give both source and target, or neither")
    os.stat(path)  # For Python's own FileNotFoundError.
    ends = None if source is None or target is None else [source, target]
    own, notes = _native.RouteMap.read(path, directed, header, (ends, weight), coordinates)
    for note in notes:
        warnings.warn(note, _data.DataWarning, stacklevel=2)
    return Map(own)


def grid(*, blocked: ArrayLike) -> Map:
    """From rows of cells that are true where there is an obstacle: `blocked[y][x]`."""
    cells = np.asarray(blocked)
    if cells.ndim != 2 or cells.dtype.kind not in "biuf" or not np.isin(cells, (0, 1)).all():
        raise ValueError("a grid is rows of equal length, whose cells are 0 or 1, or Booleans")
    return Map(_native.RouteMap.grid(np.ascontiguousarray(cells == 0)))


def network(
    edges: Iterable[tuple[Any, Any] | tuple[Any, Any, float]] | Mapping[Any, float],
    *,
    directed: bool = False,
    nodes: Iterable[Hashable] = (),
) -> Map:
    """From `(start, end, length)` for each edge, and any `nodes` besides. A pair has length 1.

    A dict from pairs to lengths will do too.
    For a frame, give `zip(frame["from"], frame["to"], frame["km"])`.
    """
    if hasattr(edges, "columns"):
        raise TypeError('give the columns of a frame as zip(frame["from"], frame["to"], ...)')
    if hasattr(edges, "data"):
        raise TypeError("give a NetworkX graph to routing.from_networkx")
    if isinstance(edges, Mapping):
        edges = [(ends[0], ends[1], length) for ends, length in edges.items()]
    numbers = {node: number for number, node in enumerate(dict.fromkeys(nodes))}
    number, arcs = numbers.setdefault, []
    for start, end, *rest in edges:
        [length] = rest or [1.0]
        arcs.append((number(start, len(numbers)), number(end, len(numbers)), length))
    if not directed:
        arcs += [(end, start, length) for start, end, length in arcs]
    return Map(_native.RouteMap.network(len(numbers), arcs), numbers)


def from_networkx(graph: Any, weight: str | Callable[..., float | None] | None = "weight") -> Map:
    """From any NetworkX graph. As there, an edge without the attribute has length 1.

    `weight` may be a function of the ends and attributes of one edge, which None leaves out.
    """
    described = list(graph.edges(data=True))
    names = {name for *_, attributes in described for name in attributes}
    if isinstance(weight, str) and weight not in names and (names or weight != "weight"):
        choices = ", ".join(sorted(map(repr, names)) or ["none"])
        raise ValueError(f"no edge has {weight!r}; they have {choices}. weight=None counts edges")
    edges: list[tuple[Any, Any, Any]] = [
        (start, end, weight(start, end, own) if callable(weight) else own.get(weight, 1))
        for start, end, own in described
    ]
    open_edges = [edge for edge in edges if edge[2] is not None]
    return network(open_edges, directed=graph.is_directed(), nodes=graph)
