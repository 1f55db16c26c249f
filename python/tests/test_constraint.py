"""Constraint models, against Python's own arithmetic and brute force."""

import _thread
import itertools
import operator
import runpy
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from gumption import constraint as cp


def golomb(marks):
    model = cp.Model()
    at = model.int_vars(marks, 0, marks * marks, name="mark")
    model.require(at[0] == 0, (a < b for a, b in itertools.pairwise(at)))
    model.require(cp.all_different(b - a for a, b in itertools.combinations(at, 2)))
    model.minimise(at[-1])
    return model, at


@pytest.mark.parametrize("name", ["add", "sub", "mul", "floordiv", "mod", "lt", "ge", "eq", "ne"])
def test_operators_mean_what_they_do_in_python(name):
    apply, model = getattr(operator, name), cp.Model()
    x, y, z = model.int_var(-7, 7), model.int_var([-3, 0, 2, 5]), model.int_var(-99, 99)
    model.require(z == apply(x, y) + apply(np.int64(9), y) * 1 - apply(x, 4))
    pairs = itertools.product(range(-7, 8), [-3, 0, 2, 5])
    expected = [
        [a, b, apply(a, b) + apply(9, b) - apply(a, 4)]
        for a, b in pairs
        if b or name not in ("floordiv", "mod")
    ]
    assert [found[x, y, z] for found in model.solutions(order="ascending")] == expected


def test_conditions_and_functions_agree_with_brute_force():
    model = cp.Model()
    x, y, z = model.int_vars(3, -2, 3)
    flag = model.bool_var()
    model.require(
        flag == ((abs(x) > y**2) ^ z.is_in(range(1, 3))),
        (~flag).implies(cp.any_of(cp.minimum(x, y) == -z, 2 ** abs(z) == cp.maximum([x, y]))),
        cp.all_of(cp.element([x, 3, y], z % 3) != 1) | cp.table([x, y], np.array([[1, 1], [1, 2]])),
        cp.dot([1.0, -2, np.int8(1)], [x, y, z]) <= 3,
    )
    expected = [
        [a, b, c]
        for a, b, c in itertools.product(range(-2, 4), repeat=3)
        if (abs(a) > b**2) ^ (c in (1, 2)) or min(a, b) == -c or 2 ** abs(c) == max(a, b)
        if [a, 3, b][c % 3] != 1 or (a, b) in [(1, 1), (1, 2)]
        if a - 2 * b + c <= 3
    ]
    assert len(expected) > 20
    assert sorted(found[x, y, z] for found in model.solutions()) == expected
    assert sum(1 for _ in model.solutions(x)) == len({row[0] for row in expected})


def test_the_shortest_tour_is_found():
    distance = np.random.default_rng(0).integers(1, 99, (7, 7))
    model = cp.Model()
    after = model.int_vars(7, 0, 6)
    model.require(cp.circuit(after))
    model.minimize(sum(cp.element(row, own) for row, own in zip(distance, after, strict=True)))
    tours = ([0, *rest, 0] for rest in itertools.permutations(range(1, 7)))
    outcome = model.solve()
    assert outcome.status == "optimal"
    assert outcome.objective == min(distance[tour[:-1], tour[1:]].sum() for tour in tours)


def test_optional_tasks_share_a_machine_and_a_crew():
    model = cp.Model()
    done = model.bool_vars(4, name="done")
    hours = [4, 3, 3, 2]
    tasks = [cp.Interval(model.int_var(0, 6), hours[at], done[at]) for at in range(4)]
    model.require(task.end <= 6 for task in tasks)
    model.require(cp.no_overlap(tasks[:3]), cp.cumulative(tasks, [1, 2, 2, 1], 2))
    model.maximise(cp.dot([5, 4, 4, 2], done))
    outcome = model.solve()
    assert (outcome.objective, outcome[done], outcome["done[1]"]) == (8, [0, 1, 1, 0], 1)


