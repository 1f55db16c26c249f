"""The planner against Fast Downward, whole process against whole process.

Fast Downward's results are kept for good, and ours until the command is built again.
"""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from common import RELEASE, WORK, geometric_mean, print_table
from planning_tasks import generated
from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import get_environment

SECONDS = 30
DRIVER = distribution("up-fast-downward").locate_file("up_fast_downward/downward/fast-downward.py")
FOLDER = WORK / "planning"


class Attempt(NamedTuple):
    cost: float | None
    seconds: float
    plan: str


def attempt(line: Sequence[object]) -> Attempt:
    """Runs a command that writes its plan to `sas_plan`."""
    with tempfile.TemporaryDirectory() as folder:
        quiet, start = subprocess.DEVNULL, perf_counter()
        words = ["timeout", f"--signal={signal.SIGKILL.value}", str(SECONDS), *map(str, line)]
        subprocess.run(words, cwd=folder, stdout=quiet, stderr=quiet, process_group=0, check=False)
        seconds, path = perf_counter() - start, Path(folder, "sas_plan")
        plan = path.read_text() if path.exists() else ""
    cost = re.search(r"; cost = ([\d.]+)", plan)
    return Attempt(float(cost[1]) if cost else None, seconds, plan)


def cached(path: Path, work: Callable[[], Attempt]) -> Attempt:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(work()))
    return Attempt(*json.loads(path.read_text()))


def files(problem: Path) -> list[Path]:
    return [problem.with_name("domain.pddl"), problem]


def theirs(aim: str, problem: Path) -> Attempt:
    line: list[object] = [sys.executable, DRIVER, "--alias", "lama-first", *files(problem)]
    if aim == "optimal":
        # Its LM-cut refuses conditional effects, for which h-max is the usual choice.
        is_adl = "(when" in files(problem)[0].read_text().lower()
        search = f"astar({'hmax' if is_adl else 'lmcut'}())"
        line = [sys.executable, DRIVER, *files(problem), "--search", search]
    path = FOLDER / "downward" / aim / problem.parent.name / problem.name
    return cached(path, partial(attempt, line))


def ours(aim: str, threads: int, problem: Path) -> Attempt:
    command = RELEASE / "gumption"
    line = [command, "plan", *files(problem), f"--{aim}", "--threads", threads, "--out", "sas_plan"]
    folder = FOLDER / f"{command.stat().st_mtime_ns}-{threads}" / aim
    return cached(folder / problem.parent.name / problem.name, partial(attempt, line))


def is_valid(problem: Path, plan: str) -> bool:
    get_environment().error_used_name = False
    reader = PDDLReader()
    domain, text = (own.read_text().lower() for own in files(problem))
    # It cannot read the logistics domain's declaration, which names a variable twice.
    task = reader.parse_problem_string(domain.replace("(in ?obj ?obj)", "(in ?a ?b)"), text)
    validator = SequentialPlanValidator()
    validator.skip_checks = True
    result = validator.validate(task, reader.parse_plan_string(task, plan))
    return bool(result.status == ValidationResultStatus.VALID)


def summary(title: str, pairs: Sequence[tuple[Attempt, Attempt]]) -> list[object]:
    both = [(own, rival) for own, rival in pairs if None not in (own.cost, rival.cost)]
    cells: list[object] = [
        title,
        *(sum(own[at].cost is not None for own in pairs) for at in (0, 1)),
    ]
    for least in (0, 1):
        ratios = [rival.seconds / own.seconds for own, rival in both if rival.seconds > least]
        shown = ratios and f"{geometric_mean(ratios):.1f}× ({min(ratios):.1f}×; {len(ratios)})"
        cells.append(shown or "-")
    costs = [own.cost / rival.cost for own, rival in both if own.cost and rival.cost]
    return [*cells, f"{geometric_mean(costs):.2f}"]


def main(data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    """`names` are `first`, `optimal`, `larger` and `validate`. Each side runs each task once."""
    with (data / "index.tsv").open() as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if "domain" not in row["file"]]
    known = {data.resolve() / row["file"]: row["known_answer"] for row in rows}
    table, plans = [], set()
    for part in (own for own in ("first", "optimal", "larger") if own in names or not names):
        aim, tasks = ("first", generated(data, FOLDER)) if part == "larger" else (part, list(known))
        # A run on one thread leaves the other cores free for more of its kind.
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            rivals = list(pool.map(partial(theirs, aim), tasks))
        with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // threads)) as pool:
            found = list(pool.map(partial(ours, aim, threads), tasks))
        for problem, own, rival in zip(tasks, found, rivals, strict=True):
            if own.cost is not None and aim == "optimal":
                answer = known[problem]
                assert not answer.startswith("optimal") or own.cost == int(answer.split()[-1])
                assert rival.cost in (None, own.cost), problem
            plans |= {(problem, own.plan)} if own.cost is not None else set()
        table.append(summary(f"--{aim}, {len(tasks)} tasks", list(zip(found, rivals, strict=True))))
    header = ["", "gumption solves", "Fast Downward solves"]
    header += ["Faster (worst; tasks)", "Where it takes over 1 s", "Cost of our plans over its"]
    print_table(header, table)
    if "validate" in names or not names:
        refused = [str(problem) for problem, plan in sorted(plans) if not is_valid(problem, plan)]
        print(f"\nunified-planning accepts {len(plans) - len(refused)} of {len(plans)}", *refused)
