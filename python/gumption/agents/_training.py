"""Training, and comparing methods."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict, TypeVar, Unpack

from gumption import _native
from gumption._estimator import seed_of, threads_of, to_json
from gumption._progress import Progress
from gumption.agents._adapter import source
from gumption.agents._policy import Policy

Result = TypeVar("Result")


class Settings(TypedDict, total=False):
    """As the flags of `gumption agent train`. Each has a default that suits the method."""

    steps: int
    episodes: int
    checks: int
    target: float
    keep_going: bool
    discount: float
    rate: float
    exploration: float
    lambda_: float
    tilings: int
    tiles: int
    planning: int
    hidden: Sequence[int]
    population: int
    recurrent: bool
    plastic: bool
    reflexes: Mapping[Any, Any]


@dataclass(frozen=True, repr=False)
class Training:
    """A policy and its mean `reward` in fresh episodes. `report` is the command's JSON."""

    policy: Policy
    reward: float | None
    status: str
    report: dict[str, Any]
    summary: str

    def __repr__(self) -> str:
        return self.summary

    def page(self) -> _native.Page | None:
        """The learning curve and the policy. A notebook draws it, and `save` writes it."""
        return self.policy._own.page()


@dataclass(frozen=True)
class Comparison:
    """A row for each method, the best first; each one's reports; and the learning curves."""

    rows: list[dict[str, Any]]
    skipped: dict[str, str]
    reports: dict[str, list[dict[str, Any]]] = field(repr=False)
    page: _native.Page = field(repr=False)


def _options(method: str | None, settings: Settings) -> str:
    if unknown := settings.keys() - Settings.__optional_keys__:
        raise TypeError(f"there is no setting {min(unknown)!r}")
    options = {name.rstrip("_"): value for name, value in settings.items()}
    reflexes = [(str(state), str(act)) for state, act in settings.get("reflexes", {}).items()]
    return to_json({**options, "method": method, "reflexes": reflexes})


def _needs_model(methods: Sequence[str]) -> bool:
    return any("iteration" in own.lower() or own.lower() == "imitation" for own in methods)


def _kept(result: Result, raised: BaseException | None) -> Result:
    """What there was at Ctrl-C travels with the exception."""
    if raised is not None:
        vars(raised)["result"] = result
        raise raised
    return result


def train(
    env: Any,
    method: str | None = None,
    *,
    levels: int | None = None,
    horizon: int | None = None,
    time_limit: float | None = None,
    random_state: int | None = 0,
    verbose: int | None = None,
    **settings: Unpack[Settings],
) -> Training:
    """Finds a policy for a name, a file, one of our environments or any of Gymnasium's.

    A method that chooses among actions gets so many `levels` of each continuous one.
    After Ctrl-C, the exception's `result` is the training so far.
    """
    options = _options(method, settings)
    place = source(env, levels, horizon, model=_needs_model([method or ""]))
    with Progress("training", verbose, time_limit) as progress:
        budget = time_limit, 1, seed_of(random_state)
        own, document, summary, raised = _native.agent_train(place, options, budget, progress.show)
    report = json.loads(document)
    reward = report["score"] and report["score"]["mean"]
    return _kept(Training(Policy(own), reward, report["status"], report, summary), raised)


def compare(
    env: Any,
    methods: Sequence[str] = (),
    *,
    seeds: int = 3,
    levels: int | None = None,
    horizon: int | None = None,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    verbose: int | None = None,
    **settings: Unpack[Settings],
) -> Comparison:
    """Trains each of the methods, by default all that suit, from several seeds."""
    names, options = [methods] if isinstance(methods, str) else [*methods], _options(None, settings)
    place = source(env, levels, horizon, model=_needs_model(names))
    with Progress("comparing", verbose, time_limit) as progress:
        budget = time_limit, threads_of(n_jobs), seed_of(random_state)
        document, page, raised = _native.agent_compare(
            place, (names, seeds), options, budget, progress.show
        )
    found = json.loads(document)
    reports = {own["method"]: own.pop("runs") for own in found["methods"]}
    rows = [
        {**own, "reward": own["reward"]["mean"], "error": own["reward"]["error"]}
        for own in found["methods"]
    ]
    return _kept(Comparison(rows, dict(found["skipped"]), reports, page), raised)


def check(env: Any, episodes: int = 10) -> None:
    """Raises ValueError unless random episodes keep to the spaces and repeat from their seeds."""
    _native.agent_check(source(env), episodes, Progress("checking", 0).show)
