"""Agents that bargain by alternating offers, or share out tasks by a contract net.

>>> from gumption import negotiate
>>> ann = negotiate.Party({"peel": {"Ann": 9, "Bo": 0}, "juice": {"Ann": 1, "Bo": 0}})
>>> bo = negotiate.Party({"peel": {"Ann": 0, "Bo": 2}, "juice": {"Ann": 0, "Bo": 8}})
>>> negotiate.bargain({"Ann": ann, "Bo": bo}).deal.terms
{'peel': 'Ann', 'juice': 'Bo'}
>>> negotiate.allocate([[1, 2], [1, 9]]).allocation.assignment
{0: 1, 1: 0}
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gumption import _data, _native

__all__ = [
    "Allocation",
    "Bargaining",
    "Deal",
    "Offer",
    "Party",
    "Sharing",
    "allocate",
    "bargain",
    "run",
]

Tactic: TypeAlias = Literal["linear", "boulware", "conceder", "hardliner", "tit-for-tat"]


@dataclass(frozen=True)
class Party:
    """The points for each option of each issue, and the points for walking away.

    `discount` is the share of a gain that is left at the `deadline`, which is in rounds.
    """

    points: Mapping[Any, Mapping[Any, float]]
    reservation: float | None = None
    discount: float | None = None
    deadline: int | None = None
    tactic: Tactic | None = None


@dataclass(frozen=True)
class Deal:
    """An option for each issue. A party's utility is 0 for its worst deal and 1 for its best."""

    terms: dict[Any, Any]
    points: dict[str, float]
    utilities: dict[str, float]


class Offer(NamedTuple):
    """A deal that was put on the table."""

    round: int
    party: str
    deal: Deal


@dataclass(frozen=True)
class Allocation:
    """The agent of each task, or None if it is left undone."""

    total: float
    undone: int
    assignment: dict[Any, Any]


class _Outcome:
    def __init__(self, own: _native.Negotiation, document: dict[str, Any]) -> None:
        self._own = own
        self.status: str = document["status"]

    def page(self) -> _native.Page:
        """The outcome with its charts. A notebook draws it, and `save` writes it."""
        return self._own.page()

    def __repr__(self) -> str:
        return f"{self.status}: {self._own.summary()}"


class Bargaining(_Outcome):
    """`deal` is None if the talks failed. The distances are in utilities."""

    def __init__(
        self, own: _native.Negotiation, document: dict[str, Any], names: Mapping[str, Any]
    ) -> None:
        super().__init__(own, document)
        self._names = names
        self.rounds: int = document["rounds"]
        self.deal: Deal | None = document["deal"] and self._deal(document["deal"])
        self.nash: Deal | None = document["nash"] and self._deal(document["nash"])
        self.pareto_distance: float | None = document["pareto_distance"]
        self.nash_distance: float | None = document["nash_distance"]
        self.discounted: dict[str, float] = document["discounted"]

    def _deal(self, deal: dict[str, Any]) -> Deal:
        terms = deal["terms"]
        if self._names:
            terms = dict(self._names[issue][option] for issue, option in terms.items())
        return Deal(terms, deal["points"], deal["utilities"])

    @cached_property
    def front(self) -> list[Deal]:
        """The exact Pareto front, or nothing if it was too large or the time ran out."""
        return [self._deal(own) for own in json.loads(self._own.document(True))["front"]]

    @cached_property
    def offers(self) -> list[Offer]:
        """Every offer, in order."""
        offers = json.loads(self._own.document(True))["offers"]
        return [Offer(own["round"], own["party"], self._deal(own["deal"])) for own in offers]


class Sharing(_Outcome):
    """The `first` bids, the `allocation` after re-contracting, the `optimum`, and their `gap`."""

    def __init__(
        self,
        own: _native.Negotiation,
        document: dict[str, Any],
        tasks: Mapping[str, Any],
        agents: Mapping[str, Any],
    ) -> None:
        def allocation(found: dict[str, Any]) -> Allocation:
            pairs = found["assignment"].items()
            named = {tasks.get(task, task): agents.get(agent, agent) for task, agent in pairs}
            return Allocation(found["total"], found["undone"], named)

        super().__init__(own, document)
        self.first = allocation(document["first"])
        self.allocation = allocation(document["allocation"])
        self.optimum: Allocation | None = document["optimum"] and allocation(document["optimum"])
        self.gap: float | None = document["gap"]
        self.contracts: int = document["contracts"]


