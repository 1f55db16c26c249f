"""`partial_fit`, and taking turns at a model's file."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import naive_bayes, neighbors
from sklearn.datasets import load_digits

import gumption

X, Y = load_digits(return_X_y=True)


@pytest.mark.parametrize("name", ["GaussianNB", "MultinomialNB", "ComplementNB", "CategoricalNB"])
def test_naive_bayes_in_batches_is_scikit_learns_on_all_the_rows(name):
    ours, order = getattr(gumption, name)(), np.argsort(Y, kind="stable")
    # The first batches lack most of the classes, and some of the categories.
    for rows in np.array_split(order, 12):
        ours.partial_fit(X[rows], Y[rows], classes=range(10))
    expected = getattr(naive_bayes, name)().fit(X, Y).predict_proba(X)
    assert ours.predict_proba(X) == pytest.approx(expected, abs=1e-6)


def test_stored_cases_in_batches_are_scikit_learns_on_all_the_rows():
    x, y = np.random.default_rng(0).normal(size=(2, 400, 5))
    ours = gumption.KNeighborsRegressor().fit(x[:20], y[:20, 0]).partial_fit(x[20:], y[20:, 0])
    assert ours.predict(y) == pytest.approx(
        neighbors.KNeighborsRegressor().fit(x, y[:, 0]).predict(y)
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "name",
    [
        "LogisticRegression",
        "LinearSVC",
        "MLPClassifier",
        "HistGradientBoostingClassifier",
        "ObliviousBoostingClassifier",
    ],
)
def test_further_steps_close_most_of_the_gap_to_a_whole_fit(name):
    order = np.random.default_rng(0).permutation(len(Y))
    (first, *later), test = np.split(order[:1300], [60, 370, 680, 990]), order[1300:]
    kind, x = getattr(gumption, name), X / 16
    model = kind().fit(x[first], Y[first])
    before = model.score(x[test], Y[test])
    for rows in later:
        model.partial_fit(x[rows], Y[rows])
    whole = kind().fit(x[order[:1300]], Y[order[:1300]]).score(x[test], Y[test])
    assert model.score(x[test], Y[test]) > before + 0.7 * (whole - before)


def test_a_search_goes_on_learning_and_gives_an_account(penguins):
    x, y = (own.sample(frac=1, random_state=0) for own in penguins)
    model = gumption.AutoClassifier(trials=4).partial_fit(x[::2], y[::2])
    heavier = x[1::2].assign(body_mass_g=x["body_mass_g"] + 2000)
    before = model.score(heavier, y[1::2])
    account = model.partial_fit(heavier, y[1::2]).update_
    assert {own["metric"]: own["score"] for own in account["before"]["metrics"]}[
        "accuracy"
    ] == pytest.approx(before)
    assert [own["name"] for own in account["drift"] if own["of"] == "column"] == ["body_mass_g"]

    expected = model.predict_proba(x)
    with pytest.raises(ValueError, match="a new class needs fit again"):
        model.partial_fit(x[:2], ["Adelie", "Emperor"])
    assert (model.predict_proba(x) == expected).all()
    with pytest.raises(ValueError, match="`random_forest` cannot go on learning"):
        gumption.AutoClassifier(trials=1, learners="random_forest").fit(x, y).partial_fit(x, y)


def test_updates_of_one_file_take_turns_and_a_failed_one_saves_nothing(tmp_path):
    path = tmp_path / "digits.gum"
    gumption.MultinomialNB().fit(X[:100], Y[:100]).save(path)

    def teach(start):
        with gumption.updating(path) as model:
            model.partial_fit(X[start : start + 100], Y[start : start + 100])
            if start == 900:
                raise RuntimeError

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(teach, range(100, 900, 100)))
    with pytest.raises(RuntimeError):
        teach(900)
    assert gumption.load(path).class_count_.tolist() == np.bincount(Y[:900]).tolist()
