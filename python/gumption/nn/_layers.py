"""Layers, which only describe themselves. Their sizes follow from the network's input."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, dataclass_transform


@dataclass_transform(frozen_default=True)
class Layer:
    """An example is `(features,)`, `(steps, channels)` or `(height, width, channels)`.

    Windows slide over every axis but the last, and the other layers work along the last.
    """

    _kind: ClassVar[str]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        dataclass(frozen=True)(cls)
        if kind:
            cls._kind = kind

    def _settings(self) -> Any:
        return vars(self) or None

    def _described(self) -> Any:
        """As the engine has it."""
        settings = self._settings()
        return self._kind if settings is None else {self._kind: settings}


def described(layers: Iterable[Layer]) -> list[Any]:
    layers = list(layers)
    for layer in layers:
        if not isinstance(layer, Layer):
            raise TypeError(f"{layer!r} is not a layer; make one as in nn.ReLU() or nn.Dense(10)")
    return [layer._described() for layer in layers]


class Dense(Layer, kind="dense"):
    """Weighted sums. With `weight_norm`, each unit's length is learned apart from its direction."""

    units: int
    _: KW_ONLY
    bias: bool = True
    weight_norm: bool = False


class Conv(Layer, kind="convolution"):
    """A convolution, in one dimension over a sequence or in two over a picture."""

    filters: int
    kernel: int
    _: KW_ONLY
    stride: int = 1
    padding: int = 0
    bias: bool = True
    weight_norm: bool = False


class Embedding(Layer, kind="embedding"):
    """A learned vector for each whole number below `levels`, and zeros for any other."""

    levels: int
    width: int


class Pool(Layer):
    size: int
    stride: int | None = None

    def _settings(self) -> Any:
        return {"size": self.size, "stride": self.size if self.stride is None else self.stride}


class MaxPool(Pool, kind="max_pool"):
    """The largest value of each window. By default windows do not overlap."""


class AveragePool(Pool, kind="average_pool"):
    """The mean of each window."""


class GlobalAverage(Layer, kind="global_average"):
    """Each channel's mean over all places."""


class OneSetting(Layer):
    def _settings(self) -> Any:
        (setting,) = vars(self).values()
        return setting


class Upsample(OneSetting, kind="upsample"):
    """Repeats each place along each axis."""

    factor: int


class DepthToSpace(OneSetting, kind="depth_to_space"):
    """Spreads each pixel's channels over a square of this side, row by row."""

    side: int


class BatchNorm(Layer, kind="batch_norm"):
    """Standardises each channel over the batch."""


class LayerNorm(Layer, kind="layer_norm"):
    """Standardises along the last axis."""


class Scale(Layer, kind="scale"):
    """A learned factor for each feature."""


class Dropout(OneSetting, kind="dropout"):
    """While training, zeroes this share of the cells."""

    rate: float = 0.5


class Noise(OneSetting, kind="noise"):
    """While training, adds normal noise."""

    spread: float


class Jitter(Layer, kind="jitter"):
    """While training, moves each picture by up to `shift` pixels, and may mirror it."""

    shift: int
    mirror: bool = False


class Softmax(Layer, kind="softmax"):
    """Probabilities. With a `gumbel` temperature, training draws a soft sample from them."""

    gumbel: float | None = None


class Recurrent(Layer):
    units: int
    _: KW_ONLY
    sequences: bool = False

    def _described(self) -> Any:
        return {"recurrent": vars(self) | {"cell": self._kind}}


class RNN(Recurrent, kind="simple"):
    """A simple recurrent layer. It gives its last state, or with `sequences` every state."""


class GRU(Recurrent, kind="gru"):
    """A gated recurrent unit. It gives its last state, or with `sequences` every state."""


class LSTM(Recurrent, kind="lstm"):
    """Long short-term memory. It gives its last state, or with `sequences` every state."""


class Periodic(Layer, kind="periodic"):
    """Each feature, and three learned sums of cosines of it."""

    waves: int = 16


class Spectrum(Layer, kind="spectrum"):
    """The logarithm of each channel's power in mel bands, over frames of `size` steps."""

    size: int
    hop: int
    bands: int


class Residual(Layer, kind="residual"):
    """The sum of two stacks over the same input. An empty shortcut is the input itself."""

    layers: Sequence[Layer]
    shortcut: Sequence[Layer] = ()

    def _settings(self) -> Any:
        return {name: described(layers) for name, layers in vars(self).items()}


class Columns(Layer, kind="columns"):
    """Deals features among stacks, each taking the next so many, and joins their outputs."""

    branches: Sequence[tuple[int, Sequence[Layer]]]

    def _settings(self) -> Any:
        return [(count, described(layers)) for count, layers in self.branches]


class Reshape(OneSetting, kind="reshape"):
    """The same cells in another shape."""

    shape: Sequence[int]


class Flatten(Layer, kind="flatten"):
    """The same cells along one axis."""


class ChannelsFirst(Layer, kind="channels_first"):
    """Moves the last axis to the front, as PyTorch has it before flattening."""


class Activation(Layer):
    def _described(self) -> Any:
        return {"activation": self._kind}


class Blended(Layer, kind="blended"):
    """A learned blend of each feature and its activation."""

    activation: Activation

    def _settings(self) -> Any:
        return self.activation._kind


class Sigmoid(Activation, kind="logistic"):
    """The logistic function."""


class Tanh(Activation, kind="tanh"):
    """The hyperbolic tangent."""


class ReLU(Activation, kind="relu"):
    """Zero below zero."""


class LeakyReLU(Activation, kind="leaky_relu"):
    """A slope of 0.2 below zero."""


class SELU(Activation, kind="selu"):
    """The scaled exponential linear unit."""


class GELU(Activation, kind="gelu"):
    """`x` times the normal distribution function."""


class SiLU(Activation, kind="silu"):
    """`x` times the logistic function."""


class Mish(Activation, kind="mish"):
    """`x` times the tanh of its softplus."""
