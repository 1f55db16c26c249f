"""`gumption learn` against AutoGluon and FLAML: loss for the time, speed of answers, and size.

Results are kept in the work folder, so a run resumes. The rivals always have 60 s.
"""

import contextlib
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from common import ROOT, geometric_mean, held_out, print_table
from tables import Table, own_result, remembered, tables_in

import gumption

RIVAL_SECONDS = 60
BUDGETS = (1, 6, 20, 60)
BATCH_ROWS = 10_000
# AutoGluon's bagged portfolio, with folds in turn and no stacking, so that Ray is never started.
BAGGED = {"presets": "best", "dynamic_stacking": False, "num_stack_levels": 0}
BAGGED["ag_args_ensemble"] = {"fold_fitting_strategy": "sequential_local"}
Row = Sequence[object]
Result = dict[str, Any]


def speeds(predict: Callable[[pd.DataFrame], object], x: pd.DataFrame) -> Result:
    """The seconds for one row alone, and for each row of a batch."""

    def timed(rows: pd.DataFrame) -> float:
        start = perf_counter()
        predict(rows)
        return perf_counter() - start

    alone = median(timed(x.iloc[[at]]) for at in range(15))
    batch = x.sample(BATCH_ROWS, replace=True, random_state=0).reset_index(drop=True)
    return {"alone": alone, "batch": min(timed(batch), timed(batch)) / BATCH_ROWS}


def autogluon(table: Table, threads: int, **options: Any) -> Result:
    from autogluon.tabular import TabularPredictor

    (y, classes), test = table.rival_target, held_out(len(table.frame))
    x = table.frame.drop(columns=table.target)
    task = "regression" if table.regression else "binary" if len(classes) == 2 else "multiclass"
    metric = "rmse" if table.regression else "log_loss"
    with tempfile.TemporaryDirectory() as folder:
        model = TabularPredictor("_target", task, metric, f"{folder}/whole", verbosity=0)
        start = perf_counter()
        train = x[~test].assign(_target=y[~test])
        model.fit(train, time_limit=RIVAL_SECONDS, num_cpus=threads, **options)
        result = {"wall": perf_counter() - start}
        model.persist()
        predict = model.predict if table.regression else model.predict_proba
        result["loss"] = table.loss(test, predict(x[test]).to_numpy(np.float64), classes)
        if not options:
            files = Path(model.clone_for_deployment(f"{folder}/small")).rglob("*")
            result["bytes"] = sum(own.stat().st_size for own in files if own.is_file())
            result |= speeds(predict, x[test])
    return result


def flaml(table: Table, threads: int) -> Result:
    from flaml import AutoML

    (y, classes), x, test = table.rival_target, table.rival_features, held_out(len(table.frame))
    task, metric = ("regression", "rmse") if table.regression else ("classification", "log_loss")
    model = AutoML(time_budget=RIVAL_SECONDS, n_jobs=threads, seed=0, verbose=0)
    start = perf_counter()
    model.fit(x[~test], y[~test], task=task, metric=metric)
    wall, predict = (
        perf_counter() - start,
        model.predict if table.regression else model.predict_proba,
    )
    return {"wall": wall, "loss": table.loss(test, np.asarray(predict(x[test])), classes)}


RIVALS: dict[str, Callable[[Table, int], Result]] = {
    "default": autogluon,
    "best": partial(autogluon, **BAGGED),
    "flaml": flaml,
}


def rival(name: str, table: Table, threads: int) -> Result:
    def measure() -> Result:
        with contextlib.redirect_stdout(sys.stderr):
            return RIVALS[name](table, threads)

    return dict(remembered(f"{name}-{threads}/{table.name}", measure))


def summary(ratios: Sequence[float]) -> str:
    lower = sum(own < 1 for own in ratios)
    return f"{geometric_mean(ratios):.3f} ({lower} of {len(ratios)} lower)"


def against(
    seconds: float, names: Sequence[str], tables: list[Table], threads: int
) -> Iterator[Row]:
    """The ratio is to the lowest loss of the rivals named."""
    yield "Table", f"Loss at {seconds} s", "Seconds", "Standard errors off", *names, "Ratio"
    ratios, honest = [], 0
    for table in tables:
        theirs = [rival(name, table, threads)["loss"] for name in names]
        own = own_result(table, 0, seconds, threads)
        low, high = own["report"]["interval"]
        error = np.hypot(own["error"], (high - low) / 2 / 1.96)
        off = (own["loss"] - own["report"]["score"]) / error
        ratios.append(own["loss"] / min(theirs))
        honest += abs(off) <= 1.96
        figures = f"{own['loss']:.5g}", f"{own['wall']:.1f}", f"{off:+.1f}"
        yield table.name, *figures, *(f"{loss:.5g}" for loss in theirs), f"{ratios[-1]:.3f}"
    yield "All", "", "", f"{honest} within 1.96", *[""] * len(names), summary(ratios)


