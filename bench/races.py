"""Boosting from Python: the time to a loss, with each library's fastest settings for that loss.

The loss is LightGBM's least in 300 rounds of 63 leaves at rate 0.1, plus 1%. Each library then
changes one setting at a time, and keeps what gets there sooner. Binning is included.
"""

import resource
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from math import inf
from multiprocessing import get_context
from statistics import median
from time import perf_counter
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from common import Floats, flights, generated, geometric_mean, log_loss, print_table, rmse
from scipy import sparse, special

import gumption

TEST_ROWS, MOST_ROUNDS, STRIDE = 20_000, 600, 2
Settings = dict[str, Any]
Row = Sequence[object]

USUAL: Settings = {"rate": 0.1, "depth": 6, "bins": 255, "columns": 1.0, "rows": 1.0}
CHOICES: dict[str, list[Any]] = {
    "bins": [63, 31, 255],
    "rate": [0.2, 0.35, 0.1],
    "depth": [4, 5, 8, 6],
    "columns": [0.5, 0.2],
    "rows": [0.5],
}
LIGHTGBM_CHOICES: dict[str, list[Any]] = {
    "own": [
        {"force_col_wise": True},
        {"force_row_wise": True},
        {"use_quantized_grad": True, "quant_train_renew_leaf": True},
        {"data_sample_strategy": "goss", "bagging_fraction": 1.0},
    ]
}


@dataclass(frozen=True)
class Problem:
    x: Any
    y: Floats
    test_x: Any
    test_y: Floats
    classes: int  # 0 for a number.

    @classmethod
    def of(cls, x: Any, y: Floats, classes: int) -> "Problem":
        return cls(x[TEST_ROWS:], y[TEST_ROWS:], x[:TEST_ROWS], y[:TEST_ROWS], classes)

    def loss(self, predicted: Floats) -> float:
        if not self.classes:
            return rmse(self.test_y, predicted)
        return log_loss(self.test_y.astype(np.int64), predicted)

    def staged(self, rounds: int, scores: Callable[[int, int], Any]) -> Iterator[tuple[int, float]]:
        """The loss after every few rounds, given the raw scores that a run of rounds adds."""
        total = 0.0
        for start in range(0, rounds - STRIDE + 1, STRIDE):
            total = total + scores(start, start + STRIDE)
            raw = np.column_stack([0 * total, total]) if self.classes == 2 else total
            yield start + STRIDE, self.loss(special.softmax(raw, axis=1) if self.classes else raw)


def dense(rows: int, columns: int = 30) -> Problem:
    return Problem.of(*generated(rows + TEST_ROWS, columns), 2)


def categorical() -> Problem:
    frame = flights().dropna(subset="arr_delay").drop(columns=["year", "time_hour"])
    frame = frame.sample(frac=1, random_state=0)
    y = frame.pop("arr_delay").to_numpy(np.float64)
    names = dict.fromkeys(("carrier", "tailnum", "origin", "dest"), "category")
    return Problem.of(frame.astype(names), y, 0)


def multiclass(rows: int = 50_000, classes: int = 10) -> Problem:
    rng = np.random.default_rng(2)
    x = rng.standard_normal((rows + TEST_ROWS, 30))
    hidden = np.column_stack([x[:, :6], x[:, :3] * x[:, 3:6], np.abs(x[:, 6:9])])
    scores = hidden @ rng.standard_normal((12, classes)) + rng.gumbel(size=(len(x), classes))
    return Problem.of(x, scores.argmax(axis=1).astype(np.float64), classes)


def words(rows: int = 50_000, columns: int = 5000, each: int = 40) -> Problem:
    """Counts of words whose frequencies follow Zipf's law. One word in twenty matters."""
    rng, count = np.random.default_rng(3), rows + TEST_ROWS
    drawn = (columns ** rng.random(count * each)).astype(np.int32) - 1
    cells = np.ones(len(drawn)), (np.arange(count, dtype=np.int32).repeat(each), drawn)
    x = sparse.csr_matrix(cells, shape=(count, columns))
    score = x @ (1.5 * rng.standard_normal(columns) * (rng.random(columns) < 0.05))
    return Problem.of(x, (score - score.mean() + rng.logistic(size=count) > 0) * 1.0, 2)


PROBLEMS: dict[str, Callable[[], Problem]] = {
    "dense, 5,000 × 30": lambda: dense(5000),
    "dense, 50,000 × 30": lambda: dense(50_000),
    "dense, 500,000 × 30": lambda: dense(500_000),
    "huge, 5,000,000 × 30": lambda: dense(5_000_000),
    "wide, 10,000 × 1,000": lambda: dense(10_000, 1000),
    "sparse, 50,000 × 5,000": words,
    "categorical, 307,000 × 14": categorical,
    "multiclass, 50,000 × 30, 10 classes": multiclass,
}


