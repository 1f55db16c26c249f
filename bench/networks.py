"""Whole fits of networks on real tables, against scikit-learn's MLP and pytabkit's RealMLP."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import pandas as pd
import torch
from common import geometric_mean, held_out, log_loss, print_table, rmse
from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor
from sklearn import neural_network
from tables import SMALL_ROWS, Table, remembered, tables_in
from threadpoolctl import threadpool_limits

import gumption

EPOCHS = (16, 32, 64, 128, 256)
EQUAL = 1.01
"""A loss within this factor of the rival's counts as equal."""


def measure(table: Table, x: pd.DataFrame, make: Callable[[], Any], splits: int) -> list[float]:
    """The median seconds of a fit, and the mean test loss."""
    y = table.frame[table.target].to_numpy()
    y = (y - y.mean()) / y.std() if table.regression else pd.factorize(y)[0]
    seconds, losses = [], []
    for split in range(splits):
        test, model, start = held_out(len(y), split), make(), time.perf_counter()
        model.fit(x[~test], y[~test])
        seconds.append(time.perf_counter() - start)
        if table.regression:
            losses.append(rmse(y[test], model.predict(x[test])))
        else:
            losses.append(log_loss(y[test], model.predict_proba(x[test])))
    return [median(seconds), mean(losses)]


def filled(table: Table) -> pd.DataFrame:
    """Neither rival takes missing numbers."""
    x = table.rival_features.dropna(axis=1, how="all")
    return x.fillna(x.median(numeric_only=True))


def against_scikit_learn(table: Table, threads: int, splits: int) -> list[list[float]]:
    """The same settings, on standardised single-precision columns, which suit the rival best."""
    x = pd.get_dummies(filled(table), dtype=float)
    x = ((x - x.mean()) / x.std().replace(0, 1)).astype(np.float32)
    name = "MLPRegressor" if table.regression else "MLPClassifier"
    settings = {"early_stopping": False, "random_state": 0}
    theirs = []
    for count in sorted({1, threads}):
        with threadpool_limits(count):
            theirs.append(
                measure(table, x, lambda: getattr(neural_network, name)(**settings), splits)
            )
    return [
        measure(table, x, lambda: getattr(gumption, name)(**settings, n_jobs=threads), splits),
        min(theirs),
    ]


def against_realmlp(table: Table, threads: int, splits: int) -> list[list[float]]:
    """Our fewest epochs that reach the rival's loss. Both hold out a fifth of the rows."""
    x = filled(table)

    def rival() -> Any:
        common = {"device": "cpu", "n_threads": threads, "random_state": 0, "verbosity": 0}
        if table.regression:
            return RealMLP_TD_Regressor(**common)
        # Its authors' settings for log loss.
        return RealMLP_TD_Classifier(**common, val_metric_name="cross_entropy", use_ls=False)

    theirs = remembered(f"RealMLP/{table.name}-{splits}", lambda: measure(table, x, rival, splits))
    kind = gumption.TableNetworkRegressor if table.regression else gumption.TableNetworkClassifier
    for epochs in EPOCHS:
        ours = measure(
            table,
            x,
            lambda n=epochs: kind(epochs=n, validation_fraction=0.2, n_jobs=threads),
            splits,
        )
        if ours[1] <= EQUAL * theirs[1]:
            break
    return [ours, theirs]


def main(job: str, data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    torch.set_num_threads(threads)
    compare = against_realmlp if job == "realmlp" else against_scikit_learn
    ratios: list[tuple[float, float]] = []

    def rows() -> Iterator[list[str]]:
        for table in tables_in(data, names):
            ours, theirs = compare(table, threads, repeats if len(table.frame) < SMALL_ROWS else 1)
            ratios.append((theirs[0] / ours[0], ours[1] / theirs[1]))
            figures = [f"{own:.3g}" for own in (ours[0], theirs[0], ours[1], theirs[1])]
            yield [table.name, *figures, f"{ratios[-1][0]:.1f}×", f"{ratios[-1][1]:.3f}"]
        speed, loss = (geometric_mean(own) for own in zip(*ratios, strict=True))
        yield ["geometric mean", "", "", "", "", f"{speed:.1f}×", f"{loss:.3f}"]

    print_table(
        ["table", "our s", "their s", "our loss", "their loss", "speed", "loss ratio"], rows()
    )
