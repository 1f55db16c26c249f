"""Explanations, intervals, readable and incremental models, concepts and the service."""

import json
import signal
import subprocess
import sys
import urllib.request

import numpy as np
import pandas as pd
import pytest
import shap
from scipy import sparse

import gumption


@pytest.fixture
def numbers():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 6)).astype(np.float32).astype(float)
    y = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3]
    return np.where(rng.random(x.shape) < 0.05, np.nan, x), y


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (gumption.HistGradientBoostingRegressor(max_iter=30), 0),
        (gumption.HistGradientBoostingClassifier(max_iter=30), 2),
        (gumption.HistGradientBoostingClassifier(max_iter=10), 3),
        (gumption.ObliviousBoostingRegressor(max_iter=20), 0),
        (gumption.RandomForestClassifier(10), 3),
        (gumption.ExtraTreesRegressor(5), 0),
        (gumption.DecisionTreeRegressor(), 0),
    ],
)
def test_tree_contributions_are_the_shap_packages(numbers, model, classes):
    x, y = numbers
    model.fit(x, pd.qcut(y, classes, labels=False) if classes else y)
    explainer = shap.TreeExplainer(model.dump_trees())
    theirs = explainer.shap_values(x[:80], check_additivity=False).reshape(80, 6, -1)
    ours = model.contributions(x[:80], label=classes - 1 if classes else None, raw=True)
    assert ours.method == "exact"
    np.testing.assert_allclose(ours.values, theirs[:, :, -1], atol=1e-8)
    np.testing.assert_allclose(ours.base_values, np.ravel(explainer.expected_value)[-1], atol=1e-8)


def test_findings_use_the_callers_own_labels_and_groups(penguins):
    x, y = penguins[0], penguins[1] == "Gentoo"
    model = gumption.AutoClassifier(trials=1).fit(x, y)
    found = model.explain_row(x, 0, y)
    assert found["prediction"] is found["cases"][0]["target"] is False
    assert found["counterfactual"]["prediction"] is True
    assert model.explain(x, y, by=x["island"])["by"] == model.explain(x, y, by="island")["by"]
    assert model.explain(x, y, columns="sex")["dependence"][0]["values"] == ["female", "male", None]


def test_the_base_of_boosted_trees_is_their_mean_prediction(numbers):
    model = gumption.HistGradientBoostingRegressor().fit(*numbers)
    base = model.contributions(numbers[0][:1]).base_values[0]
    assert base == pytest.approx(model.predict(numbers[0]).mean(), abs=1e-6)


def test_linear_contributions_on_sparse_counts():
    x = sparse.random(400, 3000, 0.01, "csr", random_state=0)
    model = gumption.Ridge().fit(x, x @ np.arange(3000.0))
    found = model.contributions(x)
    np.testing.assert_allclose(found.base_values + found.values.sum(1), model.predict(x))
    np.testing.assert_allclose(
        found.values[0] - found.values[1], (x[0] - x[1]).toarray()[0] * model.coef_, atol=1e-9
    )


def test_python_and_the_command_explain_alike(penguins, command, tmp_path):
    x, y = penguins
    model = gumption.AutoClassifier(trials=3).fit(x, y)
    model.save(tmp_path / "m.gum")
    x.assign(species=y).to_csv(tmp_path / "p.csv", index=False)
    found = model.explain(x, y, by="sex")
    assert found == command("explain", "m.gum", "p.csv", "--by", "sex", "--json")
    assert f"{found}\n" == command("explain", "m.gum", "p.csv", "--by", "sex")
    assert "Errors by sex" in found._repr_html_()

    row = model.explain_row(x, 200, y, to="Adelie", fixed="island")
    asked = ["--row", 201, "--to", "Adelie", "--fixed", "island", "--json"]
    (same,) = command("explain", "m.gum", "p.csv", *asked)["rows"]
    assert row["contributions"] == same["contributions"]
    assert [case["row"] + 1 for case in row["cases"]] == [case["row"] for case in same["cases"]]
    changes = {own["column"]: own["to"] for own in row["counterfactual"]["changes"]}
    assert model.predict(x[200:201].assign(**changes))[0] == "Adelie" != model.predict(x)[200]


def test_a_single_estimator_needs_typical_rows(numbers):
    x, y = numbers
    model = gumption.KNeighborsRegressor().fit(x, y)
    with pytest.raises(ValueError, match="typical rows"):
        model.explain_row(x[:1])
    assert model.explain_row(x[:1], cases=(x, y))["cases"][0]["row"] == 0
    with pytest.raises(ValueError, match="calibrate"):
        model.predict_interval(x)


