"""Counting subgraphs against NetworkX, igraph and rustworkx.

Every tool is called from Python on graphs that it has already built, and counts the same maps.
The rivals get what an expert would give them: the pattern in a connected order that starts at its
rarest label, a large graph cut down to the pattern's labels, LAD's domains, and igraph's special
routines for cliques and small induced motifs. Their times are kept in bench/work/matching.json.
"""

import json
import multiprocessing
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import eq
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import igraph
import networkx as nx
import rustworkx as rx
from common import WORK, geometric_mean, print_table
from matching_queries import SUITES, Query, labels

from gumption import graph as ours

CAP_SECONDS = 10
CACHE = WORK / "matching.json"

Counting = Callable[[], int]


def edge_labels(graph: nx.Graph) -> list[int]:
    return [label for *_, label in graph.edges(data="label", default=0)]


def by_label(own: Sequence[int]) -> dict[int, list[int]]:
    vertices = defaultdict(list)
    for vertex, label in enumerate(own):
        vertices[label].append(vertex)
    return vertices


def kept_vertices(query: Query, graph: nx.Graph) -> Callable[[], list[int]]:
    vertices, wanted = by_label(labels(graph)), set(labels(query.pattern))
    return lambda: [vertex for label in wanted for vertex in vertices[label]]


def with_networkx(query: Query, graph: nx.Graph) -> Counting | None:
    iso, kept = nx.isomorphism, kept_vertices(query, graph)
    matcher = iso.DiGraphMatcher if graph.is_directed() else iso.GraphMatcher
    tests = [eq if has else None for has in (query.has_labels, query.has_edge_labels)]

    def count() -> int:
        part = graph.subgraph(kept()).copy() if query.is_cut_down else graph
        own = matcher(part, query.pattern, *tests)
        maps = own.subgraph_isomorphisms_iter if query.induced else own.subgraph_monomorphisms_iter
        return sum(1 for _ in maps())

    return count


def to_igraph(graph: nx.Graph) -> igraph.Graph:
    own = igraph.Graph(len(graph), list(graph.edges), directed=graph.is_directed())
    own.vs["label"], own.es["label"] = labels(graph), edge_labels(graph)
    return own


def with_igraph_vf2(query: Query, graph: nx.Graph) -> Counting | None:
    if query.induced:
        return None
    pattern, whole, kept = to_igraph(query.pattern), to_igraph(graph), kept_vertices(query, graph)

    def colours(part: igraph.Graph) -> dict[str, list[int]]:
        given = {}
        if query.has_labels:
            given |= {"color1": part.vs["label"], "color2": pattern.vs["label"]}
        if query.has_edge_labels:
            given |= {"edge_color1": part.es["label"], "edge_color2": pattern.es["label"]}
        return given

    def count_in_part() -> int:
        part = whole.induced_subgraph(kept())
        return part.count_subisomorphisms_vf2(pattern, **colours(part))

    ready = colours(whole)
    return (
        count_in_part
        if query.is_cut_down
        else lambda: whole.count_subisomorphisms_vf2(pattern, **ready)
    )


def with_igraph_lad(query: Query, graph: nx.Graph) -> Counting | None:
    if query.has_edge_labels:
        return None
    pattern, whole, kept = to_igraph(query.pattern), to_igraph(graph), kept_vertices(query, graph)
    wanted = labels(query.pattern)

    def count() -> int:
        part, domains = whole.induced_subgraph(kept()) if query.is_cut_down else whole, None
        if query.has_labels:
            vertices = by_label(part.vs["label"])
            domains = [vertices[label] for label in wanted]
        return len(part.get_subisomorphisms_lad(pattern, domains, query.induced))

    return count


def with_igraph_special(query: Query, graph: nx.Graph) -> Counting | None:
    pattern, whole, size = to_igraph(query.pattern), to_igraph(graph), len(query.pattern)
    if query.has_labels or query.has_edge_labels:
        return None
    maps = pattern.count_automorphisms()
    if not graph.is_directed() and pattern.density() == 1:
        cliques = whole.list_triangles if size == 3 else lambda: whole.cliques(size, size)
        return lambda: maps * len(cliques())
    if query.induced and size <= 4:
        return lambda: maps * int(whole.motifs_randesu(size)[pattern.isoclass()])
    return None


def to_rustworkx(graph: nx.Graph) -> Any:
    own = rx.PyDiGraph(multigraph=False) if graph.is_directed() else rx.PyGraph(multigraph=False)
    own.add_nodes_from(labels(graph))
    own.add_edges_from(list(graph.edges(data="label")))
    return own


