"""Networks of one's own layers, against the answers that PyTorch gave for the same ones."""

import pickle
import re

import numpy as np
import pytest
import safetensors.numpy
from sklearn import neural_network
from sklearn.datasets import load_diabetes, load_digits
from sklearn.exceptions import ConvergenceWarning

import gumption
from gumption import nn
from torch_cases import BATCH, CASES, CLIP, FIXTURES, OPTIMISERS, STEPS

RECORDED = np.load(FIXTURES / "torch.npz")


def recorded(prefix):
    return {key.removeprefix(prefix): RECORDED[key] for key in RECORDED if key.startswith(prefix)}


def network_for(name):
    shape, loss, layers, _ = CASES[name]
    network = nn.Network(shape, layers)
    network.load_state_dict(recorded(f"{name}/weights/"))
    return network, loss, recorded(f"{name}/")


def assert_close(ours, theirs):
    assert ours.shape == theirs.shape
    assert np.linalg.norm(ours - theirs) <= 1e-5 * np.linalg.norm(theirs)


@pytest.mark.parametrize("name", CASES)
def test_outputs_and_gradients_match_pytorch(name):
    network, loss, theirs = network_for(name)
    ours = network.gradients(theirs["x"], theirs["y"], loss)
    assert_close(ours.outputs, theirs["outputs"])
    assert_close(ours.inputs, theirs.get("inputs", np.zeros_like(ours.inputs)))
    for key, gradient in recorded(f"{name}/gradients/").items():
        assert_close(ours.weights[key], gradient)


@pytest.mark.parametrize("kind", OPTIMISERS)
@pytest.mark.parametrize("name", CASES)
def test_training_ends_where_pytorch_does(name, kind):
    network, loss, theirs = network_for(name)
    settings = {
        "optimiser": OPTIMISERS[kind][0],
        "epochs": STEPS,
        "batch_size": BATCH,
        "clip": CLIP,
    }
    assert network.fit(theirs["x"], theirs["y"], loss=loss, **settings).steps == STEPS
    assert_close(network.predict(theirs["x"]), theirs[kind])


def test_weights_pass_both_ways_as_safetensors(tmp_path):
    expected, _, theirs = network_for("pictures")
    network = nn.Network(*CASES["pictures"][::2])
    network.load_weights(FIXTURES / "pictures.safetensors")
    network.save(tmp_path / "own.safetensors")
    written = safetensors.numpy.load_file(tmp_path / "own.safetensors")
    for key, weight in safetensors.numpy.load_file(FIXTURES / "pictures.safetensors").items():
        assert key.endswith("num_batches_tracked") or np.array_equal(written[key], weight)
    for again in (
        nn.Network.load(tmp_path / "own.safetensors"),
        pickle.loads(pickle.dumps(network)),
    ):
        assert np.array_equal(again.predict(theirs["x"]), expected.predict(theirs["x"]))


def test_the_spectrum_of_a_tone_has_its_power_in_one_place():
    steps = np.arange(512)
    tones = np.stack([np.sin(2 * np.pi * steps * cycles / 128) for cycles in (4, 40)], axis=-1)
    power = np.exp(nn.Network((512, 2), [nn.Spectrum(128, 64, 16)]).predict(tones[None]))
    frames = np.lib.stride_tricks.sliding_window_view(tones, 128, axis=0)[::64]
    expected = np.abs(np.fft.rfft(frames * 2 * np.hanning(129)[:-1])[..., :64]) ** 2 / 128
    bands = power.reshape(7, 2, 16)
    np.testing.assert_allclose(bands.sum(axis=2), expected.sum(axis=2), rtol=1e-4)
    mel = np.log1p(11 * np.array([4, 40]) / 64) / np.log(12) * 15
    assert (bands.argmax(axis=2) == mel.round()).all()


