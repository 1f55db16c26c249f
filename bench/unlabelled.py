"""Clustering and anomaly detection against scikit-learn and SciPy."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import groups
import numpy as np
from common import Floats, print_table
from groups import encoded, read
from joblib import parallel_backend
from scipy.cluster import hierarchy
from sklearn import cluster, datasets, ensemble, metrics, mixture
from threadpoolctl import threadpool_limits

import gumption

# A rival's call that takes longer than this is timed once.
SLOW_SECONDS = 1.5
Row = tuple[str, str, float, float, str]


def blobs(rows: int, columns: int, centres: int, spread: float) -> Floats:
    x = datasets.make_blobs(rows, columns, centers=centres, cluster_std=spread, random_state=0)[0]
    return np.asarray(x)


def timed(work: Callable[[int], Any], repeats: int) -> tuple[float, list[Any]]:
    """The median time of some work, and its results for each seed."""
    times: list[float] = []
    results = []
    while len(times) < repeats and sum(times[:1]) < SLOW_SECONDS:
        start = time.perf_counter()
        results.append(work(len(times)))
        times.append(time.perf_counter() - start)
    return median(times), results


class Race:
    def __init__(self, folder: Path, threads: int, repeats: int) -> None:
        self.threads, self.repeats = threads, repeats
        self.letter = encoded(read(folder, "letter")[0])
        self.housing = encoded(read(folder, "california_housing")[0].select_dtypes("number"))

    def fit(self, rival: Any, name: str, x: Floats, **params: Any) -> tuple[float, float, Any, Any]:
        """Both times, then both lists of fitted estimators. Each gets the parameters it has."""

        def work(module: Any, seed: int) -> Any:
            model = getattr(module, name)()
            wanted = params | {"random_state": seed, "n_jobs": self.threads}
            model.set_params(**{key: wanted[key] for key in wanted.keys() & model.get_params()})
            return model.fit(x)

        ours, theirs = (timed(partial(work, own), self.repeats) for own in (gumption, rival))
        return ours[0], theirs[0], ours[1], theirs[1]

    def centres(self) -> Iterator[Row]:
        tables = [
            ("200,000 × 30, 64 clusters", blobs(200_000, 30, 200, 6), 64),
            ("500,000 × 3, 10 clusters", blobs(500_000, 3, 30, 2), 10),
            ("20,000 × 300, 20 clusters", blobs(20_000, 300, 50, 20), 20),
            ("letter, 26 clusters", self.letter, 26),
        ]
        for label, x, k in tables:
            start = cluster.kmeans_plusplus(x[:20_000], k, random_state=0)[0]
            # scikit-learn has two algorithms, and is given the faster.
            runs = [
                self.fit(cluster, "KMeans", x, n_clusters=k, init=start, max_iter=50, algorithm=own)
                for own in ("lloyd", "elkan")
            ]
            ours, theirs, *models = min(runs, key=lambda own: own[1])
            yield "KMeans, same start", label, ours, theirs, inertias(*models)
        for name in ("KMeans", "MiniBatchKMeans", "BisectingKMeans"):
            for label, x, k in tables[::3]:
                ours, theirs, *models = self.fit(cluster, name, x, n_clusters=k)
                yield name, label, ours, theirs, inertias(*models)

    def mixtures(self) -> Iterator[Row]:
        tables = [
            ("100,000 × 10, 10 full", blobs(100_000, 10, 10, 5), 10, "full"),
            ("10,000 × 100, 5 full", blobs(10_000, 100, 5, 25), 5, "full"),
            ("100,000 × 30, 16 diagonal", blobs(100_000, 30, 16, 9), 16, "diag"),
            ("housing, 8 full", self.housing, 8, "full"),
        ]
        for label, x, k, kind in tables:
            params = {"n_components": k, "covariance_type": kind, "max_iter": 20, "tol": 0}
            params |= same_start(x, k, kind)
            ours, theirs, *models = self.fit(mixture, "GaussianMixture", x, **params)
            own, other = (np.mean([model.score(x) for model in side]) for side in models)
            yield (
                "GaussianMixture, same start",
                label,
                ours,
                theirs,
                f"log-likelihood {own:.3f} against {other:.3f}",
            )

    def density(self) -> Iterator[Row]:
        flat, wide = blobs(100_000, 2, 30, 0.3), blobs(20_000, 50, 10, 1)
        tables = [
            ("100,000 × 2", flat, 0.05),
            ("20,000 × 50", wide, 8.0),
            ("letter", self.letter, 1.3),
            ("housing", self.housing, 0.4),
        ]
        for label, x, radius in tables:
            ours, theirs, *models = self.fit(cluster, "DBSCAN", x, eps=radius)
            yield "DBSCAN", label, ours, theirs, agreement(*models)
        for label, x in [
            ("30,000 × 2", flat[:30_000]),
            ("8,000 × 50", wide[:8000]),
            ("housing", self.housing),
        ]:
            ours, theirs, *models = self.fit(cluster, "HDBSCAN", x, min_cluster_size=25, copy=True)
            yield "HDBSCAN", label, ours, theirs, agreement(*models)

    def isolation(self) -> Iterator[Row]:
        def scores(module: Any, x: Floats, seed: int) -> Any:
            return (
                module.IsolationForest(random_state=seed, n_jobs=self.threads)
                .fit(x)
                .score_samples(x)
            )

        for label, x in [("500,000 × 30", blobs(500_000, 30, 10, 3)), ("letter", self.letter)]:
            # Only this context makes scikit-learn score on several threads.
            with parallel_backend("threading", n_jobs=self.threads):
                ours, theirs = (
                    timed(partial(scores, own, x), self.repeats) for own in (gumption, ensemble)
                )
            means = f"mean score {np.mean(ours[1]):.3f} against {np.mean(theirs[1]):.3f}"
            yield "IsolationForest, fit and score", label, ours[0], theirs[0], means

    def linkage(self) -> Iterator[Row]:
        x = blobs(8000, 16, 10, 3)
        for method in ("single", "average", "complete", "ward"):
            ours, trees = timed(
                lambda _, own=method: gumption.linkage(x, own, n_jobs=self.threads), self.repeats
            )
            theirs, others = timed(lambda _, own=method: hierarchy.linkage(x, own), self.repeats)
            verdict = "the same matrix" if np.allclose(trees[0], others[0]) else "DIFFERENT"
            yield f"linkage, {method}", "8,000 × 16", ours, theirs, verdict


def same_start(x: Floats, k: int, kind: str) -> dict[str, Any]:
    """The Gaussians of a settled k-means, which gumption derives from the means alone."""
    means = gumption.KMeans(k, tol=0, max_iter=2000).fit(x)
    spreads = [
        np.cov(x[means.labels_ == own].T, bias=True) + 1e-6 * np.eye(x.shape[1]) for own in range(k)
    ]
    return {
        "means_init": means.cluster_centers_,
        "weights_init": np.bincount(means.labels_) / len(x),
        "precisions_init": np.array(
            [np.linalg.inv(own) if kind == "full" else 1 / np.diag(own) for own in spreads]
        ),
    }


def inertias(ours: list[Any], theirs: list[Any]) -> str:
    own, other = (np.mean([model.inertia_ for model in side]) for side in (ours, theirs))
    return f"inertia {own / other:.4f} of theirs"


def agreement(ours: list[Any], theirs: list[Any]) -> str:
    return (
        f"adjusted Rand index {metrics.adjusted_rand_score(ours[0].labels_, theirs[0].labels_):.4f}"
    )


def speed(folder: Path, threads: int, repeats: int) -> None:
    race = Race(folder, threads, repeats)
    races = (race.centres, race.mixtures, race.density, race.isolation, race.linkage)
    rows = (row for each in races for row in each())
    print_table(
        ["Method", "Data", "gumption (s)", "Rival (s)", "Speed-up", "Result"],
        (
            (name, data, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}×", result)
            for name, data, ours, theirs, result in rows
        ),
    )


def main(folder: Path, threads: int, repeats: int) -> None:
    warnings.simplefilter("ignore")
    with threadpool_limits(threads):
        speed(folder, threads, repeats)
        print()
        groups.main(folder, threads)
