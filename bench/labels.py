"""What wrong labels cost, and what updating gives up against learning again."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from common import held_out, log_loss, print_table
from tables import Table, tables_in

import gumption

TRIALS = 12
FLIPPED = 0.1
UPDATES = 4


def measure(table: Table, threads: int) -> list[float]:
    x, test = table.frame.drop(columns=table.target), held_out(len(table.frame))
    classes, y = np.unique(table.cells[table.target], return_inverse=True)
    rng = np.random.default_rng(0)
    train = rng.permutation(np.flatnonzero(~test))
    wrong, noisy = train[: int(FLIPPED * len(train))], y.copy()
    noisy[wrong] = (y[wrong] + rng.integers(1, len(classes), len(wrong))) % len(classes)

    def learned(labels: Any, rows: Any, **options: Any) -> Any:
        model = gumption.AutoClassifier(trials=TRIALS, folds=5, n_jobs=threads, **options)
        return model.fit(x.iloc[rows], labels[rows])

    def loss(model: Any) -> float:
        return log_loss(y[test], model.predict_proba(x[test]))

    rows = np.sort(train)
    clean, flipped = learned(y, rows), learned(noisy, rows, mislabelled=len(wrong))
    alone = [learned(labels, rows, single=True) for labels in (y, noisy)]
    scores = [model.score(x[test], y[test]) for model in (clean, flipped, *alone)]
    listed = [rows[own["row"] - 1] for own in flipped.report_["mislabelled"]]

    first, *later = np.array_split(train, UPDATES + 1)
    model = gumption.AutoClassifier(trials=TRIALS, folds=5, n_jobs=threads)
    losses = [loss(model.partial_fit(x.iloc[first], y[first], classes=range(len(classes))))]
    for own in later:
        model.partial_fit(x.iloc[own], y[own])
    return [*scores, np.isin(listed, wrong).mean(), *losses, loss(model), loss(clean)]


def main(data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    warnings.simplefilter("ignore")
    tables = [table for table in tables_in(data, names) if not table.regression]
    figures = {table.name: measure(table, threads) for table in tables}
    figures["Mean"] = np.mean(list(figures.values()), axis=0).tolist()
    header = ["Table", "Ensemble", "Flipped", "Single", "Flipped", "Listed rightly"]
    header += ["Loss from a fifth", "Updated", "From all"]
    print_table(header, ([name, *(f"{own:.4f}" for own in row)] for name, row in figures.items()))
