"""The graphs and patterns of the matching benchmark. All but the proteins are generated."""

import gzip
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import networkx as nx


@dataclass
class Query:
    """Vertices are numbered from 0, and any labels are whole numbers under `label`."""

    name: str
    pattern: nx.Graph
    graphs: Sequence[nx.Graph]
    induced: bool = False

    def __post_init__(self) -> None:
        self.has_labels = bool(nx.get_node_attributes(self.pattern, "label"))
        self.has_edge_labels = bool(nx.get_edge_attributes(self.pattern, "label"))
        self.is_cut_down = self.has_labels and len(self.graphs[0]) > 1000
        self.pattern = in_good_order(self.pattern, self.graphs[0])


def labels(graph: nx.Graph) -> list[int]:
    return [label for _, label in graph.nodes(data="label", default=0)]


def in_good_order(pattern: nx.Graph, graph: nx.Graph) -> nx.Graph:
    frequency, plain, places = Counter(labels(graph)), pattern.to_undirected(), {}

    def promise(vertex: int) -> tuple[int, float]:
        rarity = plain.degree(vertex) / (1 + frequency[plain.nodes[vertex].get("label", 0)])
        return sum(other in places for other in plain[vertex]), rarity

    while len(places) < len(pattern):
        places[max((own for own in pattern if own not in places), key=promise)] = len(places)
    ordered = type(pattern)()
    ordered.add_nodes_from((place, pattern.nodes[own]) for own, place in places.items())
    ordered.add_edges_from((places[a], places[b], data) for a, b, data in pattern.edges(data=True))
    return ordered


def read_lines(text: str) -> nx.Graph:
    graph = nx.Graph()
    for sort, first, second, *_ in map(str.split, text.strip().splitlines()):
        if sort == "v":
            graph.add_node(int(first), label=int(second))
        elif sort == "e":
            graph.add_edge(int(first), int(second))
    return graph


def proteins(data: Path) -> Iterator[Query]:
    graph = read_lines(gzip.decompress((data / "HPRD.graph.gz").read_bytes()).decode())
    for path in sorted((data / "queries").glob("*.graph")):
        yield Query(path.stem, read_lines(path.read_text()), [graph])


def social() -> nx.Graph:
    """Sparse, with hubs and triangles."""
    return nx.powerlaw_cluster_graph(5000, 3, 0.3, seed=1)


def motifs(_: Path) -> Iterator[Query]:
    small, large = social(), nx.powerlaw_cluster_graph(200_000, 5, 0.3, seed=1)
    yield Query("triangle", nx.complete_graph(3), [small])
    yield Query("4-clique", nx.complete_graph(4), [small])
    yield Query("4-cycle", nx.cycle_graph(4), [small])
    yield Query("5-cycle", nx.cycle_graph(5), [small])
    yield Query("house", nx.house_graph(), [small])
    yield Query("triangle, a million edges", nx.complete_graph(3), [large])


def induced(_: Path) -> Iterator[Query]:
    graph, dense = social(), nx.gnp_random_graph(80, 0.4, seed=1)
    yield Query("path of 3", nx.path_graph(3), [graph], induced=True)
    yield Query("4-cycle", nx.cycle_graph(4), [graph], induced=True)
    yield Query("diamond", nx.diamond_graph(), [graph], induced=True)
    yield Query("random 10 in dense 80", nx.gnp_random_graph(10, 0.5, seed=2), [dense], True)


def directed(_: Path) -> Iterator[Query]:
    rng, graph = random.Random(1), nx.empty_graph(5000, nx.DiGraph)
    graph.add_edges_from(
        rng.sample(edge, 2) for edge in social().edges for _ in range(rng.choice([1, 1, 2]))
    )
    yield Query("feed-forward loop", nx.DiGraph([(0, 1), (1, 2), (0, 2)]), [graph])
    yield Query("4-cycle", nx.cycle_graph(4, nx.DiGraph), [graph])
    yield Query("induced bi-fan", nx.DiGraph([(0, 2), (0, 3), (1, 2), (1, 3)]), [graph], True)


def few_labels(_: Path) -> Iterator[Query]:
    """Patterns cut from a graph by a random walk, where labels tell less than among proteins."""
    rng, graph = random.Random(1), nx.gnm_random_graph(3000, 12_000, seed=1)
    nx.set_node_attributes(graph, {own: rng.randrange(8) for own in graph}, "label")
    for size in (8, 16, 32):
        walk = [rng.randrange(len(graph))]
        while len(set(walk)) < size:
            walk.append(rng.choice(list(graph[walk[-1]])))
        yield Query(f"walk of {size}", graph.subgraph(walk).copy(), [graph])


CARBON, NITROGEN, OXYGEN = 6, 7, 8
SINGLE, DOUBLE, AROMATIC = 1, 2, 4


def fragment(atoms: Sequence[int], bonds: Sequence[tuple[int, int, int]]) -> nx.Graph:
    graph = nx.Graph()
    graph.add_nodes_from((at, {"label": atom}) for at, atom in enumerate(atoms))
    graph.add_weighted_edges_from(bonds, weight="label")
    return graph


FRAGMENTS = {
    "benzene": fragment([CARBON] * 6, [(at, (at + 1) % 6, AROMATIC) for at in range(6)]),
    "pyridine": fragment(
        [NITROGEN] + [CARBON] * 5, [(at, (at + 1) % 6, AROMATIC) for at in range(6)]
    ),
    "amide": fragment([CARBON, OXYGEN, NITROGEN], [(0, 1, DOUBLE), (0, 2, SINGLE)]),
    "butyl": fragment([CARBON] * 4, [(at, at + 1, SINGLE) for at in range(3)]),
    "ether": fragment([CARBON, OXYGEN, CARBON], [(0, 1, SINGLE), (1, 2, SINGLE)]),
}


def molecule(rng: random.Random) -> nx.Graph:
    """Some fragments joined by single bonds: about 25 atoms."""
    whole, *rest = rng.choices(list(FRAGMENTS.values()), k=rng.randint(3, 8))
    for part in rest:
        free = [atom for atom, degree in whole.degree if degree < 3]
        bond = rng.choice(free), len(whole) + len(part) - 1
        whole = nx.disjoint_union(whole, part)
        whole.add_edge(*bond, label=SINGLE)
    return whole


def molecules(_: Path) -> Iterator[Query]:
    rng = random.Random(1)
    graphs = [molecule(rng) for _ in range(1000)]
    for name, pattern in FRAGMENTS.items():
        yield Query(f"{name} in 1,000 molecules", pattern, graphs)


SUITES = {own.__name__: own for own in (proteins, motifs, induced, directed, few_labels, molecules)}
