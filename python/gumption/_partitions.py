"""Dask frames: prediction over partitions, and a model for each partition of a large table."""

from __future__ import annotations

import copy
import json
import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import dask
import numpy as np
from numpy.typing import NDArray

from gumption import _data, _labels, _native
from gumption._cluster import Cluster
from gumption._estimator import Estimator, choose, seed_of, to_json

if TYPE_CHECKING:
    from gumption._auto import Auto
    from gumption._progress import Progress

# A search needs about this many times the memory of its frame.
MEMORY_FACTOR = 8
# Of each partition's time, what its search gets; the rest is for loading it and sending the model.
SEARCH_SHARE = 0.85
# Partitions whose targets differ by this many standard deviations are no fair samples.
UNFAIR_GAP = 0.5
# A gap of fewer standard errors than this may be chance.
CHANCE_ERRORS = 5


def _answer(part: Any, estimator: Estimator, probabilities: bool) -> Any:
    import pandas as pd

    answer = estimator._predict(part, probabilities)
    if probabilities:
        return pd.DataFrame(answer, part.index, estimator.classes_)
    return pd.Series(
        answer,
        part.index,
        name="prediction",
        dtype=answer.dtype if answer.dtype.kind in "fiub" else object,
    )


def predict(estimator: Estimator, frame: Any, probabilities: bool) -> Any:
    # A copy, so that a later fit cannot change a result that is not yet computed.
    fixed = copy.copy(estimator)
    meta = _answer(frame._meta, fixed, probabilities)
    return frame.map_partitions(
        _answer, dask.delayed(fixed, traverse=False), probabilities, meta=meta
    )


class Survey(NamedTuple):
    rows: int
    size: int
    schema: bytes
    classes: NDArray[Any]
    moments: NDArray[np.float64]
    """The rows of each class; or for numbers, their mean and variance."""


def _survey(auto: Auto, data: Sequence[Any]) -> Survey | None:
    x, y = data[:2]
    if len(x) == 0:
        return None
    features = _data.for_fitting(x, as_matrix=False)
    schema = _native.part_schema(features.native, to_json(auto._options(features)))
    y = _labels.column(y, "y", len(x))
    if auto._classifies:
        classes = _labels.distinct(y)
        moments = np.bincount(_labels.places(y, classes).astype(np.intp)).astype(np.float64)
    else:
        classes, y = np.array([]), _labels.numbers(y)
        moments = np.array([y.mean(), y.var()])
    return Survey(len(x), int(x.memory_usage(deep=True).sum()), schema, classes, moments)


def _encoder(auto: Auto, data: Sequence[Any], schema: bytes) -> bytes:
    features = _data.for_fitting(data[0], as_matrix=False)
    target = _labels.target_name(data[1], features.names or ())
    return _native.part_encoder(features.native, to_json(auto._options(features)), target, schema)


def _learn(
    auto: Auto,
    data: Sequence[Any],
    seconds: float | None,
    classes: Any,
    agreement: bytes,
    seed: int,
) -> tuple[_native.Model, str] | None:
    deadline = None if seconds is None else time.monotonic() + seconds
    try:
        search = auto._search(data, deadline, classes, agreement, seed=seed)[0]
        search.run(lambda _: None)
        return search.finish()
    except TimeoutError:
        return None


def _check_fairness(surveys: list[Survey], classes: NDArray[Any] | None) -> None:
    """The mean of models is only right if each has learned from a fair sample."""
    rows = np.array([[survey.rows] for survey in surveys])
    if classes is None:
        means, variances = np.array([survey.moments for survey in surveys]).T[:, :, None]
    else:
        means = np.zeros((len(surveys), len(classes)))
        for shares, survey in zip(means, surveys, strict=True):
            shares[classes.searchsorted(survey.classes)] = survey.moments / survey.rows
        variances = means * (1 - means)
    gaps = np.abs(means - np.average(means, 0, rows[:, 0]))
    spread = np.sqrt(np.average(variances + gaps**2, 0, rows[:, 0]))
    if (gaps > spread * np.maximum(UNFAIR_GAP, CHANCE_ERRORS / np.sqrt(rows))).any():
        raise ValueError(
            "the target differs too much between partitions for each to learn alone\n"
            "help: deal the rows at random, as with frame.shuffle(on_index=True)"
        )