def fit_lightgbm(
    problem: Problem, own: Settings, threads: int, rounds: int, cap: float = inf
) -> tuple[Any, list[float]]:
    """The model, and the seconds at the end of each round."""
    aims = {0: {"objective": "regression"}, 2: {"objective": "binary"}}
    settings = aims.get(problem.classes, {"objective": "multiclass", "num_class": problem.classes})
    settings |= {"learning_rate": own["rate"], "num_leaves": 2 ** own["depth"] - 1}
    settings |= {"max_bin": own["bins"], "feature_fraction": own["columns"], "verbose": -1}
    settings |= {"bagging_fraction": own["rows"], "bagging_freq": 1, "num_threads": threads}
    start, times = perf_counter(), []

    def clock(state: Any) -> None:
        times.append(perf_counter() - start)
        if times[-1] > cap:
            raise lightgbm.EarlyStopException(state.iteration, [])

    data = lightgbm.Dataset(problem.x, problem.y)
    return lightgbm.train(settings | own.get("own", {}), data, rounds, callbacks=[clock]), times


def lightgbm_losses(problem: Problem, model: Any) -> Iterator[tuple[int, float]]:
    def scores(start: int, end: int) -> Any:
        return model.predict(problem.test_x, start, end - start, raw_score=True)

    return problem.staged(model.current_iteration(), scores)


def by_lightgbm(problem: Problem, own: Settings, threads: int, loss: float, cap: float) -> float:
    try:
        model, times = fit_lightgbm(problem, own, threads, MOST_ROUNDS, cap)
    except lightgbm.basic.LightGBMError:
        # Quantised gradients can fail one of its own checks.
        return inf
    return next((times[at - 1] for at, own in lightgbm_losses(problem, model) if own <= loss), inf)


def by_xgboost(problem: Problem, own: Settings, threads: int, loss: float, cap: float) -> float:
    aims = {0: {"objective": "reg:squarederror"}, 2: {"objective": "binary:logistic"}}
    many = {"objective": "multi:softprob", "num_class": problem.classes}
    settings = aims.get(problem.classes, many) | {"eta": own["rate"], "max_depth": own["depth"]}
    settings |= {"max_bin": own["bins"] + 1, "colsample_bytree": own["columns"]}
    settings |= {"subsample": own["rows"], "nthread": threads}
    start, times = perf_counter(), []

    class Clock(xgboost.callback.TrainingCallback):  # type: ignore[misc, unused-ignore]
        def after_iteration(self, *_: Any) -> bool:
            times.append(perf_counter() - start)
            return times[-1] > cap

    options = {"enable_categorical": True, "nthread": threads}
    data = xgboost.QuantileDMatrix(problem.x, problem.y, max_bin=own["bins"] + 1, **options)
    model = xgboost.train(settings, data, MOST_ROUNDS, callbacks=[Clock()])
    test = xgboost.DMatrix(problem.test_x, **options)

    def scores(start: int, end: int) -> Any:
        added = model.predict(test, output_margin=True, iteration_range=(start, end))
        test.set_base_margin(np.zeros_like(added))
        return added.astype(np.float64)

    losses = problem.staged(len(times), scores)
    return next((times[at - 1] for at, own in losses if own <= loss), inf)


def fit_ours(problem: Problem, own: Settings, threads: int, rounds: int) -> tuple[Any, float]:
    kinds = gumption.HistGradientBoostingRegressor, gumption.HistGradientBoostingClassifier
    model = kinds[problem.classes > 0](
        learning_rate=own["rate"],
        max_iter=rounds,
        max_leaf_nodes=2 ** own["depth"] - 1,
        max_bins=own["bins"],
        max_features=own["columns"],
        subsample=own["rows"],
        early_stopping=False,
        random_state=0,
        n_jobs=threads,
    )
    return model, timed(lambda: model.fit(problem.x, problem.y))


