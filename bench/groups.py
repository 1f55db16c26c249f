"""How well `cluster` and `anomalies` recover hidden labels, against scikit-learn."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import Floats, print_table
from sklearn import cluster, datasets, ensemble, metrics, mixture, preprocessing

import gumption

SEEDS = 5
Case = tuple[str, pd.DataFrame, Any]


def read(folder: Path, name: str) -> tuple[pd.DataFrame, Any]:
    """A table without its target, and the target."""
    target = pd.read_csv(folder / "index.tsv", sep="\t", index_col=0).target[name]
    frame = pd.read_csv(next(folder.glob(f"{name}.csv*")), na_values="?")
    return frame.drop(columns=target), frame[target]


def encoded(frame: pd.DataFrame, labels: str = "one-hot") -> Floats:
    """Standardised numbers with medians for missing cells; labels one-hot, ordinal or dropped."""
    frame = frame.loc[:, frame.nunique() > 1]
    numbers = frame.select_dtypes("number")
    rest = frame.drop(columns=numbers.columns)
    parts = [preprocessing.scale(numbers.fillna(numbers.median()))] if numbers.size else []
    if rest.size and labels == "ordinal":
        parts.append(rest.apply(lambda column: column.factorize(sort=True)[0]))
    elif rest.size and (labels == "one-hot" or not parts):
        parts.append(pd.get_dummies(rest))
    return np.ascontiguousarray(np.hstack(parts), float)


def anomalous(folder: Path) -> Iterator[Case]:
    """Two tables as they are, and others in which the rarest class is thinned to 4%."""
    for name in ("mammography", "sick"):
        frame, y = read(folder, name)
        yield name, frame, y == y.value_counts().idxmin()
    thinned = [
        (name, *read(folder, name)) for name in ("spambase", "vehicle", "credit_g", "penguins")
    ]
    for name in ("breast_cancer", "wine", "digits"):
        thinned.append((name, *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)))
    for name, frame, y in thinned:
        is_odd = y == y.value_counts().idxmin()
        kept = y[is_odd].sample(max(8, (~is_odd).sum() // 25), random_state=0).index
        rows = ~is_odd | y.index.isin(kept)
        yield f"{name}, thinned", frame[rows], is_odd[rows]


def anomaly_row(name: str, frame: pd.DataFrame, is_odd: Any) -> list[str]:
    def rival(x: Floats, seed: int) -> Any:
        return -ensemble.IsolationForest(random_state=seed).fit(x).score_samples(x)

    runs = [
        [gumption.AnomalyDetector(random_state=seed).fit(frame).scores_ for seed in range(SEEDS)]
    ]
    for labels in ("one-hot", "ordinal", "dropped"):
        runs.append([rival(encoded(frame, labels), seed) for seed in range(SEEDS)])
    return [
        name,
        *(f"{np.mean([metrics.roc_auc_score(is_odd, own) for own in run]):.3f}" for run in runs),
    ]


def grouped(folder: Path) -> Iterator[Case]:
    blobs, sheared = datasets.make_blobs(1500, 2, centers=4, cluster_std=0.7, random_state=31)
    made = {
        "6 blobs in 8 columns": datasets.make_blobs(
            3000, 8, centers=6, cluster_std=2, random_state=30
        ),
        "4 sheared blobs": (blobs @ [[1, 0.8], [0.5, 0.7]], sheared),
        "3 uneven blobs": datasets.make_blobs(
            [2000, 300, 100], 4, cluster_std=[2, 1, 0.5], random_state=32
        ),
        "2 moons": datasets.make_moons(3000, noise=0.08, random_state=33),
        "2 rings": datasets.make_circles(3000, factor=0.4, noise=0.07, random_state=34),
    }
    for name in ("iris", "wine", "breast_cancer", "digits"):
        made[name] = getattr(datasets, f"load_{name}")(return_X_y=True)
    yield from ((name, pd.DataFrame(x), y) for name, (x, y) in made.items())
    yield from ((name, *read(folder, name)) for name in ("penguins", "segment", "soybean", "cnae9"))


def cluster_row(name: str, frame: pd.DataFrame, y: Any, threads: int) -> list[str]:
    x, start = encoded(frame), time.perf_counter()
    ours = gumption.AutoClusterer(n_jobs=threads).fit(frame)
    seconds = time.perf_counter() - start
    means = [cluster.KMeans(k, n_init=4, random_state=0).fit_predict(x) for k in range(2, 21)]
    distances = metrics.pairwise_distances(x)
    mixtures = [
        mixture.GaussianMixture(
            k, covariance_type="full" if x.shape[1] <= 20 else "diag", random_state=0
        ).fit(x)
        for k in range(2, 21)
    ]
    found = [
        ours.labels_,
        max(means, key=lambda own: metrics.silhouette_score(distances, own, metric="precomputed")),
        min(mixtures, key=lambda own: own.bic(x)).predict(x),
        cluster.HDBSCAN(max(5, len(x) // 100), copy=True).fit_predict(x),
    ]
    cells = [f"{metrics.adjusted_rand_score(y, own):.2f} ({own.max() + 1})" for own in found]
    return [name, str(len(set(y))), f"{ours.method_}, {seconds:.1f} s", *cells]


def main(folder: Path, threads: int) -> None:
    print(f"Mean AUC of {SEEDS} seeds. IsolationForest is shown by its encoding of labels.\n")
    print_table(
        ["Table", "gumption", "One-hot", "Ordinal", "Labels dropped"],
        (anomaly_row(*case) for case in anomalous(folder)),
    )
    print("\nThe adjusted Rand index, and the number of clusters chosen.\n")
    print_table(
        [
            "Table",
            "Classes",
            "Chosen",
            "gumption",
            "KMeans by silhouette",
            "Mixture by BIC",
            "HDBSCAN",
        ],
        (cluster_row(*case, threads) for case in grouped(folder)),
    )