def fit(auto: Auto, data: Sequence[Any], deadline: float | None, progress: Progress) -> None:
    """Gathers a frame that fits on one worker, and bags over the partitions of any other."""
    if auto.client is None:
        raise ValueError("to learn from a Dask frame, set client to a dask.distributed.Client")
    bags = choose("bagging", auto.bagging, {"auto": None, True: True, False: False})
    cluster, count = Cluster(auto.client, deadline), data[0].npartitions
    for name, series in zip(("y", "sample_weight", "groups"), data[1:], strict=True):
        if getattr(series, "npartitions", 0) != count and (series is not None or name == "y"):
            raise ValueError(f"{name} must be a Dask series with the partitions of X")
    parts = list(
        zip(*([None] * count if own is None else own.to_delayed() for own in data), strict=True)
    )
    recipe = auto.__sklearn_clone__()
    recipe.client, recipe.random_state = None, seed_of(auto.random_state)
    recipe.n_jobs = auto.n_jobs or min(max(cluster.threads // count, 1), cluster.threads_each)

    tasks = [dask.delayed(_survey)(recipe, part) for part in parts if bags is not False]
    surveys = _each(cluster, progress, tasks)
    if bags is None:
        limits = [
            worker["memory_limit"] for worker in auto.client.scheduler_info()["workers"].values()
        ]
        size = sum(survey.size for survey in surveys if survey)
        bags = count > 1 and any(0 < limit < MEMORY_FACTOR * size for limit in limits)
    if not bags:
        auto._fit_in_memory(auto.client.gather(auto.client.compute(list(data))), deadline, progress)
        return
    for name in ("replay", "order_by", "max_size", "max_latency"):
        if getattr(auto, name) is not None:
            raise ValueError(f"{name} needs the whole table, so bagging must be False")
    parts = [part for part, survey in zip(parts, surveys, strict=True) if survey]
    _bag(auto, recipe, cluster, parts, [survey for survey in surveys if survey], progress)


def _each(cluster: Cluster, progress: Progress, tasks: list[Any]) -> list[Any]:
    results = dict(cluster.compute(tasks, progress, "reading"))
    if len(results) < len(tasks):
        raise TimeoutError("the time ran out while reading the frame\nhelp: raise time_limit")
    return [results[at] for at in range(len(tasks))]


def _bag(
    auto: Auto,
    recipe: Auto,
    cluster: Cluster,
    parts: list[Any],
    surveys: list[Survey],
    progress: Progress,
) -> None:
    schema = _native.agree_on_schema([survey.schema for survey in surveys])
    classes = None
    if auto._classifies:
        classes = _labels.distinct(np.concatenate([survey.classes for survey in surveys]))
    _check_fairness(surveys, classes)
    tasks = [dask.delayed(_encoder)(recipe, part, schema) for part in parts]
    agreement = _native.agree_on_encoder(_each(cluster, progress, tasks), schema)

    turns, seed = math.ceil(len(parts) / cluster.threads), seed_of(recipe.random_state)
    seconds = cluster.deadline and SEARCH_SHARE * cluster.patience() / turns
    shared = dask.delayed(classes, traverse=False), dask.delayed(agreement)
    tasks = [
        dask.delayed(_learn)(recipe, part, seconds, *shared, seed + at)
        for at, part in enumerate(parts)
    ]
    learned: dict[int, tuple[_native.Model, str]] = {}
    try:
        learned.update(own for own in cluster.compute(tasks, progress, "learning") if own[1])
    except KeyboardInterrupt:
        if learned:
            auto._conclude(*_combine(sorted(learned.items()), surveys), classes)
        raise
    if not learned:
        raise TimeoutError("the time ran out before there was an answer\nhelp: raise time_limit")
    auto._conclude(*_combine(sorted(learned.items()), surveys), classes)


def _combine(
    learned: list[tuple[int, tuple[_native.Model, str]]], surveys: list[Survey]
) -> tuple[_native.Model, str]:
    """The bag, and a report whose score is the mean of its partitions' own."""
    model = _native.bag([(own[0], surveys[at].rows) for at, own in learned])
    reports = [json.loads(own[1]) | {"partition": at} for at, own in learned]
    rows = [report["rows"] for report in reports]
    missed = len(surveys) - len(learned)
    late = [f"{missed} of {len(surveys)} partitions were not learned in time"] if missed else []

    def merged(key: str) -> list[str]:
        return list(dict.fromkeys(line for report in reports for line in report[key]))

    summary = {
        key: reports[0][key] for key in ("target", "task", "classes", "metric", "columns")
    } | {
        "score": np.average([report["score"] for report in reports], weights=rows),
        "rows": sum(rows),
        "leaderboard": [
            entry | {"partition": report["partition"]}
            for report in reports
            for entry in report["leaderboard"]
        ],
        "notes": merged("notes"),
        "warnings": merged("warnings") + late,
        "partitions": reports,
    }
    return model, to_json(summary)
