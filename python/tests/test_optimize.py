import itertools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy.optimize import rosen

from gumption import optimize
from gumption.optimize import Bits, Choice, Integer, Permutation, Real, Score, Study


def bowl(x):
    return float(((x - 0.25) ** 2).sum())


def test_each_kind_of_variable_reaches_the_function_as_itself():
    space = {
        "rate": Real(1e-4, 1, log=True),
        "depth": range(2, 13),
        "kind": [min, max, None],
        "mask": Bits(4),
        "steps": Permutation("abc"),
    }

    def loss(rate, depth, kind, mask, steps):
        assert type(depth) is int
        wrong = (kind is not max) + (mask != [1, 0, 0, 1]).sum() + (steps != list("cab"))
        return math.log10(rate / 0.01) ** 2 + abs(depth - 7) + wrong

    best = optimize.minimize(loss, space, trials=5000).parameters
    assert (best["depth"], best["kind"], best["steps"]) == (7, max, list("cab"))
    assert best["mask"].tolist() == [True, False, False, True]
    assert best["rate"] == pytest.approx(0.01, rel=0.2)


def test_rosenbrock_is_solved_and_the_target_stops_the_search():
    found = optimize.minimize(rosen, [(-5, 5)] * 5, trials=50_000, target=1e-10)
    assert found.method == "cma-es"
    assert found.trials < 20_000
    np.testing.assert_allclose(found.parameters, 1, atol=1e-4)
    assert found.value == rosen(found.parameters) == found.curve[-1][1]


def test_the_way_of_running_changes_nothing(tmp_path):
    space, options = [(-1, 1)] * 3, {"trials": 400, "seed": 3}
    plain = optimize.minimize(bowl, space, **options)
    batched = optimize.minimize(lambda x: list(map(bowl, x)), space, vectorized=True, **options)
    with ThreadPoolExecutor(3) as pool:
        threaded = optimize.minimize(bowl, space, client=pool, **options)
    local = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    where = {"host": "tcp://127.0.0.1", "dashboard_address": None, "scheduler_kwargs": local}
    with LocalCluster(n_workers=1, processes=False, **where) as cluster, Client(cluster) as client:
        clustered = optimize.minimize(bowl, space, client=client, **options)
    calls = itertools.count()

    def breaking(x):
        if next(calls) == 123:
            raise KeyboardInterrupt
        return bowl(x)

    with pytest.raises(KeyboardInterrupt):
        optimize.minimize(breaking, space, checkpoint=tmp_path / "c", **options)
    resumed = optimize.minimize(breaking, space, checkpoint=tmp_path / "c", **options)
    assert next(calls) == 401
    for other in (batched, threaded, clustered, resumed):
        assert other.curve == plain.curve
    with pytest.raises(ValueError, match="another search"):
        optimize.minimize(bowl, [(-2, 1)] * 3, checkpoint=tmp_path / "c", **options)


def test_a_constraint_binds_where_lagrange_says():
    def inside_a_circle(x, y):
        return Score(x + y, constraints=[x * x + y * y - 1])

    found = optimize.maximize(inside_a_circle, {"x": (-2, 2), "y": (-2, 2)}, trials=3000)
    assert found.value == pytest.approx(math.sqrt(2), abs=1e-4)
    never = optimize.minimize(lambda x: Score(x, [2 - x]), Real(0, 1), trials=400)
    assert never.status == "stopped"
    assert never.best.violation == pytest.approx(1, abs=1e-3)
    with pytest.raises(ValueError, match="no trial was feasible"):
        _ = never.parameters


def test_a_front_has_the_known_volume():
    objectives = {"cost": "min", "gain": "max"}
    found = optimize.minimize(lambda x: (x * x, x), Real(0, 1), objectives=objectives, trials=3000)
    losses = [(own.value[0], -own.value[1]) for own in found.front]
    assert optimize.hypervolume(losses, [1, 0]) == pytest.approx(2 / 3, abs=0.01)


