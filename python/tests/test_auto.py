"""The options of the search."""

import numpy as np
import pandas as pd
import pytest

import gumption

pytestmark = pytest.mark.filterwarnings("ignore::gumption.DataWarning")


def test_options_reach_the_search(penguins):
    model = gumption.AutoClassifier(
        trials=2,
        metric="accuracy",
        learners=["boosting"],
        settings={"boosting.leaves": np.int64(3)},
        folds=3,
        holdout=0.25,
        ignore="island",
    ).fit(*penguins)
    report, entries = model.report_, pd.DataFrame(model.leaderboard_).set_index("name")
    assert (report["metric"], report["folds"]) == ("accuracy", 3)
    assert report["test"]["rows"] == pytest.approx(86, abs=2)
    assert "island" not in report["columns"]
    assert set(entries["learner"]) == {"ensemble", "boosting", "baseline"}
    assert entries["settings"]["boosting"]["leaves"] == 3


def test_groups_stop_a_memorised_score():
    rng = np.random.default_rng(0)
    x, y = np.repeat(rng.normal(size=(60, 3)), 8, axis=0), np.repeat(rng.normal(size=60), 8)
    groups = np.repeat([f"patient {number}" for number in range(60)], 8)
    model = gumption.AutoRegressor(trials=1, learners="extra_trees")
    assert model.fit(x, y).score_ < 0.5 * y.std()
    assert model.fit(x, y, groups=groups).score_ > 0.9 * y.std()
    assert model.n_features_in_ == 3


def test_weights_decide_between_rows():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(400, 2)), np.tile([0.0, 10.0], 200)
    model = gumption.AutoRegressor(trials=2).fit(x, y, sample_weight=np.tile([9, 1], 200))
    assert model.predict(x).mean() == pytest.approx(1, abs=0.5)


def test_the_positive_class(penguins):
    x, y = penguins[0], np.where(penguins[1] == "Adelie", "a", "b")
    model = gumption.AutoClassifier(trials=1, metric="f1")
    assert model.fit(x, y).report_["positive"] == "b"
    assert model.set_params(pos_label="a").fit(x, y).report_["positive"] == "a"


def test_a_leak_is_a_warning(penguins):
    x, y = penguins
    with pytest.warns(gumption.DataWarning, match="`copy` alone gives the target away"):
        gumption.AutoClassifier(trials=1).fit(x.assign(copy=y), y)


def test_too_little_time(penguins):
    with pytest.raises(TimeoutError, match="raise time_limit"):
        gumption.AutoClassifier(1e-6).fit(*penguins)


def test_groups_hold_even_if_most_of_their_names_are_numbers():
    patients = np.arange(1000) // 5
    is_ill = patients % 12 == 0
    names = [f"A{own}" if own % 12 == 0 else str(1000 + own) for own in patients]
    frame = pd.DataFrame({"patient": names, "reading": patients**2 * 7919 % 1009})
    model = gumption.AutoClassifier(trials=3, metric="auc", group="patient").fit(frame, is_ill)
    assert model.score_ < 0.75


def test_limits_on_size_and_latency(penguins, tmp_path):
    model = gumption.AutoClassifier(trials=6, max_size=20_000, max_latency=1).fit(*penguins)
    model.save(tmp_path / "small.gum")
    assert (tmp_path / "small.gum").stat().st_size <= 20_000
    assert model.score(*penguins) > 0.95
    with pytest.raises(ValueError, match="latency"):
        gumption.AutoClassifier(trials=1, max_latency=1e-9).fit(*penguins)
