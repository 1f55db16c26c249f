"""Finds, counts or lists a pattern in a labelled graph."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from gumption import _columns, _data, _native
from gumption._estimator import threads_of

__all__ = ["Graph", "LowerBound", "from_frame", "from_networkx", "read"]

Edges = Iterable[Sequence[Hashable]]
Match = dict[Hashable, Hashable]


class LowerBound(int):
    """A count that a time limit or a limit cut short. There may be more matches."""

    def __repr__(self) -> str:
        return f"at least {int(self)}"


def _text(label: object) -> str:
    """A label as files spell it. A frame turns whole numbers into floats where one is missing."""
    if isinstance(label, str):
        return label
    if _data.is_missing(label):
        return ""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


class Graph:
    """A graph or a pattern, from edges `(source, target)` or `(source, target, label)`.

    `vertices` maps vertices to their labels, or just lists them. Labels are compared as text.
    In a pattern, a vertex or an edge without a label matches any.
    """

    def __init__(
        self,
        edges: Edges,
        vertices: Mapping[Any, Any] | Iterable[Hashable] = (),
        *,
        directed: bool = False,
    ) -> None:
        if isinstance(edges, str | os.PathLike) or hasattr(edges, "columns") or _is_networkx(edges):
            raise TypeError("give a list of edges, or use read, from_frame or from_networkx")
        labels = vertices if hasattr(vertices, "items") else dict.fromkeys(vertices)
        labels = dict(labels.items())
        rows = edges.tolist() if hasattr(edges, "tolist") else list(edges)
        widths = set(map(len, rows))
        if not widths <= {2, 3}:
            raise ValueError("an edge is (source, target) or (source, target, label)")
        edge_labels = []
        if 3 in widths:
            edge_labels = [_text(row[2]) if len(row) == 3 else "" for row in rows]
            rows = [row[:2] for row in rows]
        ends = list(chain.from_iterable(rows))
        self._vertices: list[Hashable] = list(dict.fromkeys(chain(labels, ends)))
        if any(map(_data.is_missing, self._vertices)):
            raise ValueError("a vertex is None or NaN\nhelp: drop the edges that lack an end")
        places = {vertex: place for place, vertex in enumerate(self._vertices)}
        # The names under which a NetworkX pattern may have its labels.
        self._attributes: tuple[str | None, str | None] = (None, None)
        self._own = _native.Graph(
            [*map(_text, labels.values()), *[""] * (len(places) - len(labels))],
            list(map(places.__getitem__, ends)),
            edge_labels,
            directed,
        )

    @property
    def vertices(self) -> list[Hashable]:
        """Its vertices, in the order in which they were first named."""
        return list(self._vertices)

    @property
    def n_edges(self) -> int:
        """The number of its edges, of which repeats count once."""
        return self._own.edges

    @property
    def directed(self) -> bool:
        """Whether its edges have a direction."""
        return self._own.directed

    def count(
        self,
        pattern: Graph | Edges,
        *,
        induced: bool = False,
        distinct: bool = False,
        limit: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> int:
        """The number of matches: a `LowerBound` if `limit` or `time_limit` ended the search.

        The pattern is a `Graph`, a NetworkX graph or a list of edges. With `induced`, vertices
        that it does not join must not be joined here. With `distinct`, maps that differ only by
        one of its symmetries count once.
        """
        request = (induced, distinct, limit, time_limit, threads_of(n_jobs))
        (count,), is_inexact = self._pattern(pattern)._own.count_in([self._own], request)
        return LowerBound(count) if is_inexact else count

    def count_in(
        self,
        graphs: Iterable[Graph],
        *,
        induced: bool = False,
        distinct: bool = False,
        limit: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> list[int]:
        """The count of this pattern in each of many graphs. `time_limit` is for them all."""
        request = (induced, distinct, limit, time_limit, threads_of(n_jobs))
        counts, inexact = self._own.count_in([graph._own for graph in graphs], request)
        for place in inexact:
            counts[place] = LowerBound(counts[place])
        return counts

    def matches(
        self,
        pattern: Graph | Edges,
        *,
        induced: bool = False,
        distinct: bool = False,
        limit: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> Iterator[Match]:
        """Yields each match, from the pattern's vertices to this graph's, searching as it goes.

        The order is the same on any number of threads. Raises TimeoutError after `time_limit`.
        """
        own = self._pattern(pattern)
        request = (induced, distinct, limit, time_limit, threads_of(n_jobs))
        search, width = self._own.matches(own._own, request), len(own._vertices)
        batches = ([self._vertices[at] for at in batch] for batch in iter(search.next_batch, []))
        return (
            dict(zip(own._vertices, batch[start : start + width], strict=True))
            for batch in batches
            for start in range(0, len(batch), width)
        )

    def find(
        self,
        pattern: Graph | Edges,
        *,
        induced: bool = False,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> Match | None:
        """The first match, or None if it is proved that there is none."""
        found = self.matches(
            pattern, induced=induced, limit=1, time_limit=time_limit, n_jobs=n_jobs
        )
        return next(found, None)

    def _pattern(self, pattern: Graph | Edges) -> Graph:
        if isinstance(pattern, Graph):
            return pattern
        if _is_networkx(pattern):
            return _of_networkx(pattern, *self._attributes)
        return Graph(pattern, directed=self.directed)

    def __repr__(self) -> str:
        return f"<{self._own}>"


def _is_networkx(graph: object) -> bool:
    return hasattr(graph, "is_multigraph")


def _of_networkx(graph: Any, vertex_label: str | None, edge_label: str | None) -> Graph:
    """Labels are in the attributes of these names if any has one, and otherwise in `label`."""
    nodes, edges = dict(graph.nodes(data=True)), list(graph.edges(data=True))
    of_nodes = vertex_label if any(vertex_label in data for data in nodes.values()) else "label"
    of_edges = edge_label if any(edge_label in edge[2] for edge in edges) else "label"
    own = Graph(
        [(source, target, data.get(of_edges, "")) for source, target, data in edges],
        {node: data.get(of_nodes) for node, data in nodes.items()},
        directed=graph.is_directed(),
    )
    own._attributes = vertex_label, edge_label
    return own


def from_networkx(
    graph: Any, *, vertex_label: str | None = None, edge_label: str | None = None
) -> Graph:
    """From any NetworkX graph. Labels are the attributes that are named, or any called `label`.

    A NetworkX graph that is given to it as a pattern is read by the same names.
    """
    for name, owners in ((vertex_label, "nodes"), (edge_label, "edges")):
        records = getattr(graph, owners)(data=True)
        if name is not None and records and not any(name in record[-1] for record in records):
            raise ValueError(f"the {owners} have no attribute `{name}`")
    return _of_networkx(graph, vertex_label, edge_label)


def _names(frame: Any) -> list[Any]:
    return list(getattr(frame, "columns", frame))


def _cells(frame: Any, place: int | None) -> list[Any]:
    if place is None:
        return []
    column = frame[_names(frame)[place]]
    return list(column.to_list() if hasattr(column, "to_list") else column)


def _ends(source: Hashable, target: Hashable) -> tuple[str, str] | None:
    if (source is None) != (target is None):
        raise ValueError("give both source and target, or neither")
    return None if source is None else (str(source), str(target))


def from_frame(
    edges: Any,
    vertices: Any = None,
    *,
    source: Hashable = None,
    target: Hashable = None,
    vertex_label: Hashable = None,
    edge_label: Hashable = None,
    directed: bool = False,
) -> Graph:
    """From a pandas or Polars frame, or a dict of columns, with a row for each edge.

    `vertices` is such a table too. Columns are chosen by their names, as they are in files.
    """
    wanted = [None if name is None else str(name) for name in (vertex_label, edge_label)]
    names = list(map(str, _names(edges)))
    places, notes = _native.Graph.edge_columns(names, _ends(source, target), wanted)
    starts, ends, labels, *of_ends = (_cells(edges, place) for place in places)
    labelled = list(zip((starts, ends), of_ends, strict=True))
    known: dict[Any, str] = {}
    if vertices is not None:
        places_of_ids = _native.Graph.vertex_columns(list(map(str, _names(vertices))), wanted[0])
        ids, of_ids = (_cells(vertices, place) for place in places_of_ids)
        labelled.insert(0, (ids, of_ids or [""] * len(ids)))
    elif vertex_label is not None and places[3:] == [None, None]:
        raise ValueError("vertex_label names a column of `vertices`, which is not given")
    for ids, of_ids in labelled:
        for vertex, label in zip(ids, map(_text, of_ids), strict=False):
            known[vertex] = known.get(vertex) or label
            if label not in ("", known[vertex]):
                raise ValueError(f"the vertex {vertex!r} has two labels")
    _data.warn(notes)
    columns = [starts, ends, labels] if labels else [starts, ends]
    graph = Graph(zip(*columns, strict=True), known, directed=directed)
    graph._attributes = wanted[0], wanted[1]
    return graph


def read(
    path: _columns.Path,
    vertices: _columns.Path | None = None,
    *,
    directed: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    vertex_label: str | None = None,
    edge_label: str | None = None,
    header: bool | None = None,
) -> Graph:
    """Opens a table of edges, GraphML or a `.graph` file, as `gumption match` does."""
    ends = _ends(source, target)
    os.stat(path)  # For Python's own FileNotFoundError.
    graph = Graph.__new__(Graph)
    graph._own, names, notes = _native.Graph.read(
        path, vertices, directed, header, ends, (vertex_label, edge_label)
    )
    graph._vertices, graph._attributes = list(names), (vertex_label, edge_label)
    _data.warn(notes)
    return graph
