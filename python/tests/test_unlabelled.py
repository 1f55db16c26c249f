"""The clusterers and the isolation forest, against scikit-learn and SciPy."""

import pickle
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster, datasets, ensemble, mixture
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import gumption
from conftest import PENGUINS

NAMES = "KMeans MiniBatchKMeans BisectingKMeans GaussianMixture AgglomerativeClustering DBSCAN"
KINDS = [getattr(gumption, name) for name in [*NAMES.split(), "HDBSCAN", "IsolationForest"]]
EQUIVALENCE = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]


@pytest.fixture(autouse=True, scope="module")
def one_thread() -> Iterator[None]:
    """On a busy machine, scikit-learn's threads spend their time waiting for each other."""
    with threadpool_limits(1):
        yield


def blobs(rows: int, columns: int, spread: float = 1.5, seed: int = 0) -> Any:
    return datasets.make_blobs(rows, columns, centers=5, cluster_std=spread, random_state=seed)[0]


def expected_failures(estimator: object) -> dict[str, str]:
    is_random = type(estimator).__name__.endswith("KMeans")
    return dict.fromkeys(EQUIVALENCE if is_random else [], "copies of a row change the start")


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", ".* does not inherit from")
    every_check = parametrize_with_checks(
        [
            gumption.AutoClusterer(max_clusters=4),
            *(kind() for kind in (*KINDS, gumption.AnomalyDetector)),
        ],
        expected_failed_checks=expected_failures,
    )


@every_check
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_check(estimator: Any, check: Any) -> None:
    check(estimator)


@pytest.mark.parametrize("columns", [1, 3, 40])
def test_k_means_takes_scikit_learns_steps_from_the_same_start(columns: int) -> None:
    x, weights = blobs(3000, columns, 4), np.random.default_rng(0).random(3000)
    params = {
        "n_clusters": 11,
        "init": cluster.kmeans_plusplus(x, 11, random_state=0)[0],
        "n_init": 1,
        "tol": 0,
    }
    ours, theirs = (
        own.KMeans(**params).fit(x, sample_weight=weights) for own in (gumption, cluster)
    )
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-9)
    assert (ours.n_iter_, ours.inertia_) == (theirs.n_iter_, pytest.approx(theirs.inertia_))
    assert_allclose(ours.transform(x[20:40]), theirs.transform(x[20:40]), atol=1e-6)
    assert ours.score(x) == pytest.approx(theirs.score(x))


@pytest.mark.parametrize("name", ["KMeans", "MiniBatchKMeans", "BisectingKMeans"])
def test_centres_from_our_own_starts_are_as_good(name: str) -> None:
    x = datasets.load_digits().data
    ours, theirs = (
        np.mean([getattr(own, name)(10, random_state=seed).fit(x).inertia_ for seed in range(8)])
        for own in (gumption, cluster)
    )
    assert ours < 1.015 * theirs


def test_batches_that_arrive_one_by_one_reach_the_same_centres() -> None:
    x, model = blobs(4000, 4, 0.5), gumption.MiniBatchKMeans(5, n_init=3)
    for batch in np.split(x, 100):
        model.partial_fit(batch)
    assert -model.score(x) < 1.001 * cluster.KMeans(5, n_init=3).fit(x).inertia_


@pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
def test_mixtures_reach_scikit_learns_optimum(kind: str) -> None:
    x = blobs(1500, 5) @ (np.eye(5) + 0.3)
    params = {"covariance_type": kind, "tol": 1e-12, "max_iter": 2000}
    ours = gumption.GaussianMixture(5, n_init=2, **params).fit(x)
    theirs = mixture.GaussianMixture(5, means_init=ours.means_, random_state=0, **params).fit(x)
    for name in ("weights_", "means_", "covariances_", "precisions_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4)
    for name in ("predict", "predict_proba", "score_samples", "bic", "aic"):
        assert_allclose(getattr(ours, name)(x), getattr(theirs, name)(x), atol=1e-3)
    assert theirs.score(ours.sample(20_000)[0]) == pytest.approx(theirs.score(x), abs=0.05)


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted", "ward"])
def test_linkage_is_scipys(method: Any) -> None:
    x = blobs(700, 6)
    for metric in ["euclidean"] if method == "ward" else ["euclidean", "cityblock", "cosine"]:
        assert_allclose(gumption.linkage(x, method, metric), hierarchy.linkage(x, method, metric))
    assert_allclose(gumption.linkage(pdist(x), method), hierarchy.linkage(x, method))
    # Whole numbers tie often. Tied merges may swap places, but each pair must join at one height.
    ours, theirs = (own.linkage(x.round()[:, :3], method) for own in (gumption, hierarchy))
    assert_allclose(hierarchy.cophenet(ours), hierarchy.cophenet(theirs))


@pytest.mark.parametrize(
    "params",
    [
        {"n_clusters": 7},
        {"n_clusters": None, "distance_threshold": 6, "linkage": "complete"},
        {"n_clusters": 4, "linkage": "average", "metric": "precomputed"},
    ],
)
def test_cuts_of_the_tree_are_scikit_learns(params: dict[str, Any]) -> None:
    x = squareform(pdist(blobs(300, 3))) if "metric" in params else blobs(300, 3)
    ours, theirs = (own.AgglomerativeClustering(**params).fit(x) for own in (gumption, cluster))
    assert ours.n_clusters_ == theirs.n_clusters_
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1


@pytest.mark.parametrize(
    ("columns", "params"),
    [(2, {"eps": 0.25}), (20, {"eps": 6.3}), (4, {"eps": 0.002, "metric": "cosine"})],
)
def test_dbscan_gives_scikit_learns_labels(columns: int, params: dict[str, Any]) -> None:
    x, weights = blobs(3000, columns), np.random.default_rng(0).integers(0, 3, 3000)
    for given in (None, weights):
        ours, theirs = (
            own.DBSCAN(**params).fit(x, sample_weight=given) for own in (gumption, cluster)
        )
        assert 0 < np.mean(theirs.labels_ < 0) < 0.9
        assert_array_equal(ours.labels_, theirs.labels_)
        assert_array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"cluster_selection_method": "leaf"},
        {"cluster_selection_epsilon": 0.4},
        {"max_cluster_size": 100},
        {"allow_single_cluster": True},
    ],
)
def test_hdbscan_gives_scikit_learns_clusters(params: dict[str, Any]) -> None:
    def both(**more: Any) -> list[Any]:
        x = blobs(1500, 2, 0.8)
        return [own.HDBSCAN(15, copy=True, **params, **more).fit(x) for own in (gumption, cluster)]

    # With more neighbours than two, edges tie, and a point between two clusters may take either.
    ours, theirs = both(min_samples=2)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert_allclose(ours.probabilities_, theirs.probabilities_)
    assert params or adjusted_rand_score(*(own.labels_ for own in both())) > 0.97