def test_depth_to_space_spreads_channels_row_by_row():
    x = np.arange(2 * 3 * 8, dtype=np.float32).reshape(1, 2, 3, 8)
    expected = x.reshape(1, 2, 3, 2, 2, 2).swapaxes(2, 3).reshape(1, 4, 6, 2)
    assert np.array_equal(nn.Network((2, 3, 8), [nn.DepthToSpace(2)]).predict(x), expected)


def test_training_goes_on_from_a_checkpoint_file(tmp_path):
    x, y = load_digits(return_X_y=True)
    whole, first, second = (
        nn.Network(64, [nn.Dense(20), nn.ReLU(), nn.Dropout(0.1), nn.Dense(10)]) for _ in range(3)
    )
    history = whole.fit(x, y, epochs=6, validation=(x[:50], y[:50]))
    first.fit(x, y, epochs=2, validation=(x[:50], y[:50]), checkpoint=tmp_path / "so-far")
    assert (
        second.fit(x, y, epochs=6, validation=(x[:50], y[:50]), checkpoint=tmp_path / "so-far")
        == history
    )
    assert np.array_equal(second.predict(x), whole.predict(x))


def test_divergence_warns_and_leaves_a_network_that_works():
    x, y = load_diabetes(return_X_y=True)
    network = nn.Network(10, [nn.Dense(8), nn.Dense(1)])
    with pytest.warns(RuntimeWarning, match="diverged"):
        assert network.fit(x, y, optimiser=nn.SGD(10.0)).ending == "diverged"
    assert np.isfinite(network.predict(x)).all()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda own: own.predict(np.zeros((2, 5))), "each example must have (4,)"),
        (lambda own: own.fit(np.zeros((2, 4)), [0, 3]), "the class in row 2 is 3"),
        (lambda own: own.fit(np.zeros((2, 4)), [0]), "X has 2 examples"),
        (lambda own: own.fit(np.full((2, 4), np.nan), [0, 1]), "an input in row 1 is missing"),
        (lambda own: own.predict(np.full((2, 4), np.nan)), "an input in row 1 is missing"),
        (lambda own: own.load_state_dict({"0.weight": np.zeros((4, 3))}), "its layer needs [3, 4]"),
        (lambda _: nn.Network(4, [nn.LSTM(3)]), "layer 0 (recurrent), given [4]"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        mistake(nn.Network(4, [nn.Dense(3)]))


@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize("classes", [0, 2, 10])
def test_the_perceptron_takes_the_step_that_scikit_learn_takes(classes, solver):
    x, y = load_digits(return_X_y=True)
    x, y, name = (
        x[:200] / 16,
        y[:200] % (classes or 10),
        "MLPClassifier" if classes else "MLPRegressor",
    )
    settings = {
        "hidden_layer_sizes": (7, 5),
        "activation": "tanh",
        "solver": solver,
        "alpha": 3.0,
        "max_iter": 1,
    }
    with pytest.warns(ConvergenceWarning):
        start, ours = (
            getattr(gumption, name)(**settings, learning_rate_init=rate).fit(x, y)
            for rate in (1e-30, 0.01)
        )
    theirs = getattr(neural_network, name)(**settings, learning_rate_init=0.01)
    theirs.partial_fit(x, y, **({"classes": np.unique(y)} if classes else {}))
    del theirs._optimizer
    theirs.coefs_, theirs.intercepts_ = (
        [own.astype(float) for own in both] for both in (start.coefs_, start.intercepts_)
    )
    theirs.partial_fit(x, y)
    for own, other in zip(
        ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True
    ):
        np.testing.assert_allclose(own, other, atol=1e-4)


def test_the_kernels_compile_and_any_gpu_agrees_with_the_cpu(command):
    assert command("net", "devices", "--compile-only", "--json")["kernels"] > 80
    network, _, theirs = network_for("pictures")
    try:
        assert_close(network.predict(theirs["x"], device="cuda"), network.predict(theirs["x"]))
    except ValueError as absent:
        assert "needs an NVIDIA GPU" in str(absent)  # noqa: PT017
