"""The time of a training step, against PyTorch, on the CPU or the GPU."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from common import print_table
from threadpoolctl import threadpool_limits

from gumption import nn

CLASSES = 10
SECONDS = 1.5


class LastState(torch.nn.LSTM):
    def forward(self, x: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        return super().forward(x)[1][0][0]


@dataclass
class Case:
    name: str
    shape: tuple[int, ...]
    batch: int
    ours: list[nn.Layer]
    theirs: Callable[[], list[torch.nn.Module]]
    products: list[tuple[int, int, int, int, bool]]
    """Each forward product's rows, depth, columns and repeats, and if its input has a gradient."""


def mlp(width: int, depth: int, batch: int) -> Case:
    widths = [64, *[width] * depth, CLASSES]
    pairs = list(pairwise(widths))
    return Case(
        f"MLP {'-'.join(map(str, widths))}, batch {batch}",
        (64,),
        batch,
        [own for _, b in pairs for own in (nn.Dense(b), nn.ReLU())][:-1],
        lambda: [own for a, b in pairs for own in (torch.nn.Linear(a, b), torch.nn.ReLU())][:-1],
        [(batch, a, b, 1, at > 0) for at, (a, b) in enumerate(pairs)],
    )


def cnn() -> Case:
    def theirs() -> list[torch.nn.Module]:
        t = torch.nn
        first = [t.Conv2d(1, 32, 3, padding=1), t.ReLU(), t.MaxPool2d(2)]
        second = [t.Conv2d(32, 64, 3, padding=1), t.ReLU(), t.MaxPool2d(2)]
        return [*first, *second, t.Flatten(), t.Linear(3136, 128), t.ReLU(), t.Linear(128, CLASSES)]

    ours = [own for n in (32, 64) for own in (nn.Conv(n, 3, padding=1), nn.ReLU(), nn.MaxPool(2))]
    ours += [nn.Flatten(), nn.Dense(128), nn.ReLU(), nn.Dense(CLASSES)]
    shapes = [(64 * 784, 9, 32), (64 * 196, 288, 64), (64, 3136, 128), (64, 128, CLASSES)]
    products = [(*own, 1, at > 0) for at, own in enumerate(shapes)]
    return Case("CNN 28×28: 32, 64, 128; batch 64", (28, 28, 1), 64, ours, theirs, products)


def lstm() -> Case:
    return Case(
        "LSTM 128, 50 steps of 32; batch 64",
        (50, 32),
        64,
        [nn.LSTM(128), nn.Dense(CLASSES)],
        lambda: [LastState(32, 128, batch_first=True), torch.nn.Linear(128, CLASSES)],
        [(64 * 50, 32, 512, 1, False), (64, 128, 512, 50, True), (64, 128, CLASSES, 1, True)],
    )


def timed(steps: Callable[[int], object]) -> float:
    """The seconds of one step, from a call that takes many."""
    count = 8
    steps(count)
    while True:
        start = time.perf_counter()
        steps(count)
        seconds = time.perf_counter() - start
        if seconds > SECONDS / 2:
            return seconds / count
        count = int(min(20, SECONDS / seconds) * count)


def finish(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()


def their_steps(case: Case, x: Any, y: Any, device: str, tuned: bool) -> Callable[[int], None]:
    """Tuned is fused Adam, channels last, ReLU after pooling, and cuDNN's search for algorithms."""
    layers = case.theirs()
    inputs, classes = torch.tensor(x, device=device), torch.tensor(y, device=device)
    if tuned and inputs.ndim == 4:
        layers[1], layers[2], layers[4], layers[5] = layers[2], layers[1], layers[5], layers[4]
    model = torch.nn.Sequential(*layers).to(device)
    if inputs.ndim == 4:
        layout = torch.channels_last if tuned else torch.contiguous_format
        inputs = inputs.permute(0, 3, 1, 2).clone(memory_format=layout)
        model = model.to(memory_format=layout)
    optimiser = torch.optim.Adam(model.parameters(), fused=tuned or None)
    batches = list(zip(inputs.split(case.batch), classes.split(case.batch), strict=True))

    def steps(count: int) -> None:
        torch.backends.cudnn.benchmark = tuned
        torch.set_flush_denormal(tuned)
        for step in range(count):
            batch, truth = batches[step % len(batches)]
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(batch), truth).backward()
            optimiser.step()
        finish(device)
        torch.set_flush_denormal(False)

    return steps


def bare_products(case: Case, device: str) -> float:
    """The step's matrix products alone, each by the faster of PyTorch and NumPy."""
    total = 0.0
    for rows, depth, columns, repeats, has_gradient in case.products:
        x, w = torch.randn(rows, depth, device=device), torch.randn(depth, columns, device=device)
        y = x @ w
        for a, b in [(x, w), (x.T, y), (y, w.T)][: 2 + has_gradient]:
            out = a @ b
            ways = [(torch.mm, a, b, out)]
            if device == "cpu":
                ways.append((np.matmul, a.numpy(), b.numpy(), out.numpy()))
            seconds = []
            for multiply, left, right, to in ways * 2:
                time.sleep(0.2)  # The other library's threads spin for a while.
                start = time.perf_counter()
                for _ in range(50):
                    multiply(left, right, out=to)
                finish(device)
                seconds.append((time.perf_counter() - start) / 50)
            total += repeats * min(seconds)
    return total


def row(case: Case, threads: int, repeats: int, device: str) -> list[str]:
    rng = np.random.default_rng(0)
    count = case.batch * (100 if len(case.shape) == 1 else 8) * (8 if device == "cuda" else 1)
    x = rng.standard_normal((count, *case.shape), dtype=np.float32)
    y = rng.integers(CLASSES, size=count)

    def ours() -> float:
        """A whole call of `fit`, which lays out memory, shuffles and gathers batches too."""

        def epochs(count: int) -> None:
            network = nn.Network(case.shape, case.ours)
            network.fit(x, y, epochs=count, batch_size=case.batch, n_jobs=threads, device=device)

        return timed(epochs) * case.batch / count

    def theirs(tuned: bool) -> float:
        return timed(their_steps(case, x, y, device, tuned))

    runs = [(ours(), theirs(False), theirs(True)) for _ in range(repeats)]
    own, default, tuned = (statistics.median(column) for column in zip(*runs, strict=True))
    floor = [bare_products(case, device)] if device == "cpu" else []
    figures = [f"{1e3 * seconds:.3g}" for seconds in (own, default, tuned, *floor)]
    return [case.name, *figures, f"{default / own:.2f}×", f"{min(default, tuned) / own:.2f}×"]


def main(threads: int, repeats: int, device: str) -> None:
    torch.set_num_threads(threads)
    # Both sides compute in single precision.
    torch.backends.cudnn.allow_tf32 = False
    floor = ["bare products"] if device == "cpu" else []
    header = ["ms a step", "gumption", "PyTorch", "tuned", *floor, "vs default", "vs best"]
    cases = [mlp(64, 2, 32), mlp(256, 3, 256), cnn(), lstm()]
    with threadpool_limits(threads):
        print_table(header, (row(case, threads, repeats, device) for case in cases))
