"""Concept learning by candidate elimination."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from gumption import _native

Example = Mapping[str, object] | Sequence[object]
Hypothesis = dict[str, str] | None


class VersionSpace:
    """Every conjunction of attribute values that fits the examples so far.

    `attributes` maps each name to its values; examples may bring more. `hierarchies` maps a name to
    a dict from each value or group to the group that it belongs to. An example is a dict or a list
    of cells, which are compared as text; `None` is missing. A hypothesis is a dict of what it
    requires, or `None` for the concept with no members.
    """

    def __init__(
        self,
        attributes: Mapping[str, Iterable[object]],
        hierarchies: Mapping[str, Mapping[object, object]] | None = None,
    ) -> None:
        hierarchies = hierarchies or {}
        if unknown := hierarchies.keys() - attributes.keys():
            raise ValueError(f"there is a hierarchy for `{min(unknown)}`, which is no attribute")
        self._names = list(attributes)
        described = [
            {
                "name": name,
                "values": [str(value) for value in values],
                "hierarchy": [[str(a), str(b)] for a, b in hierarchies.get(name, {}).items()],
            }
            for name, values in attributes.items()
        ]
        self._space = _native.VersionSpace(json.dumps(described))

    def _cells(self, example: Example) -> list[str | None]:
        cells = [example[name] for name in self._names] if hasattr(example, "keys") else example  # type: ignore[call-overload]
        return [None if cell is None or cell != cell else str(cell) for cell in cells]

    @cached_property
    def _boundaries(self) -> Any:
        return json.loads(self._space.boundaries())

    def add(self, example: Example, is_member: bool) -> Self:
        """Drops the hypotheses that are wrong about an example."""
        self._space.add(self._cells(example), is_member)
        vars(self).pop("_boundaries", None)
        return self

    def classify(self, example: Example) -> str:
        """`"yes"` or `"no"` if all hypotheses agree, and otherwise `"undecided"`."""
        return self._space.classify(self._cells(example))

    def suggest(self) -> dict[str, str] | None:
        """The example whose answer would say most, if any would say anything."""
        suggestion: dict[str, str] | None = self._boundaries["suggestion"]
        return suggestion

    def choose(self, candidates: Iterable[Example]) -> int | None:
        """The position of the candidate whose answer would say most, if any would say anything."""
        return self._space.choose([self._cells(candidate) for candidate in candidates])

    @property
    def specific(self) -> list[Hypothesis]:
        """The specific boundary: one hypothesis, or none after a collapse."""
        return list(self._boundaries["specific"])

    @property
    def general(self) -> list[Hypothesis]:
        """The general boundary. More than 10,000 hypotheses are an error."""
        if self._boundaries["general"] is None:
            raise ValueError("the most general hypotheses are too many to list")
        return list(self._boundaries["general"])

    @property
    def size(self) -> int | None:
        """The number of hypotheses, if it can be counted."""
        size: int | None = self._boundaries["hypotheses"]
        return size

    @property
    def conflict(self) -> list[int]:
        """After a collapse, the positions of examples that contradict each other."""
        return list(self._boundaries["conflict"])
