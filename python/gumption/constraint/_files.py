"""Problems in files and tables: plans, job shops, FlatZinc, CNF and graph colouring."""

from __future__ import annotations

import datetime
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np

from gumption import _data, _native
from gumption._estimator import Seed, seed_of, threads_of, to_json
from gumption._progress import Progress
from gumption._questions import Finding

Format = Literal["cnf", "flatzinc", "jobshop", "colouring", "tasks"]


class Answer(Finding):
    """What `gumption solve --json` gives. It prints as the command's text, and a notebook draws it.

    `pandas.DataFrame(answer["tasks"])` is a schedule, and `page.save(path)` writes the report.
    """

    @property
    def status(self) -> str:
        """`"optimal"`, `"solved"`, `"impossible"` or `"stopped"`."""
        return str(self["status"])

    @property
    def objective(self) -> float | None:
        """The makespan, the number of colours or the model's objective, if there is one."""
        objective: float | None = self["objective"]
        return objective


def _text(cell: Any) -> str:
    """A cell as a planner would type it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | set | np.ndarray):
        return "; ".join(map(_text, sorted(cell, key=str) if isinstance(cell, set) else cell))
    if isinstance(cell, Mapping):
        return "; ".join(f"{name}: {amount}" for name, amount in cell.items())
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = cell.astype(f"{cell.dtype.kind}8[us]").item()
    if _data.is_missing(cell) or cell != cell:  # NaT equals nothing.
        return ""
    if isinstance(cell, datetime.timedelta):
        parts = [(cell.days, "d"), (cell.seconds / 3600, "h")]
        return " ".join(f"{amount:.12f}{unit}" for amount, unit in parts if amount) or "0"
    if isinstance(cell, datetime.datetime):
        return f"{cell:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
    return str(cell).removesuffix(".0")


def _cells(table: Any) -> list[tuple[str, list[str]]]:
    columns: Iterable[tuple[object, Iterable[object]]]
    if hasattr(table, "to_pydict"):
        columns = table.to_pydict().items()
    elif hasattr(table, "get_columns"):
        columns = [(column.name, column.to_list()) for column in table.get_columns()]
    elif hasattr(table, "items"):
        is_indexed = getattr(getattr(table, "index", None), "name", None) is not None
        columns = (table.reset_index() if is_indexed else table).items()
    elif isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        names = {name: None for row in table for name in row}
        columns = [(name, [row.get(name) for row in table]) for name in names]
    else:
        kind = type(table).__name__
        raise TypeError(f"give a path, a frame, a dict of columns or a list of dicts, not a {kind}")
    return [(str(name), [_text(cell) for cell in cells]) for name, cells in columns]


def solve(
    problem: Any,
    format: Format | None = None,
    *,
    time_limit: float | None = None,
    on_improvement: Callable[[dict[str, Any]], object] | None = None,
    capacities: Mapping[str, float] | None = None,
    columns: Mapping[str, str] | None = None,
    unit: str | None = None,
    start: str | datetime.date | None = None,
    hours_per_day: float = 8,
    days_per_week: int = 5,
    sheet: str | int | None = None,
    day_first: bool | None = None,
    decimal_comma: bool | None = None,
    instance: str | int | None = None,
    all_solutions: bool = False,
    max_solutions: int | None = None,
    free_search: bool = False,
    proof: bool = False,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: int | None = None,
) -> Answer:
    """Solves a problem in a file, or schedules a frame, dict of columns or list of dicts of tasks.

    The parameters are the flags of `gumption solve`; `columns` maps a role to a column's name.
    Schedules and colourings get 60 seconds unless `time_limit` says otherwise. `on_improvement` is
    given the `seconds`, `objective` and `bound` of each gain. After Ctrl-C, the best solution so
    far is returned with a warning.
    """
    if time_limit is not None and not 0 < time_limit < float("inf"):
        raise ValueError(f"time_limit must be a number of seconds above zero, not {time_limit!r}")
    is_path = isinstance(problem, str | os.PathLike)
    if is_path:
        os.stat(problem)  # For Python's own FileNotFoundError.
    request = {
        "format": format,
        "seconds": time_limit,
        "threads": threads_of(n_jobs),
        "seed": seed_of(random_state),
        "instance": None if instance is None else str(instance),
        "columns": list((columns or {}).items()),
        "capacities": [(str(name), float(most)) for name, most in (capacities or {}).items()],
        "unit": unit,
        "start": None if start is None else _text(start),
        "hours_per_day": hours_per_day,
        "days_per_week": days_per_week,
        "sheet": None if sheet is None else str(sheet),
        "day_first": day_first,
        "decimal_comma": decimal_comma,
        "all": all_solutions,
        "most": max_solutions,
        "free": free_search,
        "proof": proof,
    }
    with Progress("searching", verbose, time_limit) as progress:

        def tick(news: str) -> None:
            for gain in json.loads(news):
                progress.title = f"best {gain['objective']}, bound {gain['bound']}"
                if on_improvement:
                    on_improvement(gain)
            progress.show()

        source = problem if is_path else _cells(problem)
        found, notes, raised = _native.solve(source, to_json(request), tick)
    answer = Answer(found)
    if isinstance(raised, KeyboardInterrupt) and answer.status != "stopped":
        warnings.warn("interrupted: this is the best answer so far", stacklevel=2)
    elif raised:
        raise raised
    for note in notes:
        warnings.warn(note, _data.DataWarning, stacklevel=2)
    return answer
