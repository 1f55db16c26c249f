import itertools
import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gumption import graph
from gumption.graph import Graph, LowerBound

EXAMPLES = Path(__file__).parents[2] / "examples"
RING = [("a", "b"), ("b", "c"), ("c", "a")]


def complete(size):
    return Graph(itertools.combinations(range(size), 2))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("induced", [False, True])
def test_matches_are_those_of_networkx(directed, induced):
    nx = pytest.importorskip("networkx")
    rng, total = random.Random(0), 0
    for seed in range(200):
        pattern, whole = (nx.gnp_random_graph(n, 0.4, seed + n, directed) for n in (4, 14))
        for own in (pattern, whole):
            nx.set_node_attributes(own, {node: rng.randrange(2) for node in own}, "label")
        sort = nx.isomorphism.DiGraphMatcher if directed else nx.isomorphism.GraphMatcher
        rival = sort(whole, pattern, lambda one, other: one == other)
        maps = rival.subgraph_isomorphisms_iter if induced else rival.subgraph_monomorphisms_iter
        expected = sorted(sorted((own, image) for image, own in found.items()) for found in maps())
        ours = graph.from_networkx(whole)
        found = sorted(sorted(own.items()) for own in ours.matches(pattern, induced=induced))
        assert found == expected
        assert ours.count(pattern, induced=induced) == len(expected)
        total += len(expected)
    assert total > 30


def test_files_frames_and_lists_give_one_graph():
    path = EXAMPLES / "payments.csv"
    frame = pd.read_csv(path)
    pattern = [("a", "b", "transfer"), ("b", "c", "card"), ("c", "a", "transfer")]
    for own in (
        graph.read(path, directed=True),
        graph.from_frame(frame, directed=True),
        graph.from_frame(frame.to_dict("list"), directed=True),
        Graph(frame.to_numpy()[:, :3], directed=True),
    ):
        assert repr(own) == "<directed graph of 7 vertices and 9 edges>"
        assert own.count(RING, distinct=True) == 2
        assert list(own.matches(pattern)) == [{"a": "mill", "b": "bakery", "c": "cafe"}]


def test_vertices_come_back_as_given_and_labels_are_compared_as_text():
    vertices = pd.DataFrame({"id": [10, 20, 30], "kind": [1, np.nan, 2]})
    own = graph.from_frame({"a": [10, 20], "b": [20, 30]}, vertices)
    pattern = Graph([((0, 0), "end")], {"end": "2"})
    assert own.find(pattern) == {(0, 0): 20, "end": 30}
    assert own.find(RING) is None


def test_counts_are_exact_or_marked():
    star = [(0, leaf) for leaf in range(1, 31)]
    count = complete(60).count(star)
    assert (count, type(count)) == (math.perm(60, 31), int)
    assert repr(complete(60).count(RING, limit=7)) == "at least 7"
    ring = [(at, (at + 1) % 12) for at in range(12)]
    assert isinstance(complete(60).count(ring, time_limit=0.05), LowerBound)
    assert len(next(complete(60).matches(ring))) == 12


def test_one_pattern_is_counted_in_many_graphs():
    graphs = [complete(2 + at % 6) for at in range(300)]
    expected = [math.comb(2 + at % 6, 3) for at in range(300)]
    assert Graph(RING).count_in(graphs, distinct=True) == expected
    assert repr(Graph(RING).count_in(graphs[:3], limit=10)) == "[0, 6, at least 10]"


def test_a_search_that_runs_out_of_time_does_not_say_none():
    halves = Graph(itertools.product(range(40), range(40, 80)))
    with pytest.raises(TimeoutError):
        halves.find([(at, (at + 1) % 15) for at in range(15)], time_limit=0.05)


def test_mistakes_are_explained():
    with pytest.raises(ValueError, match="the pattern is directed, but the graph is not"):
        complete(3).count(Graph(RING, directed=True))
    with pytest.raises(ValueError, match="an edge is"):
        Graph([(1, 2, 3, 4)])
    with pytest.raises(ValueError, match="None or NaN"):
        Graph([(1, math.nan)])
    with pytest.raises(ValueError, match="nothing called `kind`"):
        graph.from_frame({"a": [1], "b": [2]}, edge_label="kind")
    with pytest.raises(TypeError, match="from_frame"):
        Graph(pd.DataFrame({"ab": [1], "cd": [2]}))
    with pytest.raises(FileNotFoundError):
        graph.read("absent.csv")


def test_a_frame_names_its_columns_as_a_file_does():
    for names in (["id", "to", "from"], ["Unnamed: 0", "Target", "Source"], ["id", "dst", "src"]):
        own = graph.from_frame(pd.DataFrame([[7, "b", "a"]], columns=names), directed=True)
        assert own.find([("s", "t")]) == {"s": "a", "t": "b"}
    own = graph.from_frame({"source": [1], "target": [2], "source_label": ["A"]})
    assert own.count(Graph([(0, 1)], {0: "A"})) == 1
    with pytest.warns(UserWarning, match="from `a` to `b`"):
        graph.from_frame({"a": [1], "b": [2], "weight": [3]})


def test_a_networkx_pattern_has_its_labels_where_the_graph_has():
    nx = pytest.importorskip("networkx")
    chain, pair = nx.path_graph(3), nx.path_graph(2)
    nx.set_node_attributes(chain, {0: "C", 1: "C", 2: "N"}, "element")
    own = graph.from_networkx(chain, vertex_label="element")
    assert own.count(pair) == 4
    nx.set_node_attributes(pair, {0: "C", 1: "N"}, "element")
    assert own.count(pair) == 1
