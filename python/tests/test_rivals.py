"""Each single learner against its scikit-learn namesake."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.metrics import log_loss, mean_pinball_loss
from sklearn.utils import all_estimators

import gumption

RIVALS = dict(all_estimators())
TIGHT = {"tol": 1e-8, "max_iter": 100_000}
NUMBERS = make_friedman1(1200, noise=0.5, random_state=0)
TWO = make_classification(1200, 10, n_informative=6, random_state=0)
FOUR = make_classification(1200, 10, n_informative=6, n_classes=4, random_state=0)
COUNTS = load_digits(return_X_y=True)
HALF = 600


def both(name, params, data, form=np.asarray, **arguments):
    x, y = data
    kinds = getattr(gumption, name), RIVALS[name]
    return [kind(**params).fit(form(x[:HALF]), y[:HALF], **arguments) for kind in kinds]


SAME_ANSWER = [
    ("LinearRegression", {}, NUMBERS, ["coef_", "intercept_"], 1e-8),
    ("Ridge", {"alpha": 3.0, "fit_intercept": False}, NUMBERS, ["coef_", "intercept_"], 1e-8),
    ("Lasso", {"alpha": 0.1, **TIGHT}, NUMBERS, ["coef_", "intercept_"], 1e-4),
    ("ElasticNet", {"alpha": 0.1, "l1_ratio": 0.2, **TIGHT}, NUMBERS, ["coef_"], 1e-4),
    ("LogisticRegression", {"C": np.inf, **TIGHT}, TWO, ["predict_proba"], 1e-4),
    ("LogisticRegression", {"C": 0.1, **TIGHT}, FOUR, ["coef_", "decision_function"], 1e-4),
    ("LogisticRegression", {"class_weight": "balanced", **TIGHT}, TWO, ["intercept_"], 1e-4),
    ("LinearSVC", {"C": 0.1, **TIGHT}, FOUR, ["coef_", "intercept_", "decision_function"], 1e-3),
    ("LinearSVR", {"epsilon": 0.3, **TIGHT}, NUMBERS, ["coef_"], 1e-2),
    ("SVC", {"C": 2.0, "tol": 1e-5}, TWO, ["decision_function"], 1e-3),
    ("SVC", {"gamma": 0.05, "tol": 1e-5}, FOUR, ["decision_function"], 1e-3),
    ("SVR", {"C": 5.0, "tol": 1e-5}, NUMBERS, ["predict"], 1e-3),
    ("GaussianNB", {}, FOUR, ["theta_", "var_", "class_prior_", "predict_proba"], 1e-8),
    (
        "MultinomialNB",
        {"alpha": 0.5},
        COUNTS,
        ["feature_log_prob_", "predict_joint_log_proba"],
        1e-8,
    ),
    ("ComplementNB", {"norm": True}, COUNTS, ["feature_log_prob_", "predict_proba"], 1e-8),
    ("CategoricalNB", {}, (np.digitize(FOUR[0], [-1, 0, 1]), FOUR[1]), ["predict_proba"], 1e-8),
    ("KNeighborsClassifier", {"p": 1}, FOUR, ["predict", "predict_proba", "kneighbors"], 1e-8),
    ("KNeighborsRegressor", {"weights": "distance"}, NUMBERS, ["predict"], 1e-8),
    ("DecisionTreeRegressor", {"max_depth": 3}, NUMBERS, ["predict", "feature_importances_"], 1e-5),
    ("DecisionTreeClassifier", {"max_leaf_nodes": 8}, FOUR, ["predict_proba"], 1e-6),
]


@pytest.mark.parametrize(("name", "params", "data", "members", "tolerance"), SAME_ANSWER)
def test_the_answer_is_the_same(name, params, data, members, tolerance):
    is_weighted = not name.startswith("KNeighbors") and params.get("gamma", name[:2]) != "SV"
    weights = np.random.default_rng(0).uniform(0.5, 2, HALF)
    models = both(name, params, data, **({"sample_weight": weights} if is_weighted else {}))
    for member in members:
        found = [getattr(model, member) for model in models]
        ours, theirs = (own(data[0][HALF:]) if callable(own) else own for own in found)
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance, err_msg=member)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_counts(form):
    ours, theirs = both("MultinomialNB", {}, COUNTS, form)
    x = form(COUNTS[0][HALF:])
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-9)


@pytest.mark.parametrize("stem", ["RandomForest", "ExtraTrees", "HistGradientBoosting"])
@pytest.mark.parametrize(("end", "data"), [("Classifier", FOUR), ("Regressor", NUMBERS)])
def test_ensembles_score_as_well(stem, end, data):
    models = both(stem + end, {"random_state": 0}, data)
    ours, theirs = (model.score(data[0][HALF:], data[1][HALF:]) for model in models)
    assert ours > theirs - 0.025


def test_quantile_loss():
    params, (x, y) = {"loss": "quantile", "quantile": 0.9}, NUMBERS
    models = both("HistGradientBoostingRegressor", params, NUMBERS)
    ours, theirs = (mean_pinball_loss(y[HALF:], m.predict(x[HALF:]), alpha=0.9) for m in models)
    assert ours < 1.1 * theirs


def test_early_stopping_keeps_the_best_rounds():
    (x, y), common = TWO, {"max_iter": 500, "learning_rate": 0.3}
    models = [
        gumption.HistGradientBoostingClassifier(early_stopping=stops, **common).fit(
            x[:HALF], y[:HALF]
        )
        for stops in (True, False)
    ]
    stopped, full = (log_loss(y[HALF:], model.predict_proba(x[HALF:])) for model in models)
    assert models[0].n_iter_ < 100 < models[1].n_iter_
    assert stopped < full


@pytest.mark.parametrize(
    "model",
    [
        gumption.HistGradientBoostingRegressor(),
        gumption.ObliviousBoostingRegressor(),
        gumption.AutoRegressor(trials=2),
    ],
)
def test_a_constraint_beats_the_data(model):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(500, 2))
    y = np.sin(6 * x[:, 0]) + x[:, 1]
    model.set_params(monotonic_cst=[-1, 0]).fit(x, y)
    steps = np.diff(model.predict(np.column_stack([np.linspace(0, 1, 200), np.full(200, 0.5)])))
    assert steps.max() <= 1e-12
    assert steps.sum() < -1


def test_codes_can_be_declared_categories():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 9, (900, 1)).astype(float)
    y = (x[:, 0] == 4).astype(float)

    def stump(**params):
        model = gumption.HistGradientBoostingRegressor(max_iter=1, learning_rate=1, max_depth=1)
        return model.set_params(**params).fit(x, y).score(x, y)

    assert stump(categorical_features=[0]) > 0.99 > 0.5 > stump()


def test_svc_calibrates_on_request():
    x, y = make_classification(2000, 10, flip_y=0.5, random_state=0)
    models = [gumption.SVC(probability=p).fit(x[:1000], y[:1000]) for p in (True, False)]
    calibrated, raw = (log_loss(y[1000:], model.predict_proba(x[1000:])) for model in models)
    assert calibrated < 0.9 * raw


def test_svc_labels_follow_the_vote():
    ours, theirs = both("SVC", {"tol": 1e-6}, FOUR)
    theirs.set_params(break_ties=True)
    assert (ours.predict(FOUR[0]) == theirs.predict(FOUR[0])).all()


@pytest.mark.parametrize("rare_rows", [1, 12, 3000])
def test_a_long_table_with_a_rare_column_converges(rare_rows):
    """The solver's first curvatures come from a sample, which can miss such a column."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40_000, 4)) * [1, 10, 0.1, 0]
    x[rng.choice(len(x), rare_rows, replace=False), 3] = 50
    y = x @ [1, 0.1, 5, 0.02] + rng.logistic(size=len(x)) > 0
    ours = gumption.LogisticRegression(tol=1e-9).fit(x, y)
    theirs = RIVALS["LogisticRegression"](solver="newton-cholesky", tol=1e-12).fit(x, y)
    assert ours.n_iter_ < 40
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
