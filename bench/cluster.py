"""What Dask adds to each trial, and what bagging over partitions costs in accuracy."""

import time
import warnings
from collections.abc import Iterator
from statistics import median
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from common import flights, generated, log_loss, print_table, rmse
from distributed import Client, LocalCluster

import gumption

TRIALS, FOLDS = 6, 4
BAG_ROWS, TEST_ROWS, BAG_TRIALS = 64_000, 50_000, 3
PARTITIONS = (2, 4, 16)


class CountingClient(Client):
    tasks = 0

    def submit(self, *arguments: Any, **options: Any) -> Any:
        self.tasks += 1
        return super().submit(*arguments, **options)


def overhead(client: CountingClient, rows: int, threads: int, repeats: int) -> list[str]:
    """The same search here and on the cluster. The scheduler shares this process."""
    x, y = generated(rows)
    model = gumption.AutoClassifier(trials=TRIALS, folds=FOLDS, n_jobs=threads, verbose=False)

    def measure(on: Client | None) -> tuple[float, float]:
        start, cpu, client.tasks = time.perf_counter(), time.process_time(), 0
        model.set_params(client=on).fit(x, y)
        return time.perf_counter() - start, time.process_time() - cpu

    runs = [(measure(None)[0], *measure(client)) for _ in range(repeats)]
    local, remote, cpu = (median(figures) for figures in zip(*runs, strict=True))
    return [
        f"{rows:,}",
        str(client.tasks),
        f"{local:.2f}",
        f"{remote:.2f}",
        f"{1e3 * local * threads / client.tasks:.1f}",
        f"{1e3 * (remote - local) * threads / client.tasks:.1f}",
        f"{1e3 * cpu / client.tasks:.1f}",
    ]


def tables() -> Iterator[tuple[str, Any, pd.DataFrame, pd.Series]]:
    x, y = generated(BAG_ROWS + TEST_ROWS)
    yield "generated, log loss", gumption.AutoClassifier, pd.DataFrame(x), pd.Series(y.astype(int))
    frame = flights().dropna(subset="arr_delay").sample(BAG_ROWS + TEST_ROWS, random_state=0)
    frame = frame.reset_index(drop=True)
    yield "flights, RMSE", gumption.AutoRegressor, frame, frame.pop("arr_delay")


def bagging(client: Client, kind: Any, x: pd.DataFrame, y: pd.Series) -> Iterator[str]:
    """Each search tries the same number of candidates, so the whole table's does the same work."""
    train, test_x, test_y = (x[:BAG_ROWS], y[:BAG_ROWS]), x[BAG_ROWS:], y[BAG_ROWS:].to_numpy()

    def loss(data: Any, **params: Any) -> float:
        model = kind(trials=BAG_TRIALS, folds=FOLDS, verbose=False, **params).fit(*data)
        if kind is gumption.AutoRegressor:
            return rmse(test_y, model.predict(test_x))
        return log_loss(test_y.astype(np.int64), model.predict_proba(test_x))

    whole = loss(train)
    yield f"{whole:.4g}"
    for count in PARTITIONS:
        lazy = [dd.from_pandas(own, npartitions=count) for own in train]
        yield f"{loss(lazy, client=client, bagging=True) / whole - 1:+.1%}"


def main(threads: int, repeats: int) -> None:
    warnings.simplefilter("ignore", gumption.DataWarning)
    warnings.filterwarnings("ignore", "Sending large graph")
    local = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": local}
    with (
        LocalCluster(n_workers=threads, threads_per_worker=1, **options) as cluster,
        CountingClient(cluster) as client,
    ):
        client.run(exec, "import gumption")
        header = ["Rows", "Tasks", "Local, s", "Dask, s", "Work a task, ms", "Added a task, ms"]
        rows = (overhead(client, rows, threads, repeats) for rows in (200, 2_000, 20_000))
        print_table([*header, "Client and scheduler CPU a task, ms"], rows)
        print()
        header = [f"{BAG_ROWS:,} rows", "Whole table", *(f"{n} partitions" for n in PARTITIONS)]
        print_table(header, ([name, *bagging(client, *table)] for name, *table in tables()))