def test_isolation_scores_are_scikit_learns_but_for_chance() -> None:
    x, params = blobs(1000, 4), {"n_estimators": 500, "contamination": 0.05, "random_state": 0}
    ours, theirs = (own.IsolationForest(**params).fit(x) for own in (gumption, ensemble))
    assert np.abs(ours.score_samples(x) - theirs.score_samples(x)).mean() < 0.006
    assert np.mean(ours.predict(x) < 0) == 0.05
    assert_array_equal(pickle.loads(pickle.dumps(ours)).score_samples(x), ours.score_samples(x))


def test_columns_are_bound_by_name() -> None:
    frame = pd.DataFrame(blobs(100, 3), columns=["a", "b", "c"])
    model = gumption.KMeans(3).fit(frame)
    assert_array_equal(model.predict(frame[["c", "a", "b"]]), model.labels_)
    with pytest.raises(ValueError, match="needs a column named `c`"):
        model.predict(frame[["a", "b"]])


def test_what_cannot_be_done_is_refused() -> None:
    with pytest.raises(ValueError, match=r"every pair of 3000000 rows needs 36000\.0 GB"):
        gumption.linkage(np.zeros((3_000_000, 1)), "ward")
    with pytest.raises(ValueError, match="row 2, column 1 is NaN"):
        gumption.DBSCAN().fit([[0.0], [np.nan]])
    with pytest.raises(TypeError, match="leaf_size"):
        gumption.DBSCAN(leaf_size=10)
    with pytest.raises(ValueError, match="metric must be one of"):
        gumption.HDBSCAN(metric="hamming").fit(blobs(20, 2))


def test_the_searches_agree_with_the_command_and_survive_saving(
    penguins: Any, command: Any, tmp_path: Path
) -> None:
    frame, species = penguins
    model = gumption.AutoClusterer(3, ignore=["island", "sex", "year"]).fit(frame)
    assert adjusted_rand_score(species, model.labels_) > 0.75
    assert model.rules_[0] in repr(model.report_)
    assert "Dendrogram" in model.report().html
    flags = [word for name in ("species", "island", "sex", "year") for word in ("--ignore", name)]
    saved = command("cluster", PENGUINS, "-k", 3, *flags, "--json")
    assert saved["clusters"] == model.report_["clusters"]
    for twin in (gumption.load(tmp_path / saved["model"]), pickle.loads(pickle.dumps(model))):
        assert_array_equal(twin.predict(frame.iloc[:, ::-1]), model.labels_)

    detector = gumption.AnomalyDetector(contamination=0.05).fit(frame)
    detector.save(tmp_path / "odd.gum")
    rows = command("predict", "odd.gum", PENGUINS, "--json")["predictions"]
    assert_allclose([row["anomaly_score"] for row in rows], detector.scores_)
    assert np.sum(detector.predict(frame) < 0) == 17
    odd = frame[:1].assign(bill_depth_mm=90.0)
    assert detector.explain(odd)[0][0]["column"] == "bill_depth_mm"


def test_texts_and_sparse_counts_are_grouped_by_their_words() -> None:
    rng, truth = np.random.default_rng(0), np.arange(400) % 4
    words = rng.integers(0, 150, (400, 20)) + 120 * truth[:, None]
    counts = sparse.csr_matrix((np.ones(8000), (np.arange(8000) // 20, words.ravel())))
    assert adjusted_rand_score(truth, gumption.AutoClusterer().fit_predict(counts)) > 0.95
    texts = [" ".join(f"w{word}x" for word in row) for row in words]
    model = gumption.AutoClusterer().fit(texts)
    assert adjusted_rand_score(truth, model.predict(texts)) > 0.95
