"""One model file, in both directions."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import gumption
from conftest import PENGUINS

pytestmark = pytest.mark.filterwarnings("ignore::gumption.DataWarning")


def predictions(command, *words):
    return pd.read_csv(io.StringIO(command("predict", *words)))


@pytest.mark.parametrize(
    "model",
    [
        gumption.AutoClassifier(trials=3),
        gumption.RandomForestClassifier(9, class_weight={"Adelie": 2}),
        gumption.LogisticRegression(C=0.3),
    ],
)
def test_the_command_predicts_with_a_model_from_python(model, penguins, command, tmp_path):
    x, y = penguins
    model.fit(x, y, sample_weight=np.linspace(1, 2, len(y))).save(tmp_path / "m.gum")
    theirs = predictions(command, "m.gum", PENGUINS)
    assert theirs.pop("prediction").tolist() == model.predict(x).tolist()
    np.testing.assert_allclose(theirs, model.predict_proba(x), atol=1e-6)
    assert command("evaluate", "m.gum", PENGUINS, "--json")["rows"] == len(y)

    loaded = gumption.load(tmp_path / "m.gum")
    assert (loaded.predict_proba(x) == model.predict_proba(x)).all()
    assert repr(loaded) == repr(model).replace("trials=3", "")


def test_a_model_of_an_array_reads_a_file_without_a_header(command, tmp_path):
    x = np.random.default_rng(0).normal(size=(50, 3))
    model = gumption.Ridge().fit(x, x @ [1, 2, 3])
    model.save(tmp_path / "m.gum")
    np.savetxt(tmp_path / "x.csv", x, delimiter=",")
    theirs = predictions(command, "m.gum", "x.csv")["prediction"]
    np.testing.assert_allclose(theirs, model.predict(x), rtol=1e-5)


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
def test_python_opens_and_repeats_the_commands_model(target, command, tmp_path):
    frame = pd.read_csv(PENGUINS).dropna(subset=target)
    frame.to_csv(tmp_path / "data.csv", index=False)
    report = command(
        "learn", "data.csv", "--target", target, "--trials", 4, "--out", "m.gum", "--json"
    )
    loaded, y = gumption.load(tmp_path / "m.gum"), frame.pop(target)
    theirs = predictions(command, "m.gum", "data.csv")["prediction"].tolist()
    assert loaded.predict(frame).tolist() == pytest.approx(theirs)

    ours = type(loaded)(trials=4).fit(frame, y)
    assert ours.score_ == report["score"]
    assert [e["name"] for e in ours.leaderboard_] == [e["name"] for e in report["leaderboard"]]
    replayed = type(loaded)(replay=loaded).fit(frame, y)
    assert (replayed.predict(frame) == loaded.predict(frame)).all()


def test_bad_files(tmp_path):
    model = gumption.Ridge().fit([[1], [2]], [1, 2])
    with pytest.raises(OSError, match="cannot write"):
        model.save(tmp_path / "absent" / "m.gum")
    with pytest.raises(FileNotFoundError):
        gumption.load(tmp_path / "m.gum")
    with pytest.raises(ValueError, match="not a gumption model"):
        gumption.load(PENGUINS)
    model.save(tmp_path / "m.gum")
    (tmp_path / "m.gum").write_bytes((tmp_path / "m.gum").read_bytes()[:-1])
    with pytest.raises(ValueError, match="cut short"):
        gumption.load(tmp_path / "m.gum")


def test_exit_status():
    line = [sys.executable, "-m", "gumption", "learn"]
    assert subprocess.run(line, capture_output=True, check=False).returncode == 2
