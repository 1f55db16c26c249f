"""Theorem proving in first-order logic with equality."""

from __future__ import annotations

import json
import re
from typing import Any

from gumption import _native
from gumption._estimator import Seed, seed_of, threads_of
from gumption.logic._sources import Source, native


class Verdict(dict[str, Any]):
    """What the command's `--json` gives. It prints as the SZS status and the proof."""

    def __init__(self, found: tuple[str, str]) -> None:
        super().__init__(json.loads(found[0]))
        self._text = found[1]

    def __repr__(self) -> str:
        return self._text

    @property
    def szs(self) -> str:
        """The SZS status, such as `"Theorem"`, `"CounterSatisfiable"` or `"Timeout"`."""
        return str(self["szs"])

    @property
    def proved(self) -> bool:
        """Whether there is a checked proof. If not, `szs` says whether there can be none."""
        return bool(self["proof"])

    @property
    def answers(self) -> list[tuple[str, ...]]:
        """Values for the question's variables. Of several tuples, at least one is an answer."""
        return [tuple(values) for values in self["answers"]]


def prove(
    problem: Source,
    *,
    answer: bool = False,
    time_limit: float | None = 60,
    memory_mb: int | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Verdict:
    """Tries to prove a problem in TPTP's FOF or CNF, from a file or a `Text`.

    With `answer`, the conjecture is a question, whose leading existential variables get values.
    """
    if isinstance(problem, str) and re.search(r"\b(fof|cnf)\s*\(.*,", problem):
        raise ValueError("a string is a file's name here; give formulas as logic.Text(...)")
    if memory_mb is not None and memory_mb <= 0:
        raise ValueError("memory_mb must be positive")
    [source] = native(problem)
    memory = None if memory_mb is None else memory_mb * 1_000_000
    budget = time_limit, threads_of(n_jobs), seed_of(random_state)
    return Verdict(_native.prove(source, answer, memory, budget))