def with_rustworkx(id_order: bool) -> Callable[[Query, nx.Graph], Counting | None]:
    def prepare(query: Query, graph: nx.Graph) -> Counting:
        pattern, whole = to_rustworkx(query.pattern), to_rustworkx(graph)
        tests = [eq if has else None for has in (query.has_labels, query.has_edge_labels)]
        mapping = rx.digraph_vf2_mapping if graph.is_directed() else rx.graph_vf2_mapping
        options = {"id_order": id_order, "subgraph": True, "induced": query.induced}
        kept = kept_vertices(query, graph)

        def count() -> int:
            part = whole.subgraph(kept()) if query.is_cut_down else whole
            return sum(1 for _ in mapping(part, pattern, *tests, **options))

        return count

    return prepare


RIVALS = {
    "NetworkX": with_networkx,
    "igraph VF2": with_igraph_vf2,
    "igraph LAD": with_igraph_lad,
    "igraph special": with_igraph_special,
    "rustworkx VF2": with_rustworkx(id_order=True),
    "rustworkx VF2++": with_rustworkx(id_order=False),
}


def timed(countings: Sequence[Counting], repeats: int) -> tuple[int, float]:
    """The count and the median time. Brief jobs are run more often, and long ones once."""
    times: list[float] = []
    while sum(times) < 0.02 or (len(times) < repeats and sum(times) < 1):
        start = perf_counter()
        count = sum(counting() for counting in countings)
        times.append(perf_counter() - start)
    return count, median(times)


def capped(countings: Sequence[Counting], repeats: int) -> tuple[int | None, float]:
    """As `timed`, in a process that is ended at the cap. The count is then None."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(timed(countings, repeats)))
    child.start()
    result = receiver.recv() if receiver.poll(CAP_SECONDS) else (None, CAP_SECONDS)
    child.kill()
    child.join()
    return result


def rival_results(key: str, query: Query, repeats: int) -> dict[str, Any]:
    cache = json.loads(CACHE.read_text()) if CACHE.exists() else {}
    known = cache.setdefault(key, {})
    for name, prepare in RIVALS.items():
        if name not in known:
            countings = [own for graph in query.graphs if (own := prepare(query, graph))]
            known[name] = capped(countings, repeats) if countings else None
            CACHE.parent.mkdir(exist_ok=True)
            CACHE.write_text(json.dumps(cache))
    return {name: result for name, result in known.items() if result}


def our_result(query: Query, threads: int, repeats: int) -> tuple[int, float]:
    pattern = ours.from_networkx(query.pattern)
    graphs = [ours.from_networkx(graph) for graph in query.graphs]
    return timed(
        [lambda: sum(pattern.count_in(graphs, induced=query.induced, n_jobs=threads))], repeats
    )


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def compare(suite: str, data: Path, threads: int, repeats: int) -> Iterator[list[object]]:
    ratios = []
    for query in SUITES[suite](data):
        rivals = rival_results(f"{suite}/{query.name}", query, repeats)
        (count, alone), (again, pooled) = (our_result(query, n, repeats) for n in (1, threads))
        counts = {count, again} | {found for found, _ in rivals.values() if found is not None}
        if len(counts) > 1:
            raise SystemExit(f"{query.name}: we count {count} and {again}, but {rivals}")
        plain = rivals.pop("NetworkX")
        best = min(rivals, key=lambda name: rivals[name][1])
        ratios.append([plain[1] / alone, rivals[best][1] / alone])
        cells = [
            f"{'over ' if found is None else ''}{shown(seconds)} ({seconds / alone:,.0f}×)"
            for found, seconds in (plain, rivals[best])
        ]
        yield [query.name, f"{count:,}", shown(alone), shown(pooled), *cells, best]
    for title, summary in (("geometric mean", geometric_mean), ("worst", min)):
        cells = [f"{summary(column):,.1f}×" for column in zip(*ratios, strict=True)]
        yield [f"**{title}**", "", "", "", *cells, ""]


def main(data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    """`data` holds HPRD.graph.gz and queries/. Ratios are for one thread, as the rivals have."""
    for suite in names or SUITES:
        print(f"\n{suite}\n")
        header = [f"{threads} threads", "NetworkX", "the fastest other", "which"]
        print_table(["query", "maps", "1 thread", *header], compare(suite, data, threads, repeats))