def test_improvements_stream_and_can_end_the_search():
    model, at = golomb(7)
    seen = []
    outcome = model.solve(on_improvement=seen.append, n_jobs=2)
    assert [own.objective for own in seen] == sorted({own.objective for own in seen})[::-1]
    assert seen[-1].solution[at] == outcome[at]
    assert (outcome.objective, outcome.bound) == (25, 25)

    model, at = golomb(13)
    assert model.solve(on_improvement=lambda _: True).status == "solved"
    with pytest.raises(ZeroDivisionError):
        model.solve(on_improvement=lambda _: 1 / 0)
    model.hint(dict(zip(at, [0, 2, 5, 25, 37, 43, 59, 70, 85, 89, 98, 99, 106], strict=True)))
    assert model.solve(bound=106).status == "optimal"


def test_the_budget_and_ctrl_c_keep_the_best_so_far():
    model, _ = golomb(14)
    began = time.perf_counter()
    assert model.solve(time_limit=0.3).status == "solved"
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    with pytest.warns(UserWarning, match="interrupted"):
        assert model.solve(time_limit=30).status == "solved"
    assert time.perf_counter() - began < 10
    with pytest.raises(TimeoutError):
        list(model.solutions(time_limit=0.1))


def test_the_roster_example_explains_its_conflict(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/roster.py"))
    printed = capsys.readouterr().out
    assert printed.startswith("optimal: at most 2 nights each")
    assert printed.split("can hold:\n")[1].split("\n")[:-1] == [
        "  Sat has day cover",
        "  Sat has night cover",
        *(f"  {nurse} is off on Sat" for nurse in ["Ada", "Ben", "Cleo"]),
    ]


def test_propagation_reports_what_is_left():
    model = cp.Model()
    x, y = model.int_var(0, 9, "x"), model.int_var(0, 9, "y")
    model.require(x + 3 == y, x != 2)
    assert model.propagate() == {"x": [range(2), range(3, 7)], "y": [range(3, 5), range(6, 10)]}
    model.require(x > y, name="backwards")
    assert model.propagate() is None
    outcome = model.solve()
    assert not outcome
    assert outcome.conflict == cp.Conflict(["backwards"], minimal=True)


def test_a_sum_built_one_term_at_a_time_may_be_long():
    model = cp.Model()
    grid = model.bool_vars((100, 500))
    model.require(sum(cell for row in grid for cell in row) == 1, cp.any_of(grid[7][9:10]))
    assert np.argwhere(model.solve()[grid]).tolist() == [[7, 9]]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda m, x: 0 <= x <= 5, TypeError, "neither true nor false"),
        (lambda m, x: x * 0.5, TypeError, "only whole numbers, not 0.5"),
        (lambda m, x: x / 2, TypeError, "divide with //"),
        (lambda m, x: x == "3", TypeError, "not str"),
        (lambda m, x: x + cp.Model().bool_var(), ValueError, "another model"),
        (lambda m, x: cp.Model().require(x > 1), ValueError, "another model"),
        (lambda m, x: m.int_var(0, 1, "x"), ValueError, "already a variable named 'x'"),
        (lambda m, x: m.int_var(5, 1), ValueError, "at least one value"),
        (lambda m, x: m.int_var(5), TypeError, "least and greatest"),
        (lambda m, x: cp.dot([1, 2], [x]), ValueError, "2 weights but 1 terms"),
        (lambda m, x: m.require(x, name="on"), ValueError, "`on` uses `x` as a condition"),
        (lambda m, x: m.require(cp.table([x], [[1, 2]])), ValueError, "row 1 has 2 values"),
        (lambda m, x: m.int_var(0, 2**40, "big"), ValueError, "`big` ranges from"),
        (lambda m, x: m.minimise(x**20), ValueError, "objective .* too large"),
        (lambda m, x: m.search([x], "fastest"), ValueError, "pick must be one of"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    def attempt():
        model = cp.Model()
        mistake(model, model.int_var(0, 9, "x"))
        model.solve()

    with pytest.raises(error, match=message):
        attempt()
