"""`gumption learn` on real tables: its time against the budget, and its loss against rivals'.

The rivals run with their defaults. They get strings as categories and dates as their parts, and
their losses are kept in the work folder, since these do not depend on the clock.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean, median
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
from common import RELEASE, WORK, Floats, geometric_mean, held_out, log_loss, print_table, rmse

SMALL_ROWS = 5_000
RATIO_LIMITS = (0.8, 1.25)


@dataclass
class Table:
    name: str
    path: Path
    target: str
    regression: bool

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.read_csv(self.path, keep_default_na=False, na_values=[""], low_memory=False)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every cell as it is written in the file."""
        return pd.read_csv(self.path, dtype=str, na_filter=False)

    @cached_property
    def rival_features(self) -> pd.DataFrame:
        parts: list[pd.Series[Any]] = []
        for _, column in self.frame.drop(columns=self.target).items():
            if column.dtype.kind in "iufb":
                parts.append(column)
            elif column.dropna().str.contains(r"^\d{1,4}[-/]\d\d?[-/]\d{2,4}\b").all():
                dates = pd.to_datetime(column, format="mixed").dt
                parts += [dates.year, dates.month, dates.dayofyear, dates.weekday, dates.hour]
            else:
                parts.append(column.fillna("").astype("category"))
        return pd.concat(parts, axis=1, keys=[f"x{at}" for at in range(len(parts))])

    @cached_property
    def rival_target(self) -> tuple[Any, list[str]]:
        """The numbers; or the classes' numbers, and each class as it is written."""
        if self.regression:
            return self.frame[self.target].to_numpy(), []
        y, values = pd.factorize(self.frame[self.target].to_numpy(), sort=True)
        spelling = dict(zip(self.frame[self.target], self.cells[self.target], strict=True))
        return y, [spelling[value] for value in values]

    def standard_error(self, rows: Any, predicted: Floats, classes: Sequence[str]) -> float:
        """Of the loss, by a jackknife over twenty blocks."""
        places, blocks = np.flatnonzero(rows), np.arange(len(predicted)) % 20
        kept = (blocks != block for block in range(20))
        losses = [self.loss(places[own], predicted[own], classes) for own in kept]
        return float(np.std(losses) * np.sqrt(19))

    def loss(self, rows: Any, predicted: Floats, classes: Sequence[str]) -> float:
        truth = self.cells[self.target][rows]
        if self.regression:
            return rmse(truth.to_numpy(np.float64), predicted.ravel())
        return log_loss(np.array([classes.index(label) for label in truth]), predicted)


def fit_lightgbm(table: Table, x: pd.DataFrame, y: Any, threads: int) -> Any:
    kind = lightgbm.LGBMRegressor if table.regression else lightgbm.LGBMClassifier
    return kind(n_jobs=threads, verbose=-1).fit(x, y)


def fit_catboost(table: Table, x: pd.DataFrame, y: Any, threads: int) -> Any:
    kind = catboost.CatBoostRegressor if table.regression else catboost.CatBoostClassifier
    categories = list(x.select_dtypes("category").columns)
    model = kind(thread_count=threads, verbose=0, allow_writing_files=False)
    return model.fit(x, y, cat_features=categories)


RIVALS: dict[str, Callable[[Table, pd.DataFrame, Any, int], Any]] = {
    "LightGBM": fit_lightgbm,
    "CatBoost": fit_catboost,
}


def remembered(key: str, measure: Callable[[], Any]) -> Any:
    """A result from an earlier run if there is one, so that a benchmark can resume."""
    path = WORK / "results" / f"{key}.json"
    if not path.exists():
        result = json.dumps(measure())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(result)
    return json.loads(path.read_text())


def rival_loss(rival: str, table: Table, split: int, threads: int) -> float:
    def measure() -> float:
        x, test = table.rival_features, held_out(len(table.frame), split)
        y, classes = table.rival_target
        model = RIVALS[rival](table, x[~test], y[~test], threads)
        predict = model.predict if table.regression else model.predict_proba
        return table.loss(test, predict(x[test]), classes)

    return float(remembered(f"{rival}/{table.name}-{split}", measure))


