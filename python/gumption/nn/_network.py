"""A network of the user's own layers."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption import _cuda, _data, _native
from gumption._estimator import threads_of, to_json
from gumption._neural import Device
from gumption._progress import Progress
from gumption.nn._layers import Layer, described

Floats = NDArray[np.float32]
Loss = Literal["cross_entropy", "logistic", "squared", "absolute", "linear"]
FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class AdamW:
    """Adam. `weight_decay` shrinks weights, though not biases or scales."""

    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    betas: tuple[float, float] = (0.9, 0.999)
    epsilon: float = 1e-8

    def _settings(self) -> dict[str, Any]:
        own = {"adam": {"betas": self.betas, "epsilon": self.epsilon}}
        return {"optimiser": own, "rate": self.learning_rate, "weight_decay": self.weight_decay}


@dataclass(frozen=True)
class SGD:
    """Stochastic gradient descent. `weight_decay` times each weight is added to its gradient."""

    learning_rate: float = 0.01
    momentum: float = 0.9
    nesterov: bool = False
    weight_decay: float = 0.0

    def _settings(self) -> dict[str, Any]:
        own = {"sgd": {"momentum": self.momentum, "nesterov": self.nesterov}}
        return {"optimiser": own, "rate": self.learning_rate, "l2": self.weight_decay}


class History(NamedTuple):
    """How training went."""

    loss: list[float]
    """The mean over each epoch."""
    validation_loss: list[float]
    steps: int
    ending: Literal["finished", "converged", "stopped", "diverged"]


class Gradients(NamedTuple):
    """What a training pass over one batch finds."""

    outputs: Floats
    loss: float
    inputs: Floats
    weights: dict[str, Floats]


class Lesson(NamedTuple):
    inputs: NDArray[Any]
    targets: Floats
    weights: Floats | None
    train: NDArray[np.uint32]
    validation: NDArray[np.uint32]
    training: str
    seed: int
    seconds: float | None
    checkpoint: FilePath | None


def _floats(cells: ArrayLike) -> Floats:
    return np.require(cells, np.float32, ["C", "A"]).reshape(-1)


def _named(tensors: list[tuple[str, list[int], Floats]]) -> dict[str, Floats]:
    return {name: cells.reshape(shape) for name, shape, cells in tensors}


class Network:
    """A stack of layers and its weights.

    >>> network = Network((28, 28, 1), [Conv(16, 3), ReLU(), MaxPool(2), Flatten(), Dense(10)])

    Arrays have the examples on their first axis and the channels on their last.
    """

    def __init__(
        self, input_shape: int | Sequence[int], layers: Sequence[Layer], seed: int = 0
    ) -> None:
        architecture = {"input": np.atleast_1d(input_shape), "layers": described(layers)}
        self._native = _native.Network(to_json(architecture), seed)

    @classmethod
    def _of(cls, native: _native.Network) -> Self:
        network = cls.__new__(cls)
        network._native = native
        return network

    @property
    def input_shape(self) -> tuple[int, ...]:
        """The shape of one example."""
        return tuple(self._native.shapes[0])

    @property
    def output_shape(self) -> tuple[int, ...]:
        """The shape of its outputs."""
        return tuple(self._native.shapes[1])

    @property
    def size(self) -> int:
        """The number of weights."""
        return self._native.size

    def __repr__(self) -> str:
        layers = "".join(
            f"\n  {to_json(own)}" for own in json.loads(self._native.architecture)["layers"]
        )
        return (
            f"Network from {self.input_shape} to {self.output_shape}, {self.size} weights{layers}"
        )

    def _examples(self, X: ArrayLike) -> NDArray[Any]:
        x, shape = np.asarray(X), self.input_shape
        if x.ndim == 0 or shape not in (x.shape[1:], (*x.shape[1:], 1)):
            raise ValueError(f"X has the shape {x.shape}, and each example must have {shape}")
        is_pictures = x.dtype == np.uint8 and len(shape) == 3
        return np.require(x, None if is_pictures else np.float32, ["C", "A"]).reshape(
            len(x), math.prod(shape)
        )

    def _targets(self, y: ArrayLike | None, count: int) -> Floats:
        if y is not None and np.shape(y)[:1] != (count,):
            raise ValueError(f"X has {count} examples, and y has the shape {np.shape(y)}")
        return _floats([] if y is None else y)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        loss: Loss | None = None,
        optimiser: AdamW | SGD | None = None,
        epochs: int = 10,
        batch_size: int = 64,
        schedule: Literal["constant", "linear", "cosine", "cycles"] = "constant",
        warm_up: float = 0.0,
        clip: float | None = None,
        averaging: float | None = None,
        validation: tuple[ArrayLike, ArrayLike | None] | None = None,
        patience: int | None = None,
        sample_weight: ArrayLike | None = None,
        shuffle: bool = True,
        time_limit: float | None = None,
        checkpoint: FilePath | None = None,
        seed: int = 0,
        device: Device = "cpu",
        n_jobs: int | None = None,
        verbose: int | None = None,
    ) -> History:
        """Trains from the present weights. Ctrl-C keeps those so far.

        Parameters
        ----------
        X, y
            Pictures of `uint8` are divided by 255. With no `y`, the targets are the inputs.
        loss
            By default cross-entropy if `y` has fewer numbers than the outputs, and else squared.
        schedule, warm_up
            How the learning rate changes, after rising from zero over this share of the steps.
        clip, averaging
            The longest gradient, and the share of the steps that an average of the weights spans.
        validation, patience
            Examples to measure after each epoch. With `patience`, training stops after so many
            epochs without progress, and keeps the best.
        time_limit
            Seconds. Fewer steps are taken if need be, and the schedule is fitted to them.
        checkpoint
            A file to go on from if it exists, and to keep up to date.
        """
        inputs = self._examples(X)
        count, targets = len(inputs), self._targets(y, len(inputs))
        if loss is None:
            is_narrower = 0 < len(targets) < count * math.prod(self.output_shape)
            loss = "cross_entropy" if is_narrower else "squared"
        weights = None if sample_weight is None else self._targets(sample_weight, count)
        if validation is not None:
            more = self._examples(validation[0])
            if more.dtype != inputs.dtype:
                raise ValueError("X and the validation examples must both be uint8, or neither")
            inputs = np.concatenate([inputs, more])
            targets = np.concatenate([targets, self._targets(validation[1], len(more))])
            weights = (
                None if weights is None else np.pad(weights, (0, len(more)), constant_values=1)
            )
        training = (optimiser or AdamW())._settings() | {
            "loss": loss,
            "epochs": epochs,
            "batch": batch_size,
            "schedule": schedule,
            "warm_up": warm_up,
            "clip": clip,
            "averaging": averaging,
            "patience": patience,
            "shuffle": shuffle,
            "pace": "fixed" if time_limit is None else "timed",
            "device": _cuda.prepared(device),
        }
        train, held_out = np.split(np.arange(len(inputs), dtype=np.uint32), [count])
        lesson = Lesson(
            inputs.reshape(-1),
            targets,
            weights,
            train,
            held_out,
            to_json(training),
            seed,
            time_limit,
            checkpoint,
        )
        with Progress("training", verbose, time_limit) as progress:
            self._native, text, warning, raised = self._native.fit(
                lesson, threads_of(n_jobs), progress.show
            )
        if raised:
            raise raised
        _data.warn([warning] if warning else [], RuntimeWarning)
        history = json.loads(text)
        losses = ([own[name] for own in history["epochs"]] for name in ("loss", "validation_loss"))
        return History(
            next(losses),
            [own for own in next(losses) if own is not None],
            history["steps"],
            history["ending"],
        )

    def predict(self, X: ArrayLike, *, device: Device = "cpu", n_jobs: int | None = None) -> Floats:
        """The last layer's outputs. After cross-entropy these are scores, not probabilities."""
        inputs = self._examples(X)
        outputs = self._native.predict(
            inputs.reshape(-1), _cuda.prepared(device), threads_of(n_jobs)
        )
        return outputs.reshape(len(inputs), *self.output_shape)

    def gradients(
        self, X: ArrayLike, y: ArrayLike, loss: Loss, *, device: Device = "cpu"
    ) -> Gradients:
        """One training pass over `X` as a batch, which changes nothing."""
        x = self._examples(X)
        inputs, targets = _floats(x / 255 if x.dtype == np.uint8 else x), self._targets(y, len(x))
        outputs, found, back, weights = self._native.gradients(
            inputs, targets, to_json(loss), _cuda.prepared(device)
        )
        return Gradients(
            outputs.reshape(-1, *self.output_shape),
            found,
            back.reshape(np.shape(X)),
            _named(weights),
        )

    def head(self, layers: int) -> Self:
        """A network of its first so many layers, such as an autoencoder's encoder."""
        return self._of(self._native.head(layers))

    def state_dict(self) -> dict[str, Floats]:
        """A copy of the weights, named and shaped as in PyTorch's `Sequential`."""
        return _named(self._native.weights())

    def load_state_dict(self, weights: Mapping[str, ArrayLike]) -> None:
        """Replaces all the weights."""
        arrays = {name: np.asarray(cells) for name, cells in weights.items()}
        self._native = self._native.with_weights(
            [(name, list(own.shape), _floats(own)) for name, own in arrays.items()]
        )

    def save(self, path: FilePath) -> None:
        """Writes a safetensors file, which holds the layers too."""
        self._native.save(path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Reads what `save` wrote."""
        return cls._of(_native.Network.from_safetensors(Path(path).read_bytes()))

    def load_weights(self, path: FilePath) -> None:
        """Replaces all the weights with those of a safetensors file, such as PyTorch writes."""
        self._native = self._native.with_safetensors(Path(path).read_bytes())

    def __getstate__(self) -> bytes:
        return self._native.to_safetensors()

    def __setstate__(self, state: bytes) -> None:
        self._native = _native.Network.from_safetensors(state)
