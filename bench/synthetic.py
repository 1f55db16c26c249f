"""A GAN's rows: the modes that it covers, and what a classifier learns from them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from common import held_out, print_table
from tables import Table, tables_in

from gumption import nn

SPREAD = 0.02


def ring(seed: int, **settings: Any) -> list[str]:
    """Eight Gaussians on a circle of radius 2, as in the unrolled GAN of Metz and others (2017)."""
    angles, rng = np.arange(8) * np.pi / 4, np.random.default_rng(seed)
    centres = 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    real = centres[rng.integers(8, size=5000)] + SPREAD * rng.standard_normal((5000, 2))
    made = nn.GAN(random_state=seed, **settings).fit(real).sample(10_000)
    shares = (np.linalg.norm(made[:, None] - centres, axis=2) < 3 * SPREAD).mean(axis=0)
    return [str(seed), *(f"{own:.1%}" for own in (shares.min(), shares.max(), shares.sum()))]


def accuracies(table: Table, **settings: Any) -> list[str]:
    real = table.rival_features.assign(y=table.cells[table.target].astype("category"))
    train, test = real[~held_out(len(real))], real[held_out(len(real))]
    made = pd.DataFrame(nn.GAN(**settings).fit(train).sample(len(train)))
    made = made.astype({name: real[name].dtype for name in made.select_dtypes(exclude="number")})

    def accuracy(rows: pd.DataFrame) -> float:
        columns = made.columns.drop("y")
        model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1, reg_lambda=1).fit(
            rows[columns], rows["y"]
        )
        return 100 * float(np.mean(model.predict(test[columns]) == test["y"]))

    guess, (own, synthetic) = (
        100 * test["y"].value_counts(normalize=True).max(),
        map(accuracy, (train, made)),
    )
    return [table.name, *(f"{figure:.1f}" for figure in (guess, own, synthetic, own - synthetic))]


def main(data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    header = ["Seed", "Emptiest mode", "Fullest", "Within three spreads of any"]
    print_table(header, (ring(seed, n_jobs=threads) for seed in range(repeats)))
    print()
    rows = (accuracies(own, n_jobs=threads) for own in tables_in(data, names) if not own.regression)
    print_table(["Table", "Commonest class", "From real rows", "From synthetic", "Gap"], rows)