def test_an_archive_holds_the_best_of_each_kind():
    def weighed(mask):
        return Score(float(mask @ np.arange(1, 7)), behaviour=mask.sum())

    ones = {"ones": (-0.5, 6.5, 7)}
    found = optimize.maximize(weighed, Bits(6), behaviours=ones, trials=2000)
    assert sorted(own.value for own in found.archive) == [0, 6, 11, 15, 18, 20, 21]


def test_asking_and_telling_goes_on_after_pickling():
    study = Study({"n": Integer(0, 50), "c": Choice("ab")}, method="genetic")
    for _ in range(30):
        for trial in reversed(study.ask_all()):
            study.tell(trial, abs(trial.parameters["n"] - 31) + (trial.parameters["c"] == "a"))
        study = pickle.loads(pickle.dumps(study))
    assert study.result().parameters == {"n": 31, "c": "b"}
    with pytest.raises(ValueError, match="trial 0 is not out"):
        study.tell(0, 1.0)


def test_failures_are_counted_and_errors_are_not_hidden():
    def risky(x):
        return math.nan if x > 0.8 else 1 / (x > 0.2) + x

    with pytest.raises(ZeroDivisionError):
        optimize.minimize(risky, Real(0, 1), method="random")
    found = optimize.minimize(risky, Real(0, 1), method="random", catch=ZeroDivisionError)
    assert 20 < found.failures < 60
    assert 1.2 < found.value < 1.3
    with pytest.raises(ValueError, match="all 9 trials failed"):
        optimize.minimize(lambda x: None, Real(0, 1), trials=9)


def test_a_comparison_is_ranked():
    results = optimize.compare(bowl, [(-1, 1)] * 4, trials=1000)
    values = [own.value for own in results]
    assert values == sorted(values)
    assert results[0].method.endswith("cma-es")
    assert results[-1].method == "random"
    assert "cross-entropy" in results.page()._repr_html_()


@pytest.mark.parametrize(
    ("space", "options", "cause"),
    [
        ({"a": (3, 1)}, {}, "`a`: 3 is not below 1"),
        ({"a": 5}, {}, "`a` cannot be 5"),
        ([(0, 1)], {"method": "cmas"}, "cma-es"),
        ([(0, 1)], {"start": [2]}, "not a point"),
        ([(0, 1)], {"objectives": 2}, "should give 2"),
    ],
)
def test_mistakes_are_named(space, options, cause):
    with pytest.raises(ValueError, match=cause):
        optimize.minimize(bowl, space, **options)


def test_tours_equal_brute_force_however_the_cities_come(tmp_path):
    points = np.random.default_rng(1).uniform(size=(8, 2))
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    orders = ([0, *rest] for rest in itertools.permutations(range(1, 8)))
    least = min(apart[own, np.roll(own, 1)].sum() for own in orders)
    frame = pd.DataFrame({"name": list("abcdefgh"), "x": points[:, 0], "y": points[:, 1]})
    frame.to_csv(tmp_path / "cities.csv", index=False)
    tours = [optimize.tsp(own) for own in (points, frame, tmp_path / "cities.csv")]
    for tour in [*tours, optimize.tsp(distances=apart)]:
        assert (tour.status, tour.length) == ("optimal", pytest.approx(least))
    assert tours[1].names == [frame["name"][at] for at in tours[1].order]
    with pytest.raises(ValueError, match="distances="):
        optimize.tsp(apart)


def test_every_method_goes_round_a_circle():
    angles = np.random.default_rng(0).permutation(40) * math.tau / 40
    best = optimize.tsp(np.c_[np.cos(angles), np.sin(angles)], compare=True, trials=50)
    assert len(best.others) == 7
    for tour in [best, *best.others]:
        assert tour.length == pytest.approx(80 * math.sin(math.pi / 40))