def _json(**values: object) -> str:
    return json.dumps(values, default=lambda own: own.item(), allow_nan=False)


def _by_name(what: str, things: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for thing in things:
        if str(thing) in named:
            raise ValueError(f"the {what} {thing!r} is given twice")
        named[str(thing)] = thing
    return named


def bargain(
    parties: Mapping[str, Party],
    *,
    rounds: int | None = None,
    tactic: Tactic | None = None,
    time_limit: float | None = None,
    seed: int = 0,
) -> Bargaining:
    """Alternating offers. `rounds` (1,000) and `tactic` (linear) are for parties that have none."""
    first = next(iter(parties.values()), Party({})).points
    names = {
        name: {text: (issue, own) for text, own in _by_name("option", first[issue].keys()).items()}
        for name, issue in _by_name("issue", first).items()
    }
    wanted = {pair for options in names.values() for pair in options.values()}
    described = []
    for name, party in _by_name("party", parties).items():
        given = parties[party].points
        if odd := wanted ^ {(issue, own) for issue in given for own, _ in given[issue].items()}:
            issue, option = min(odd, key=str)
            raise ValueError(f"only some parties have points for {issue!r}, {option!r}")
        points = [[given[issue][own] for issue, own in row.values()] for row in names.values()]
        described.append(vars(parties[party]) | {"name": name, "points": points})
    issues = [{"name": name, "options": list(options)} for name, options in names.items()]
    terms = _json(rounds=rounds, tactic=tactic), time_limit, seed
    own = _native.Negotiation.bargain(_json(issues=issues, parties=described), terms)
    return Bargaining(own, json.loads(own.document(False)), names)


def allocate(
    costs: ArrayLike,
    capacities: int | Sequence[int] | Mapping[Any, int] | None = None,
    *,
    maximize: bool = False,
    chain: int | None = None,
    time_limit: float | None = None,
) -> Sharing:
    """A contract net, from a row for each task and a column for each agent, or such a data frame.

    An agent cannot do a task whose cost is NaN or infinite. Capacities are by default even shares.
    At most `chain` tasks (10) change hands in one re-contract.
    """
    cells = np.array(costs, np.float64, order="C")
    if cells.ndim != 2 or not cells.size:
        raise ValueError("costs must have a row for each task and a column for each agent")
    cells[cells == (-np.inf if maximize else np.inf)] = np.nan
    frame: Any = costs
    is_pandas = _data.is_frame_of("pandas", costs)
    tasks = _by_name("task", frame.index if is_pandas else range(len(cells)))
    agents = _by_name("agent", getattr(costs, "columns", range(cells.shape[1])))
    limits: Any = -(len(tasks) // -len(agents)) if capacities is None else capacities
    if hasattr(limits, "keys"):
        if odd := set(limits.keys()) ^ set(agents.values()):
            raise ValueError(f"the capacities and the agents differ in {min(odd, key=str)!r}")
        limits = [limits[agent] for agent in agents.values()]
    limits = list(limits) if np.ndim(limits) else [limits] * len(agents)
    if any(own < 0 for own in limits):
        raise ValueError("a capacity cannot be negative")
    terms = _json(maximize=maximize, chain=chain), time_limit, 0
    own = _native.Negotiation.allocate(cells, list(tasks), list(agents), limits, terms)
    return Sharing(own, json.loads(own.document(False)), tasks, agents)


def run(
    *paths: str | os.PathLike[str],
    rounds: int | None = None,
    tactic: Tactic | None = None,
    capacity: int | None = None,
    maximize: bool = False,
    chain: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
) -> Bargaining | Sharing:
    """Does what `gumption negotiate` does with one table, or a Genius profile for each party."""
    for path in paths:
        os.stat(path)  # For Python's own FileNotFoundError.
    rules = _json(rounds=rounds, tactic=tactic, capacity=capacity, maximize=maximize, chain=chain)
    own = _native.Negotiation.read(paths, (rules, time_limit, seed))
    _data.warn(own.notes)
    document = json.loads(own.document(False))
    return Bargaining(own, document, {}) if "deal" in document else Sharing(own, document, {}, {})