def answers(tables: list[Table], threads: int) -> Iterator[Row]:
    """Both get a data frame in Python. Ours had 6 s, which on average brings a lower loss."""
    yield "Table", "One row, ms", "AutoGluon", "Faster", "Batch, µs a row", "AutoGluon", "Faster"
    ratios = []
    warnings.simplefilter("ignore", gumption.DataWarning)
    for table in tables:
        theirs = rival("default", table, threads)
        model = gumption.load(own_result(table, 0, 6, threads)["report"]["model"])
        x = table.frame.drop(columns=table.target)[held_out(len(table.frame))]
        own = speeds(model.predict if table.regression else model.predict_proba, x)
        ratios.append([theirs[key] / own[key] for key in own])
        alone, batch = (
            [
                f"{unit * own[key]:.3g}",
                f"{unit * theirs[key]:.3g}",
                f"{theirs[key] / own[key]:.1f}×",
            ]
            for key, unit in (("alone", 1e3), ("batch", 1e6))
        )
        yield table.name, *alone, *batch
    means = [f"{geometric_mean(own):.1f}×" for own in zip(*ratios, strict=True)]
    yield "Geometric mean", "", "", means[0], "", "", means[1]


def sizes(tables: list[Table], threads: int) -> Iterator[Row]:
    """Ours has 6 s, and a tenth of the bytes of AutoGluon's model as cut down for deployment."""
    yield "Table", "kB", "AutoGluon's", "Loss over AutoGluon's"
    ratios = []
    for table in tables:
        theirs = rival("default", table, threads)
        own = own_result(table, 0, 6, threads, ["--max-size", str(theirs["bytes"] // 10)])
        ratios.append(own["loss"] / theirs["loss"])
        kilobytes = (
            f"{each / 1e3:,.0f}" for each in (own["report"]["model_bytes"], theirs["bytes"])
        )
        yield table.name, *kilobytes, f"{ratios[-1]:.3f}"
    yield "All", "", "", f"{summary(ratios)}; {sum(own <= 1.01 for own in ratios)} within 1%"


def budgets(tables: list[Table], threads: int) -> Iterator[Row]:
    """Also draws docs/budgets.svg."""
    from matplotlib import pyplot

    yield "Loss over that of AutoGluon's default", *(f"{own} s" for own in BUDGETS)
    figure, axes = pyplot.subplots(figsize=(6.4, 3.6), layout="constrained")
    ratios = []
    for table in tables:
        losses = [own_result(table, 0, seconds, threads)["loss"] for seconds in BUDGETS]
        ratios.append(np.divide(losses, rival("default", table, threads)["loss"]))
        axes.plot(BUDGETS, ratios[-1], color="0.75", linewidth=0.8)
        yield table.name, *(f"{own:.3f}" for own in ratios[-1])
    means = [geometric_mean(own) for own in np.transpose(ratios)]
    yield "Geometric mean", *(f"{own:.3f}" for own in means)
    axes.plot(BUDGETS, means, "o-", label="Geometric mean; a grey line is one table")
    axes.axhline(1, color="C3", linestyle="--", label="AutoGluon's default, given 60 s")
    axes.set(xscale="log", xlabel="Seconds given", ylabel="Test loss over AutoGluon's")
    axes.set_xticks(BUDGETS, map(str, BUDGETS))
    axes.legend()
    with pyplot.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(ROOT / "docs" / "budgets.svg", metadata={"Date": None})


PARTS: dict[str, Callable[[list[Table], int], Iterator[Row]]] = {
    "quick": partial(against, 6, ["default"]),
    "answers": answers,
    "sizes": sizes,
    "equal": partial(against, 60, ["default", "best"]),
    "flaml": partial(against, 6, ["flaml"]),
    "budgets": budgets,
}


def main(data: Path, names: Sequence[str], threads: int, _repeats: int) -> None:
    """`names` are parts and tables."""
    tables = list(tables_in(data, [own for own in names if own not in PARTS]))
    for part in [own for own in names if own in PARTS] or PARTS:
        rows = PARTS[part](tables, threads)
        print_table([str(own) for own in next(rows)], rows)
        print()
