"""Runs a study on a function: here, in batches, or on an executor."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, Unpack

from gumption import _native
from gumption._progress import Progress
from gumption.optimize._space import Parts
from gumption.optimize._study import ENDLESS, Outcome, Result, Settings, Study

USUAL_TRIALS = 100
# Saving takes at most a twentieth of the time, so a costly trial is always saved.
WORK_PER_SAVE = 20


class Options(Settings, total=False):
    """A study's options, and those of running it. docs/optimize.md describes each."""

    trials: int | None
    time_limit: float | None
    target: float | None
    vectorized: bool
    client: Any
    catch: type[Exception] | tuple[type[Exception], ...]
    verbose: int | None


@dataclass(frozen=True)
class _Call:
    """The objective, in a form that can be sent to a worker."""

    function: Callable[..., Outcome]
    is_named: bool
    catch: type[Exception] | tuple[type[Exception], ...]

    def __call__(self, parameters: Any) -> Outcome:
        try:
            return self.function(**parameters) if self.is_named else self.function(parameters)
        except self.catch:
            return None


Scores = Generator[tuple[list[int], Outcome], None, None]


def _one_by_one(study: Study, call: _Call, limit: int) -> Scores:
    while trials := study._ask(limit, 1):
        yield [trials[0].number], call(trials[0].parameters)


def _in_batches(study: Study, call: _Call, limit: int) -> Scores:
    while (batch := study._own.ask(limit, ENDLESS))[0]:
        yield batch[0], call(study._space.values(batch[1]))


def _on_workers(study: Study, call: _Call, limit: int, client: Any, deadline: float) -> Scores:
    # Dask would run equal parameters once, though a noisy objective needs each run.
    executor = client.get_executor(pure=False) if hasattr(client, "get_executor") else client
    out: dict[Future[Outcome], int] = {}
    try:
        while time.monotonic() < deadline:
            for number, parameters in study._ask(limit, ENDLESS):
                out[executor.submit(call, parameters)] = number
            if not out:
                return
            left = None if deadline == math.inf else deadline - time.monotonic()
            for future in wait(out, left, FIRST_COMPLETED).done:
                yield [out.pop(future)], future.result()
    finally:
        for future in out:
            future.cancel()


def _run(function: Callable[..., Outcome], space: Parts, maximize: bool, options: Any) -> Result:
    trials, seconds = options.pop("trials", None), options.pop("time_limit", None)
    target, client = options.pop("target", None), options.pop("client", None)
    is_vectorized, catch = options.pop("vectorized", False), options.pop("catch", ())
    progress = Progress("optimising", options.pop("verbose", None), seconds)
    if trials is None and seconds is None:
        trials = USUAL_TRIALS
    if trials is not None and trials < 1:
        raise ValueError(f"trials must be at least 1, not {trials}")
    if is_vectorized and client is not None:
        raise ValueError("a vectorized objective runs here, and takes no client")
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    study = Study(space, budget=trials, maximize=maximize, **options)
    call, limit = _Call(function, study._space.is_named, catch), trials or ENDLESS
    if client is not None:
        scores = _on_workers(study, call, limit, client, deadline)
    else:
        scores = (_in_batches if is_vectorized else _one_by_one)(study, call, limit)
    checkpoint, due = options.get("checkpoint"), 0.0

    def save() -> float:
        """Returns when the next is due. Nothing but failures is not worth resuming."""
        began, (told, failures) = time.monotonic(), study._own.counts()
        if checkpoint is None:
            return math.inf
        if told == 0 or failures < told:
            study.save(checkpoint)
        return began + WORK_PER_SAVE * (time.monotonic() - began)

    save()
    try:
        with progress:
            while target is None or not study._own.has_reached(target):
                if (scored := next(scores, None)) is None:
                    break
                study._tell(*scored)
                if (now := time.monotonic()) >= deadline:
                    break
                if now >= due:
                    due = save()
                if now >= progress.due:
                    progress.show(f"{study._own.counts()[0]} trials")
    finally:
        scores.close()
        save()
    result = study.result()
    if result.trials == 0:
        raise TimeoutError("the time ran out before there was an answer\nhelp: raise time_limit")
    if result.best is None:
        raise ValueError(f"all {result.trials} trials failed: none gave a finite number")
    return result


def minimize(function: Callable[..., Outcome], space: Parts, **options: Unpack[Options]) -> Result:
    """The arguments in `space` that make `function` least.

    It stops after `trials` calls (100), after `time_limit` seconds, or at `target`. `client` is a
    Dask client or any `concurrent.futures` executor. A `vectorized` function scores a whole batch.
    """
    return _run(function, space, False, options)


def maximize(function: Callable[..., Outcome], space: Parts, **options: Unpack[Options]) -> Result:
    """As `minimize`, for the greatest."""
    return _run(function, space, True, options)


class Comparison(list[Result]):
    """A result for each method, the best first."""

    def page(self) -> _native.Page:
        """Every method's course."""
        return _native.rank_studies([own._own for own in self])[1]


def compare(
    function: Callable[..., Outcome],
    space: Parts,
    *,
    maximize: bool = False,
    **options: Unpack[Options],
) -> Comparison:
    """Gives each method that applies the same `trials`, or an equal share of `time_limit`."""
    if clashing := options.keys() & {"method", "checkpoint"}:
        raise TypeError(f"compare takes no `{min(clashing)}`")
    settings: Any = {name: own for name, own in options.items() if name in Settings.__annotations__}
    seconds = options.get("time_limit")
    budget = options.get("trials") or (USUAL_TRIALS if seconds is None else None)
    methods = Study(space, budget=budget, **settings)._own.rivals()
    share = {"time_limit": seconds and seconds / len(methods)}
    results = [
        _run(function, space, maximize, {**options, **share, "method": own}) for own in methods
    ]
    order, _ = _native.rank_studies([own._own for own in results])
    return Comparison(results[at] for at in order)
