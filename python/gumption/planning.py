"""Classical planning from PDDL. A domain, a problem or a plan is a path or a `Text`."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable
from typing import Any

from gumption import _data, _native
from gumption._estimator import Seed, seed_of, threads_of
from gumption._progress import Progress
from gumption.logic._sources import Source, Text, native

__all__ = ["Outcome", "Text", "Verdict", "plan", "validate"]


class _Printed(dict[str, Any]):
    def __init__(self, fields: dict[str, Any], text: str) -> None:
        super().__init__(fields)
        self._text = text

    def __repr__(self) -> str:
        return self._text


class Outcome(_Printed):
    """What `gumption plan --json` gives. It prints in the planning competition's format."""

    @property
    def status(self) -> str:
        """`"optimal"`, `"solved"`, `"impossible"` or `"stopped"`."""
        return str(self["status"])

    @property
    def cost(self) -> float | None:
        """The plan's cost, if there is a plan."""
        cost: float | None = self["cost"]
        return cost

    @property
    def plan(self) -> list[str] | None:
        """Its steps, as in `"(stack a b)"`."""
        steps: list[str] | None = self["plan"]
        return steps


class Verdict(_Printed):
    """What `gumption plan --validate --json` gives. It is true if the plan is valid."""

    def __bool__(self) -> bool:
        return bool(self["valid"])


def _sources(*sources: Source) -> list[_native._Source]:
    if any(isinstance(own, str) and own.lstrip().startswith(("(", ";")) for own in sources):
        raise ValueError("a string is a file's name here; give PDDL as planning.Text(...)")
    return [own for source in sources for own in native(source)]


def plan(
    domain: Source,
    problem: Source,
    *,
    optimal: bool = False,
    first: bool = False,
    time_limit: float | None = None,
    on_improvement: Callable[[Outcome], object] | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: int | None = None,
) -> Outcome:
    """Finds a plan and then cheaper ones; or only the `first`, or only one that is `optimal`.

    With no `time_limit`, a plan is improved for five seconds, or as long as it took to find.
    After Ctrl-C, the best plan so far is returned with a warning.
    """
    if optimal and first:
        raise ValueError("give optimal or first, not both")
    sources = _sources(domain, problem)
    with Progress("planning", verbose, time_limit) as progress:

        def tick(news: str) -> None:
            for better in (Outcome(*own) for own in json.loads(news)):
                progress.title = f"a plan of cost {better.cost}"
                if on_improvement:
                    on_improvement(better)
            progress.show()

        budget = time_limit, threads_of(n_jobs), seed_of(random_state)
        fields, text, notes, raised = _native.find_plan(sources, (optimal, first), budget, tick)
    outcome = Outcome(json.loads(fields), text)
    if isinstance(raised, KeyboardInterrupt) and outcome.status != "stopped":
        warnings.warn("interrupted: this is the best plan so far", stacklevel=2)
    elif raised:
        raise raised
    for note in notes:
        warnings.warn(note, _data.DataWarning, stacklevel=2)
    return outcome


def validate(domain: Source, problem: Source, plan: Source | list[str]) -> Verdict:
    """Checks a plan, which may also be a list of steps, and names the first step that fails."""
    steps = Text("\n".join(plan)) if isinstance(plan, list) else plan
    fields, text = _native.validate_plan(_sources(domain, problem, steps))
    return Verdict(json.loads(fields), text)
