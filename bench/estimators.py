"""The Python estimators against scikit-learn, its Intel extension and LightGBM."""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from statistics import median
from typing import Any

import lightgbm
import numpy as np
from common import generated, print_table
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import all_estimators
from threadpoolctl import threadpool_limits

import gumption

SCIKIT = dict(all_estimators())
SMALL = 1_000
# Quick calls are repeated for this long. A call that takes over SLOW_SECONDS is timed once.
LEAST_SECONDS, SLOW_SECONDS = 0.05, 2.0


def classes(rows: int) -> tuple[Any, Any]:
    x, y = generated(rows)
    return x, y.astype(np.int64)


def numbers(rows: int) -> tuple[Any, Any]:
    x, _ = generated(rows)
    noise = np.random.default_rng(2).standard_normal(rows)
    return x, x @ (3 / np.arange(1, 33)) + x[:, 1] * x[:, 2] + 2 * np.sin(2 * x[:, 3]) + noise


def few_columns(rows: int) -> tuple[Any, Any]:
    x, y = classes(rows)
    return x[:, :5].copy(), y


def codes(rows: int) -> tuple[Any, Any]:
    x, y = classes(rows)
    return np.digitize(x, [-1, -0.5, 0, 0.5, 1]), y


def words(rows: int, length: int = 100, vocabulary: int = 20_000) -> tuple[Any, Any]:
    """Sparse counts with a long tail; each of ten classes has some words of its own."""
    rng = np.random.default_rng(3)
    y = rng.integers(0, 10, rows)
    ranks = (vocabulary ** rng.random((rows, length))).astype(np.int64)
    columns = (ranks + 977 * y[:, None] * (rng.random(ranks.shape) < 0.03)) % vocabulary
    cells = np.ones(columns.size), (np.repeat(np.arange(rows), length), columns.ravel())
    return sparse.csr_matrix(cells, (rows, vocabulary)), y


@dataclass(frozen=True)
class Case:
    name: str
    data: Callable[[int], tuple[Any, Any]]
    large: int
    params: dict[str, Any] = field(default_factory=dict)
    intel: str | None = None  # The module of sklearnex that has it.


CASES = [
    Case("DecisionTreeClassifier", classes, 50_000),
    Case("DecisionTreeRegressor", numbers, 50_000),
    Case("RandomForestClassifier", classes, 20_000, intel="ensemble"),
    Case("RandomForestRegressor", numbers, 20_000, {"max_features": 0.33}, "ensemble"),
    Case("ExtraTreesClassifier", classes, 20_000),
    Case("ExtraTreesRegressor", numbers, 20_000, {"max_features": 0.33}),
    Case("ExtraTreesRegressor", numbers, 10_000),
    Case("LogisticRegression", classes, 200_000),
    Case("Ridge", numbers, 200_000),
    Case("ElasticNet", numbers, 200_000, {"alpha": 0.01}),
    Case("GaussianNB", classes, 200_000),
    Case("CategoricalNB", codes, 200_000),
    Case("MultinomialNB", words, 50_000),
    Case("LinearSVC", classes, 200_000),
    Case("SVC", classes, 8_000),
    Case("SVR", numbers, 8_000),
    Case("KNeighborsClassifier", classes, 20_000, intel="neighbors"),
    Case("KNeighborsClassifier", few_columns, 100_000, intel="neighbors"),
]


def seconds(work: Callable[[], object], repeats: int) -> float:
    times: list[float] = []
    while len(times) < repeats or sum(times) < LEAST_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        if times[-1] > SLOW_SECONDS:
            break
    return median(times)


def build(kind: Any, threads: int, params: dict[str, Any]) -> Any:
    """scikit-learn's logistic regression takes its threads from BLAS, and ignores `n_jobs`."""
    model = kind(**params)
    wanted = {"n_jobs": threads, "random_state": 0}
    if kind is SCIKIT["LogisticRegression"]:
        del wanted["n_jobs"]
    return model.set_params(**{k: v for k, v in wanted.items() if k in model.get_params()})


