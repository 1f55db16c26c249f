"""Leaf-wise boosting against LightGBM, with the same settings, cells and threads."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import lightgbm
import numpy as np
from common import RELEASE, Floats, flights, generated, log_loss, print_table, rmse

ROUNDS, LEAVES, RATE = 200, 63, 0.1
SIZES = (5_000, 50_000, 300_000)


@dataclass(frozen=True)
class Problem:
    name: str
    x: Floats
    y: Floats
    test_x: Floats
    test_y: Floats
    levels: dict[int, int]  # The number of levels in each category column.
    regression: bool

    def loss(self, predicted: Floats) -> float:
        if self.regression:
            return rmse(self.test_y, predicted)
        return log_loss(self.test_y.astype(np.int64), predicted.reshape(-1, 2))


def problems() -> Iterator[Problem]:
    x, y = generated(max(SIZES) + 100_000)
    for rows in SIZES:
        yield Problem("generated", x[:rows], y[:rows], x[-100_000:], y[-100_000:], {}, False)

    frame = flights().dropna(subset="arr_delay").drop(columns=["year", "time_hour"])
    frame = frame.sample(frac=1, random_state=0)
    y, levels = frame.pop("arr_delay").to_numpy(np.float64), {}
    for name in ("carrier", "tailnum", "origin", "dest"):
        frame[name], names = frame[name].factorize()
        levels[list(frame.columns).index(name)] = len(names)
    x = np.ascontiguousarray(frame.to_numpy(np.float64))
    for rows in SIZES:
        yield Problem("flights", x[:rows], y[:rows], x[max(SIZES) :], y[max(SIZES) :], levels, True)


def run_lightgbm(problem: Problem, threads: int, layout: str) -> tuple[float, float, float]:
    settings = {
        "objective": "regression" if problem.regression else "binary",
        "num_leaves": LEAVES,
        "learning_rate": RATE,
        "num_threads": threads,
        "verbose": -1,
        layout: True,
    }
    start = time.perf_counter()
    data = lightgbm.Dataset(problem.x, problem.y, categorical_feature=list(problem.levels))
    model = lightgbm.train(settings, data, ROUNDS)
    fitted = time.perf_counter()
    predicted = np.asarray(model.predict(problem.test_x, num_threads=threads))
    done = time.perf_counter()
    if not problem.regression:
        predicted = np.column_stack([1 - predicted, predicted])
    return fitted - start, done - fitted, problem.loss(predicted)


def run_gumption(problem: Problem, threads: int) -> tuple[float, float, float]:
    features = [
        {"category": problem.levels[column]} if column in problem.levels else "number"
        for column in range(problem.x.shape[1])
    ]
    task = "regression" if problem.regression else {"classes": 2}
    job: dict[str, object] = {
        "signature": {"features": features, "task": task},
        "settings": {"rounds": ROUNDS, "leaves": LEAVES, "rate": RATE},
        "threads": threads,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, cells in (("x", problem.x), ("y", problem.y), ("test_x", problem.test_x)):
            job[name] = f"{folder}/{name}"
            cells.tofile(f"{folder}/{name}")
        Path(folder, "job").write_text(json.dumps(job))
        output = subprocess.check_output([RELEASE / "examples/boost_speed", f"{folder}/job"])
    result = json.loads(output)
    loss = problem.loss(np.array(result["predictions"]))
    return result["fit_seconds"], result["predict_seconds"], loss


def compare(problem: Problem, threads: int, repeats: int) -> list[str]:
    """LightGBM gets whichever of its two histogram layouts is faster."""
    layouts = ("force_col_wise", "force_row_wise")
    runs = [
        [run_gumption(problem, threads), *(run_lightgbm(problem, threads, way) for way in layouts)]
        for _ in range(repeats)
    ]
    ours, *rivals = (
        [median(figures) for figures in zip(*own, strict=True)] for own in zip(*runs, strict=True)
    )
    rival = min(rivals)
    return [
        problem.name,
        f"{len(problem.y):,}",
        f"{ours[0]:.3f}",
        f"{rival[0]:.3f}",
        f"{rival[0] / ours[0]:.1f}×",
        f"{ours[2]:.4g}",
        f"{rival[2]:.4g}",
        f"{rival[1] / ours[1]:.0f}×",
    ]


def main(threads: int, repeats: int) -> None:
    header = ["Data", "Rows", "Fit, s", "LightGBM, s", "Faster", "Loss", "LightGBM's", "Prediction"]
    print_table(header, (compare(problem, threads, repeats) for problem in problems()))