def own_result(
    table: Table, split: int, seconds: float, threads: int, flags: Sequence[str] = ()
) -> dict[str, Any]:
    """The wall time of the whole command, its test loss and its report. The model is kept."""
    build = int((RELEASE / "gumption").stat().st_mtime)
    key = f"gumption-{build}/{table.name}-{split}-{seconds}s-{threads}{''.join(flags)}"
    model = str(WORK / "results" / f"{key}.gum")

    def measure() -> dict[str, Any]:
        test = held_out(len(table.cells), split)
        with tempfile.TemporaryDirectory() as folder:
            train_file, test_file = f"{folder}/a.csv", f"{folder}/b.csv"
            Path(model).parent.mkdir(parents=True, exist_ok=True)
            table.cells[~test].to_csv(train_file, index=False)
            table.cells[test].drop(columns=table.target).to_csv(test_file, index=False)
            options = ["--time", str(seconds), "--threads", str(threads), "--out", model, "--json"]
            options += flags
            start = time.perf_counter()
            report = json.loads(gumption("learn", train_file, "--target", table.target, *options))
            wall = time.perf_counter() - start
            gumption("predict", model, test_file, "--out", f"{folder}/answers.csv")
            answers = pd.read_csv(f"{folder}/answers.csv", na_filter=False)
        predicted = answers.iloc[:, 0 if table.regression else 1 :].to_numpy(np.float64)
        if (report["task"] == "regression") != table.regression:
            raise ValueError(f"{table.name} was taken for a {report['task']} task")
        scored = test, predicted, report["classes"]
        loss, error = table.loss(*scored), table.standard_error(*scored)
        return {"wall": wall, "loss": loss, "error": error, "report": report}

    return dict(remembered(key, measure))


def gumption(*words: str) -> str:
    done = subprocess.run([RELEASE / "gumption", *words], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def tables_in(data: Path, names: Sequence[str]) -> Iterator[Table]:
    index = pd.read_csv(data / "index.tsv", sep="\t")
    for name, target, task in zip(index["name"], index["target"], index["task"], strict=True):
        if not names or name in names:
            yield Table(name, next(data.glob(f"{name}.csv*")), target, task == "regression")


def main(
    data: Path, names: Sequence[str], seconds: float, threads: int, splits: int, once: Sequence[str]
) -> None:
    """Losses are the first split's. Ratios take `splits` of each small table that is not `once`."""
    wins = dict.fromkeys(RIVALS, 0)
    ratios: dict[str, list[float]] = {rival: [] for rival in RIVALS}
    walls: list[float] = []

    def row(table: Table) -> list[str]:
        tried = range(splits if len(table.frame) < SMALL_ROWS and table.name not in once else 1)
        ours = [own_result(table, split, seconds, threads) for split in tried]
        walls.extend(result["wall"] for result in ours)
        first = ours[0]
        cells = [table.name, f"{first['wall']:.1f}", f"{first['report']['score']:.5g}"]
        cells.append(f"{first['loss']:.5g}")
        for rival in RIVALS:
            theirs = [rival_loss(rival, table, split, threads) for split in tried]
            ratio = mean(result["loss"] for result in ours) / mean(theirs)
            wins[rival] += first["loss"] < theirs[0]
            ratios[rival].append(float(np.clip(ratio, *RATIO_LIMITS)))
            cells += [f"{theirs[0]:.5g}", f"{ratio:.3f}"]
        return cells

    header = ["Table", "Seconds", "Expected", "Test loss"]
    header += [title for rival in RIVALS for title in (rival, "Ratio")]
    print_table(header, map(row, tables_in(data, names)))
    print(f"\nThe longest run took {max(walls):.2f} s of {seconds:g}.")
    for rival, own in ratios.items():
        print(
            f"Against {rival}: lower on {wins[rival]} of {len(own)}; clipped ratios have geometric "
            f"mean {geometric_mean(own):.3f}, median {median(own):.3f}, worst {max(own):.3f}."
        )
