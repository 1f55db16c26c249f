"""Gymnasium's spaces as plain data, so that a saved policy can act without the library."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

Layout: TypeAlias = dict[str, Any]
Axis: TypeAlias = tuple[str, dict[str, Any]]

LARGEST = float(np.finfo(np.float32).max)
MOST_CHOICES = 1024


def describe(space: Any) -> Layout:
    """The layout of a space, or of any subclass of one."""
    kinds = {own.__name__ for own in type(space).__mro__}
    if "Discrete" in kinds:
        return {"kind": "one", "counts": [int(space.n)], "starts": [int(space.start)]}
    if kinds & {"MultiDiscrete", "MultiBinary"}:
        counts = np.broadcast_to(getattr(space, "nvec", 2), space.shape).ravel().tolist()
        starts = np.broadcast_to(getattr(space, "start", 0), space.shape).ravel().tolist()
        return {"kind": "many", "counts": counts, "starts": starts, **_array(space)}
    if "Box" in kinds:
        ends = np.array([space.low.ravel(), space.high.ravel()], dtype=np.float64)
        return {"kind": "box", "limits": ends.clip(-LARGEST, LARGEST).T.tolist(), **_array(space)}
    if "Tuple" in kinds:
        parts = [describe(own) for own in space.spaces]
        return {"kind": "tuple", "keys": list(range(len(parts))), "parts": parts}
    if "Dict" in kinds:
        parts = [describe(own) for own in space.spaces.values()]
        return {"kind": "dict", "keys": list(space.spaces), "parts": parts}
    raise TypeError(
        f"{space!r} is not a Discrete, MultiDiscrete, MultiBinary, Box, Tuple or Dict space"
    )


def _array(space: Any) -> Layout:
    return {"shape": list(space.shape), "dtype": np.dtype(space.dtype).name}


def axes(layout: Layout, name: str) -> Iterator[Axis]:
    """The name and the extent of each number."""
    if "parts" in layout:
        for key, part in zip(layout["keys"], layout["parts"], strict=True):
            yield from axes(part, f"{name}[{key}]")
        return
    extents = [{"levels": own} for own in layout.get("counts", ())]
    extents += [{"range": own} for own in layout.get("limits", ())]
    for at, extent in enumerate(extents):
        yield name if len(extents) == 1 else f"{name}[{at}]", extent


def flattener(layout: Layout) -> Callable[[Any], list[Any]]:
    """The function from an observation to its numbers."""
    if "parts" in layout:
        parts = list(zip(layout["keys"], map(flattener, layout["parts"]), strict=True))
        return lambda seen: [own for key, flatten in parts for own in flatten(seen[key])]
    if layout["kind"] == "box":
        return lambda seen: list(np.asarray(seen).ravel().tolist())
    starts = layout["starts"]
    if layout["kind"] == "one":
        return lambda seen: [seen - starts[0]]
    return lambda seen: list((np.asarray(seen).ravel() - starts).tolist())


def build(layout: Layout, numbers: Iterator[float]) -> Any:
    """The member of a space that has these numbers."""
    if "parts" in layout:
        parts = [build(own, numbers) for own in layout["parts"]]
        keys = layout["keys"]
        return tuple(parts) if layout["kind"] == "tuple" else dict(zip(keys, parts, strict=True))
    if layout["kind"] == "box":
        cells = [min(max(next(numbers), low), high) for low, high in layout["limits"]]
        if np.dtype(layout["dtype"]).kind != "f":
            cells = [round(own) for own in cells]
    else:
        cells = [start + int(next(numbers)) for start in layout["starts"]]
    if layout["kind"] == "one":
        return cells[0]
    return np.array(cells, dtype=layout["dtype"]).reshape(layout["shape"])


class Codec:
    """Observations to numbers, and choices or controls to actions."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.flatten = layout, flattener(layout["observation"])
        extents = [extent for _, extent in axes(layout["action"], "")]
        ranges = [own["range"] for own in extents if "range" in own]
        if any(max(map(abs, own)) >= LARGEST for own in ranges):
            raise ValueError("a continuous action needs finite limits")
        self.controls = ranges if len(ranges) == len(extents) else []
        levels = layout["levels"] or (5 if len(ranges) == 1 else 3)
        grids: list[Any] = [
            range(own["levels"])
            if "levels" in own
            else np.linspace(own["range"][0], own["range"][1], levels)
            for own in extents
        ]
        is_listed = len(grids) == 1 or np.prod([float(len(own)) for own in grids]) <= MOST_CHOICES
        if not is_listed and not self.controls:
            raise ValueError(f"the actions have more than {MOST_CHOICES} combinations")
        self.choices = list(itertools.product(*grids)) if is_listed else []

    def action(self, decision: int | list[float]) -> Any:
        numbers = decision if isinstance(decision, list) else self.choices[decision]
        return build(self.layout["action"], iter(numbers))