def by_ours(problem: Problem, own: Settings, threads: int, loss: float, cap: float) -> float:
    """A model has no stages, so the rounds are found by fitting again."""
    known: dict[int, tuple[float, float]] = {}

    def tried(rounds: int) -> bool:
        model, seconds = fit_ours(problem, own, threads, rounds)
        predict = model.predict_proba if problem.classes else model.predict
        known[rounds] = problem.loss(predict(problem.test_x)), seconds
        return known[rounds][0] <= loss

    few, many = 0, round(4 / own["rate"])
    while not tried(many):
        if known[many][1] > cap or many > MOST_ROUNDS or known[many] > known.get(few, (inf,)):
            return inf
        few, many = many, many * 3 // 2
    while many - few > max(STRIDE, many // 10) and known.get(few, (0, 0))[1] < cap:
        middle = (few + many) // 2
        few, many = (few, middle) if tried(middle) else (middle, many)
    return known[many][1]


def timed(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


LIBRARIES = {"LightGBM": by_lightgbm, "XGBoost": by_xgboost, "gumption": by_ours}


def race(names: Sequence[str], threads: int, _repeats: int) -> Iterator[Row]:
    yield "Data", "Loss", *(f"{name}, s" for name in LIBRARIES), "Faster"
    ratios, settings = [], dict.fromkeys(LIBRARIES, USUAL)
    for title, make in PROBLEMS.items():
        if names and title.split(",")[0] not in names:
            continue
        problem, is_huge = make(), title.startswith("huge")
        model, times = fit_lightgbm(problem, USUAL, threads, 300)
        loss, best = 1.01 * min(own for _, own in lightgbm_losses(problem, model)), {}
        for name, by in LIBRARIES.items():
            # The largest table starts from the last one's settings, and varies only their trees.
            choices = CHOICES | (LIGHTGBM_CHOICES if name == "LightGBM" else {})
            own = settings[name] if is_huge else USUAL
            choices = {"depth": [6, 8]} if is_huge else choices
            cap = times[-1] / (2 if is_huge else 1)
            best[name] = by(problem, own, threads, loss, cap)
            for key, value in [(each, value) for each in choices for value in choices[each]]:
                if own.get(key) != value:
                    seconds = by(problem, own | {key: value}, threads, loss, min(cap, best[name]))
                    if seconds < best[name]:
                        best[name], own = seconds, own | {key: value}
            settings[name] = own
        ratios.append(min(best["LightGBM"], best["XGBoost"]) / best["gumption"])
        yield title, f"{loss:.4g}", *(f"{own:.3g}" for own in best.values()), f"{ratios[-1]:.1f}×"
    yield "Geometric mean", *[""] * 4, f"{geometric_mean(ratios):.1f}×"


def prediction(_names: Sequence[str], threads: int, repeats: int) -> Iterator[Row]:
    """300 trees each, on 200,000 rows. Each side gets the faster of two layouts of the array."""
    yield "Rival", "Its loss", "Ours", "Its ns a row", "Ours", "Faster"
    problem, batch = dense(50_000), generated(200_000, 30)[0]
    layouts = [batch, np.asfortranarray(batch)]
    options = {"learning_rate": 0.1, "random_state": 0}
    theirs = lightgbm.LGBMClassifier(n_estimators=300, n_jobs=threads, verbose=-1, **options)
    cat = catboost.CatBoostClassifier(300, verbose=0, allow_writing_files=False, **options)
    options |= {"max_iter": 300, "early_stopping": False, "n_jobs": threads}
    for name, *models in (
        ("LightGBM", theirs, gumption.HistGradientBoostingClassifier(**options)),
        ("CatBoost", cat, gumption.ObliviousBoostingClassifier(**options)),
    ):
        losses, seconds = [], []
        for model in models:
            predict = model.fit(problem.x, problem.y).predict_proba
            losses.append(f"{problem.loss(predict(problem.test_x)):.4f}")
            runs = [[timed(lambda: predict(x)) for _ in range(repeats)] for x in layouts]  # noqa: B023
            seconds.append(min(map(median, runs)))
        nanoseconds = (f"{1e9 * own / len(batch):.0f}" for own in seconds)
        yield name, *losses, *nanoseconds, f"{seconds[0] / seconds[1]:.1f}×"


def peak_megabytes(name: str, kind: str, threads: int) -> float:
    x = np.random.default_rng(0).standard_normal((5_000_000, 30), dtype=np.dtype(kind))
    problem = Problem(x, (x[:, 0] > x[:, 1] * x[:, 2]) * 1.0, None, np.zeros(0), 2)
    if name:
        {"LightGBM": fit_lightgbm, "gumption": fit_ours}[name](problem, USUAL, threads, 5)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def memory(_names: Sequence[str], threads: int, _repeats: int) -> Iterator[Row]:
    yield "5,000,000 × 30, peak MB", "The array alone", "LightGBM", "gumption"
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        for kind in ("float64", "float32"):
            names = "", "LightGBM", "gumption"
            peaks = [pool.submit(peak_megabytes, name, kind, threads) for name in names]
            yield kind, *(f"{own.result():,.0f}" for own in peaks)


def scaling(_names: Sequence[str], threads: int, repeats: int) -> Iterator[Row]:
    yield "Job", "One thread, s", f"{threads} threads", "Faster"
    small, large = dense(20_000), dense(500_000)

    def search(count: int) -> float:
        model = gumption.AutoClassifier(trials=4, random_state=0, n_jobs=count, verbose=0)
        return timed(lambda: model.fit(pd.DataFrame(small.x[:5000]), small.y[:5000]))

    for title, seconds in (
        ("A search of four candidates, 5,000 rows", search),
        ("One booster, 20,000 rows", lambda count: fit_ours(small, USUAL, count, 200)[1]),
        ("One booster, 500,000 rows", lambda count: fit_ours(large, USUAL, count, 100)[1]),
    ):
        one, many = (median(seconds(count) for _ in range(repeats)) for count in (1, threads))
        yield title, f"{one:.3g}", f"{many:.3g}", f"{one / many:.2f}×"


def main(names: Sequence[str], threads: int, repeats: int) -> None:
    """`names` are among race, prediction, memory and scaling, and the first words of problems."""
    warnings.simplefilter("ignore", gumption.DataWarning)
    parts = {part.__name__: part for part in (memory, prediction, scaling, race)}
    for name in [own for own in names if own in parts] or parts:
        rows = parts[name]([own for own in names if own not in parts], threads, repeats)
        print_table([str(own) for own in next(rows)], rows)
        print()