def compare(case: Case, rows: int, threads: int, repeats: int) -> Iterator[list[str]]:
    x, y = case.data(2 * rows)
    train, test = (x[:rows], y[:rows]), (x[rows:], y[rows:])

    def measure(kind: Any, params: dict[str, Any]) -> tuple[float, float, float]:
        model = build(kind, threads, params)
        fit = seconds(partial(model.fit, *train), repeats)
        predict = seconds(partial(model.predict, test[0]), repeats)
        # The rivals' idle threads spin for a while, and would slow whoever is timed next.
        score = model.score(*test)
        time.sleep(0.15)
        return fit, predict, score

    ours = measure(getattr(gumption, case.name), case.params)
    rivals = {"scikit-learn": SCIKIT[case.name]}
    if case.intel:
        rivals["intelex"] = getattr(import_module(f"sklearnex.{case.intel}"), case.name)
    for rival, kind in rivals.items():
        theirs = measure(kind, case.params)
        yield [
            " ".join([case.name, *(f"{name}={value}" for name, value in case.params.items())]),
            f"{rows:,} × {x.shape[1]:,}",
            rival,
            f"{1e3 * ours[0]:.3g}" if ours[0] < 0.1 else f"{1e3 * ours[0]:.0f}",
            f"{theirs[0] / ours[0]:.1f}×",
            f"{1e3 * ours[1]:.3g}" if ours[1] < 0.1 else f"{1e3 * ours[1]:.0f}",
            f"{theirs[1] / ours[1]:.1f}×",
            f"{ours[2]:.3f}",
            f"{theirs[2]:.3f}",
        ]


def one_row(repeats: int) -> Iterator[list[str]]:
    """One thread is the fastest way to do one row, for every library."""
    x, y = classes(5_000)
    booster = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(x, y)

    def microseconds(predict: Callable[[Any], object]) -> float:
        rows = [x[row : row + 1] for row in range(50)]
        return 1e6 * seconds(lambda: [predict(row) for row in rows], repeats) / len(rows)

    names = ["DecisionTreeClassifier", "RandomForestClassifier", "LogisticRegression", "Ridge"]
    for name in [*names, "HistGradientBoostingClassifier"]:
        ours = microseconds(getattr(gumption, name)().fit(x, y).predict)
        rivals = {"scikit-learn": SCIKIT[name]().fit(x, y).predict}
        if name not in names:
            rivals["LGBMClassifier"] = booster.predict
            rivals["lightgbm.Booster"] = partial(booster.booster_.predict, num_threads=1)
        for rival, predict in rivals.items():
            with threadpool_limits(1):
                theirs = microseconds(predict)
            yield [name, rival, f"{ours:.1f}", f"{theirs:.0f}", f"{theirs / ours:.1f}×"]


def start_up(repeats: int) -> list[str]:
    """A new process imports the library and loads 100 boosted trees."""
    x, y = classes(5_000)
    with tempfile.TemporaryDirectory() as folder:
        gumption.HistGradientBoostingClassifier().fit(x, y).save(f"{folder}/ours")
        lightgbm.LGBMClassifier(verbose=-1).fit(x, y).booster_.save_model(f"{folder}/theirs")
        bare = "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'pandas', 'pyarrow']))"
        theirs = "import lightgbm; lightgbm.Booster(model_file='theirs')"
        scripts = ["import gumption; gumption.load('ours')", theirs, f"{bare}; {theirs}"]
        run = partial(subprocess.run, cwd=folder, check=True)
        times = [seconds(partial(run, [sys.executable, "-c", own]), repeats) for own in scripts]
    return [f"{own:.2f}" for own in times]


def main(threads: int, repeats: int) -> None:
    warnings.simplefilter("error", ConvergenceWarning)
    header = ["Estimator", "Cells", "Rival", "Fit, ms", "Faster", "Predict, ms", "Faster"]
    jobs = [(case, rows) for case in CASES for rows in (SMALL, case.large)]
    with threadpool_limits(threads):
        lines = (line for job in jobs for line in compare(*job, threads, repeats))
        print_table([*header, "Accuracy or R²", "Rival's"], lines)
    print()
    print_table(["One row", "Rival", "Ours, µs", "Rival's, µs", "Faster"], one_row(repeats))
    print()
    header = ["Import and load, s", "LightGBM, s", "LightGBM without optional libraries, s"]
    print_table(header, [start_up(repeats)])
