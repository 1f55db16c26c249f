"""Networks that learn from tables."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import field
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from gumption import _cuda, _data, _labels, _scikit
from gumption._data import Features
from gumption._estimator import Classifier, Seed, choose
from gumption._single import Prepared, Updatable

Activation = Literal[
    "identity", "logistic", "tanh", "relu", "leaky_relu", "selu", "gelu", "silu", "mish"
]
Device = Literal["cpu", "cuda"]


class Perceptron(Prepared, Updatable):
    hidden_layer_sizes: int | Sequence[int] = field(default=(100,), kw_only=False)
    activation: Activation = field(default="relu", kw_only=False)
    solver: Literal["adam", "sgd"] = "adam"
    alpha: float = 1e-4
    batch_size: int | Literal["auto"] = "auto"
    learning_rate: Literal["constant"] = "constant"
    learning_rate_init: float = 1e-3
    max_iter: int = 200
    shuffle: bool = True
    random_state: Seed = None
    tol: float = 1e-4
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: int = 10
    preprocess: Literal["auto", "off", "standard"] = "auto"
    device: Device = "cpu"

    _learner: ClassVar[str] = "mlp"

    def _settings(self) -> dict[str, Any]:
        choose("learning_rate", self.learning_rate, {"constant": None})
        optimisers = {
            "adam": {"adam": {"betas": [self.beta_1, self.beta_2], "epsilon": self.epsilon}},
            "sgd": {"sgd": {"momentum": self.momentum, "nesterov": self.nesterovs_momentum}},
        }
        return self._same("activation", "alpha", "shuffle") | {
            "hidden": np.atleast_1d(self.hidden_layer_sizes),
            "optimiser": choose("solver", self.solver, optimisers),
            "rate": self.learning_rate_init,
            "batch": 200 if self.batch_size == "auto" else self.batch_size,
            "epochs": self.max_iter,
            "patience": self.n_iter_no_change,
            "tolerance": self.tol,
            "held_out": self.validation_fraction if self.early_stopping else None,
            "device": _cuda.prepared(self.device),
        }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Trains until the loss stops falling, or for `max_iter` epochs."""
        super().fit(X, y, sample_weight)
        advice = self._fact("warning")
        if self._history()["ending"] == "finished":
            advice = f"the loss was still falling after max_iter={self.max_iter} epochs"
        _data.warn([advice] if advice else [], _scikit.warning("ConvergenceWarning"))
        return self

    def _history(self) -> Any:
        return json.loads(self._fact("history"))

    def _tensors(self, kind: str) -> list[NDArray[np.float32]]:
        weights = {name: own.reshape(shape) for name, shape, own in self._fact("network").weights()}
        return [weights[f"{place}.{kind}"].T for place in range(0, len(weights), 2)]

    @property
    def coefs_(self) -> list[NDArray[np.float32]]:
        """Each layer's weights, with a row for each of its inputs."""
        return self._tensors("weight")

    @property
    def intercepts_(self) -> list[NDArray[np.float32]]:
        """Each layer's biases."""
        return self._tensors("bias")

    @property
    def loss_curve_(self) -> list[float]:
        """Each epoch's log loss, or half its squared error, without the penalty."""
        return [own["loss"] / (1 if self._classifies else 2) for own in self._history()["epochs"]]

    @property
    def loss_(self) -> float:
        """The last of `loss_curve_`."""
        return (self.loss_curve_ or [np.inf])[-1]

    @property
    def n_iter_(self) -> int:
        """The epochs that it took."""
        return len(self.loss_curve_)


class MLPClassifier(Perceptron, Classifier):
    """A multilayer perceptron that minimises log loss."""


class MLPRegressor(Perceptron):
    """A multilayer perceptron that minimises squared error."""


class TableNetwork(Updatable):
    width: int = 256
    depth: int = 3
    epochs: int = 64
    batch_size: int = 256
    learning_rate: float | None = None
    dropout: float = 0.15
    weight_decay: float = 0.02
    waves: int = 16
    frequency: float = 0.1
    activation: Activation | None = None
    validation_fraction: float | None = 0.15
    random_state: Seed = None
    device: Device = "cpu"

    _learner: ClassVar[str] = "network"

    def _settings(self) -> dict[str, Any]:
        names = "width", "depth", "epochs", "dropout", "weight_decay", "waves", "frequency"
        return self._same(*names, "activation") | {
            "batch": self.batch_size,
            "rate": self.learning_rate,
            "device": _cuda.prepared(self.device),
        }

    def _options(self, features: Features) -> dict[str, Any]:
        share = self.validation_fraction
        holds_out = share is not None and share * features.shape[0] >= 10
        return super()._options(features) | {"dial": {"hold_out": share} if holds_out else "fixed"}


class TableNetworkClassifier(TableNetwork, Classifier):
    """The leaderboard's `network`, after RealMLP. It needs no scaling or encoding.

    `validation_fraction` of the rows, if that is ten or more, choose the epoch and a temperature.
    """

    class_weight: _labels.ClassWeight = None


class TableNetworkRegressor(TableNetwork):
    """The leaderboard's `network`, after RealMLP; see `TableNetworkClassifier`."""
