"""The search core, the planner and routes."""

import itertools
import random
import runpy
import signal
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from gumption import planning, routing, search

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
DOMAIN, PROBLEM = EXAMPLES / "delivery-domain.pddl", EXAMPLES / "delivery.pddl"


def test_every_exact_method_finds_the_best_allocation():
    example = runpy.run_path(str(EXAMPLES / "allocate.py"))
    orders = itertools.permutations(example["QUOTES"].values())
    least = min(sum(quotes[job] for job, quotes in enumerate(own)) for own in orders)
    outcomes = search.compare(example["problem"])
    proved = {name for name, own in outcomes.items() if own.status == "optimal"}
    assert proved == {"uniform_cost", "astar", "anytime_astar", "idastar", "branch_and_bound"}
    assert {outcomes[name].cost for name in proved} == {least}
    assert all(len(own.moves) == 6 == len(own.states) - 1 for own in outcomes.values())


def test_an_estimate_proves_nothing_unless_it_is_admissible():
    def steps(n):
        return [("up", n + 1), ("down", n - 1)]

    problem = search.Problem(0, steps, goals=[5], estimate=lambda n: abs(5 - n), moves_into=steps)
    assert search.solve(problem).status == "solved"
    found = search.solve(problem, "bidirectional")
    assert (found.status, found.moves, found.states) == ("optimal", ["up"] * 5, list(range(6)))
    endless = search.Problem(0, steps, lambda n: False)
    assert search.solve(endless, time_limit=0.05).status == "stopped"
    assert search.solve(search.Puzzle([8, 6, 7, 2, 5, 4, 3, 0, 1]), "idastar").cost == 31


@pytest.mark.parametrize(
    ("moves", "error", "message"),
    [
        (lambda n: 1 / 0, ZeroDivisionError, "division"),
        (lambda n: [n + 1], TypeError, "a move must be"),
        (lambda n: [("a", [n])], TypeError, "unhashable"),
        (lambda n: [("a", n + 1, -2)], ValueError, "at least 0"),
        (lambda n: signal.raise_signal(signal.SIGINT) or [("a", n + 1)], KeyboardInterrupt, None),
    ],
)
def test_faults_in_callables_are_raised(moves, error, message):
    with pytest.raises(error, match=message):
        search.solve(search.Problem(0, moves, lambda n: False))


def test_a_plan_is_what_the_command_gives(command):
    better = []
    outcome = planning.plan(DOMAIN, PROBLEM, n_jobs=1, on_improvement=better.append)
    assert (outcome.status, outcome.cost) == ("optimal", 23)
    assert better[0].cost > better[-1].cost == 23
    assert outcome.plan == command("plan", DOMAIN, PROBLEM, "--threads", 1, "--json")["plan"]
    assert planning.validate(DOMAIN, PROBLEM, planning.Text(str(outcome)))
    verdict = planning.validate(DOMAIN, PROBLEM, outcome.plan[:2] + outcome.plan[1:])
    assert (bool(verdict), verdict["failed_step"]) == (False, 3)
    with pytest.raises(ValueError, match="mine:1: this `\\(` is never closed"):
        planning.plan(DOMAIN, planning.Text("(define", "mine"))


@pytest.mark.parametrize("method", ["auto", "astar", "hierarchy"])
def test_routes_agree_with_networkx(method):
    rng = random.Random(0)
    graph = nx.relabel_nodes(nx.gnm_random_graph(60, 130, 0, directed=True), lambda n: (n, "a"))
    nx.set_edge_attributes(graph, {own: rng.randrange(50) / 4 for own in graph.edges}, "weight")
    known = dict(nx.all_pairs_dijkstra_path_length(graph))
    pairs = list(itertools.product(graph, repeat=2))
    routes = routing.from_networkx(graph).routes(pairs, method)
    for (start, goal), route in zip(pairs, routes, strict=True):
        assert route.cost == known[start].get(goal)
        assert route.cost is None or nx.path_weight(graph, route.path, "weight") == route.cost


def test_grids_and_files():
    blocked = np.zeros((3, 4), dtype=int)
    blocked[:2, 2] = 1
    yard = routing.grid(blocked=blocked)
    route = yard.route((0, 0), (3, 0))
    assert route.cost == pytest.approx(5 + 2**0.5)
    assert route.path[-4:] == [(2, 2), (3, 2), (3, 1), (3, 0)]
    assert yard.route((0, 0), (2, 0)).status == "impossible"
    assert "<svg" in yard.page((0, 0), (3, 0))._repr_html_()
    with pytest.raises(ValueError, match="from 0,0 to 3,2"):
        yard.route((0, 0), (0, 3))
    roads = routing.read(EXAMPLES / "roads.csv", directed=False, weight="km")
    assert roads.route("School", "Depot").path == ["School", "Bakery", "Mill", "Depot"]


def test_slips_are_refused_or_understood():
    with pytest.raises(TypeError, match=r"goals=\[\(2, 0\)\]"):
        search.Problem((0, 0), lambda jugs: [], goals=(2, 0))
    with pytest.raises(TypeError, match="a move must be"):
        search.solve(search.Problem((0, 0), lambda jugs: [(4, 0)], goals=[(2, 0)]))
    lengths = {("a", "b"): 5, ("b", "c"): 5, ("a", "c"): 50}
    assert routing.network(lengths).route("a", "c").cost == 10
    graph = nx.MultiDiGraph([(*ends, {"length": own}) for ends, own in lengths.items()])
    assert routing.from_networkx(graph, lambda a, b, own: own["length"]).route("a", "c").cost == 10
    with pytest.raises(ValueError, match="they have 'length'"):
        routing.from_networkx(graph)
