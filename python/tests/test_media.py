"""Pictures, recordings, autoencoders and GANs, and their files' passage to and from the command."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits

import gumption
from conftest import PENGUINS
from gumption import nn


def test_digits_are_learned_from_an_array(tmp_path):
    digits = load_digits()
    x, y = digits.images / 16, digits.target * 2
    model = clone(nn.ImageClassifier(trials=1, folds=2)).fit(x[:600], y[:600])
    assert model.score(x[600:], y[600:]) == np.mean(model.predict(x[600:]) == y[600:]) > 0.9
    assert np.array_equal(model.classes_[model.predict_proba(x).argmax(axis=1)], model.predict(x))
    model.save(tmp_path / "digits.gum")
    coloured = np.rint(x[:50, ..., None].repeat(3, axis=3) * 255).astype(np.uint8)
    for again in (gumption.load(tmp_path / "digits.gum"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(again.predict(coloured), model.predict(x[:50]))
    assert [own["item"] for own in model.explain(x, [3, 4])["items"]] == ["4", "5"]
    assert "Leaderboard" in model.report().html
    with pytest.raises(ValueError, match="floats from 0 to 1"):
        model.predict(digits.images)


def test_recordings_in_arrays_and_in_files_get_the_same_answers(tmp_path, command):
    rng = np.random.default_rng(0)
    pitches = rng.uniform(0.2, 1.0, 80)
    waves = [np.sin(pitch * np.arange(rng.integers(30, 40)) + rng.random()) for pitch in pitches]
    model = nn.SequenceRegressor(trials=1, folds=2).fit(waves[:60], pitches[:60])
    assert model.score(waves[60:], pitches[60:]) > 0.8
    model.save(tmp_path / "pitch.gum")
    np.savetxt(tmp_path / "wave.csv", waves[70])
    (found,) = command("predict", "pitch.gum", "wave.csv", "--json")["predictions"]
    assert found["prediction"] == pytest.approx(model.predict(waves[70:71])[0], rel=1e-5)
    with pytest.raises(ValueError, match="recording 2 has the shape"):
        model.predict([waves[0], np.zeros((30, 2))])


def test_an_autoencoder_gives_the_codes_that_the_command_gives(tmp_path, command):
    frame = pd.read_csv(PENGUINS)
    model = nn.Autoencoder(code=3, epochs=150).fit(frame)
    model.save(tmp_path / "auto.gum")
    theirs = pd.DataFrame(command("predict", "auto.gum", PENGUINS, "--json")["predictions"])
    np.testing.assert_allclose(
        theirs.filter(like="code"), model.transform(frame.iloc[:, ::-1]), rtol=1e-5
    )
    np.testing.assert_allclose(theirs["anomaly_score"], model.anomaly_score(PENGUINS), rtol=1e-5)
    assert (pd.DataFrame(model.reconstruct(frame))["species"] == frame["species"]).mean() > 0.98
    assert model.anomaly_rank(frame.head().assign(body_mass_g=20_000)).min() == 1


def test_a_gan_gives_back_the_sort_of_thing_that_it_was_given(tmp_path):
    frame = pd.read_csv(PENGUINS).assign(seen=pd.date_range("2020-01-01", periods=344))
    nn.GAN(epochs=2).fit(frame).save(tmp_path / "gan.gum")
    made = pd.DataFrame(gumption.load(tmp_path / "gan.gum").sample(50, random_state=1))
    assert list(made) == list(frame)
    assert made["seen"].isin(frame["seen"]).all()
    assert set(made["island"]) <= set(frame["island"])
    assert nn.GAN(epochs=1).fit(np.random.default_rng(0).random((20, 3))).sample(4).shape == (4, 3)
    pictures = np.random.default_rng(0).random((20, 5, 7))
    assert nn.GAN(epochs=1).fit(pictures).sample(4).shape == (4, 5, 7, 1)


def test_channels_in_frames_are_bound_by_name():
    rng = np.random.default_rng(0)
    frames = [
        pd.DataFrame(rng.normal([at % 2, 0], 0.1, (8, 2)), columns=["a", "b"]) for at in range(40)
    ]
    model = nn.SequenceClassifier(trials=1, folds=2).fit(frames, np.arange(40) % 2)
    assert model.score([own[["b", "a"]] for own in frames], np.arange(40) % 2) == 1