def test_intervals_and_sets_cover_new_rows():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(12_000, 3))
    y = x[:, 0] + rng.normal(size=len(x))
    model = gumption.Ridge().fit(x[:500], y[:500]).calibrate(x[500:3000], y[500:3000])
    low, high = model.predict_interval(x[3000:], 0.9).T
    assert np.mean((low <= y[3000:]) & (y[3000:] <= high)) == pytest.approx(0.9, abs=0.02)

    classes = np.digitize(y, [-0.6, 0.6])
    sets = (
        gumption.AutoClassifier(trials=2).fit(x[:3000], classes[:3000]).predict_set(x[3000:], 0.9)
    )
    assert sets[np.arange(9000), classes[3000:]].mean() == pytest.approx(0.9, abs=0.02)


def test_costs_as_a_dict_or_a_matrix(penguins):
    x, y = penguins[0], penguins[1] == "Adelie"
    ways = [{(False, True): 1, (True, False): 20}, [[0, 1], [20, 0]]]
    for costs in ways:
        model = gumption.AutoClassifier(trials=1, costs=costs).fit(x, y)
        assert (model.predict(x) == (model.predict_proba(x)[:, 1] > 1 / 21)).all()


def test_a_readable_model_prints_as_the_command_does(penguins, command, tmp_path):
    model = gumption.AutoClassifier(trials=6, readable=True).fit(*penguins)
    model.save(tmp_path / "m.gum")
    assert f"{model.readout()}\n" == command("explain", "m.gum", "--whole")
    assert model.readout() == model.report_["readout"]


@pytest.mark.parametrize(
    "kind", [gumption.IncrementalTreeClassifier, gumption.ExceptionRulesClassifier]
)
def test_one_case_at_a_time_fits_parity_exactly(kind):
    words = np.array(["off", "dim", "bright"])
    codes = np.random.default_rng(2).permutation(np.indices((3, 3, 3)).reshape(3, -1).T)
    x, y = pd.DataFrame(words[codes], columns=["a", "b", "c"]), codes.sum(1) % 2
    model = kind()
    for row in range(len(x)):
        model.partial_fit(x[row : row + 1], y[row : row + 1], classes=[0, 1])
        assert (model.predict(x[: row + 1]) == y[: row + 1]).all()
    with pytest.raises(ValueError, match="not one of"):
        model.partial_fit(x[:1], [2])


def test_a_stream_teaches_a_hoeffding_tree():
    x = np.random.default_rng(3).random((20_000, 4))
    y, model = (x[:, 0] > 0.3) & (x[:, 2] > 0.5), gumption.HoeffdingTreeClassifier()
    for rows in np.split(np.arange(18_000), 180):
        model.partial_fit(x[rows], y[rows], classes=[False, True])
    assert model.score(x[18_000:], y[18_000:]) > 0.97


def test_a_version_space():
    space = gumption.VersionSpace(
        {"shape": ["square", "triangle", "circle"], "size": [1, 2]},
        {"shape": {"square": "polygon", "triangle": "polygon"}},
    )
    space.add(["square", 1], True).add({"size": 1, "shape": "triangle"}, True)
    space.add(["circle", 1], False)
    assert space.specific == [{"shape": "polygon", "size": "1"}]
    assert (space.general, space.size, space.suggest()["size"]) == ([{"shape": "polygon"}], 2, "2")
    questions = [["square", 1], ["circle", 2], ["square", 2]]
    assert [space.classify(own) for own in questions] == ["yes", "no", "undecided"]
    assert space.choose(questions) == 2
    assert space.add(["triangle", 1], False).conflict == [1, 3]


@pytest.mark.parametrize(
    ("line", "ending"),
    [
        (["-m", "gumption", "serve", "m.gum", "--port", "0"], signal.SIGTERM),
        (["-c", "import gumption; gumption.serve('m.gum', port=0)"], signal.SIGINT),
    ],
)
def test_serving(penguins, tmp_path, line, ending):
    model = gumption.AutoClassifier(trials=2).fit(*penguins)
    model.save(tmp_path / "m.gum")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *line], cwd=tmp_path, **pipes) as server:
        try:
            url = server.stdout.readline().split(" at ")[1].split(";")[0].strip()
            assert url.startswith("http://127.0.0.1:")
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            body = penguins[0].to_json(orient="records").encode()
            answers = json.load(direct.open(f"{url}/predict", body))
        finally:
            server.send_signal(ending)
        assert server.wait(20) == (0 if ending == signal.SIGTERM else -signal.SIGINT)
    found = [list(answer["probabilities"].values()) for answer in answers]
    np.testing.assert_allclose(found, model.predict_proba(penguins[0]), rtol=1e-6)
