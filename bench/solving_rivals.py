"""CP-SAT and Gecode on the problems of `solving.py`. Times leave out the building of a model."""

import csv
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from ortools.sat.python import cp_model

STATUSES = {"OPTIMAL": "optimal", "FEASIBLE": "solved", "INFEASIBLE": "impossible"}
# CP-SAT is tuned for this many workers, and its authors advise them even on fewer cores.
FULL_PORTFOLIO = 8


class Result(NamedTuple):
    status: str
    objective: float | None
    bound: float | None
    seconds: float


def lines(text: str, comment: str) -> list[list[str]]:
    return [words for line in text.splitlines() if (words := line.split()) and line[0] != comment]


def job_shop(model: Any, text: str) -> None:
    jobs = [list(map(int, words)) for words in lines(text, "#")[1:]]
    horizon, machines, ends = sum(sum(job[1::2]) for job in jobs), defaultdict(list), []
    for job in jobs:
        end = 0
        for machine, duration in zip(job[::2], job[1::2], strict=True):
            start = model.new_int_var(0, horizon, "")
            machines[machine].append(model.new_fixed_size_interval_var(start, duration, ""))
            model.add(start >= end)
            end = start + duration
        ends.append(end)
    for intervals in machines.values():
        model.add_no_overlap(intervals)
    model.add_max_equality(makespan := model.new_int_var(0, horizon, ""), ends)
    model.minimize(makespan)


def plan(model: Any, text: str) -> None:
    tasks = list(csv.DictReader(text.splitlines()))
    horizon, ends, users = sum(int(own["duration"]) for own in tasks), {}, defaultdict(list)
    makespan = model.new_int_var(0, horizon, "")
    for task in tasks:
        start, duration = model.new_int_var(0, horizon, ""), int(task["duration"])
        interval = model.new_fixed_size_interval_var(start, duration, "")
        ends[task["id"]] = start + duration
        model.add(start + duration <= makespan)
        for other in filter(None, task["predecessors"].split(";")):
            model.add(start >= ends[other])
        for need, most in zip(
            task["resources"].split(";"), task["capacity"].split(";"), strict=True
        ):
            name, amount = need.split(":")
            users[name, int(most)].append((interval, int(amount)))
    # As in OR-Tools' own example, a last task that takes everything strengthens the bound.
    rest = model.new_interval_var(makespan, model.new_int_var(1, horizon + 1, ""), horizon + 1, "")
    for (_, capacity), own in users.items():
        model.add_cumulative(*zip(*own, (rest, capacity), strict=True), capacity)
    model.minimize(makespan)


def formula(model: Any, text: str) -> None:
    header, *rest = lines(text.partition("\n%")[0], "c")
    variables, clause = [model.new_bool_var("") for _ in range(int(header[2]) + 1)], []
    for literal in (int(word) for words in rest for word in words):
        if literal:
            clause.append(variables[literal] if literal > 0 else ~variables[-literal])
        else:
            model.add_bool_or(clause)
            clause = []


def colouring(model: Any, text: str) -> None:
    """A Boolean for each vertex and colour, with DSATUR's answer as a hint and a clique fixed."""
    joined: dict[str, set[str]] = defaultdict(set)
    for _, one, other in (words for words in lines(text, "c") if words[0] == "e"):
        joined[one].add(other)
        joined[other].add(one)

    def grown(vertex: str) -> list[str]:
        members, common = [vertex], set(joined[vertex])
        while common:
            members.append(max(sorted(common), key=lambda own: len(joined[own] & common)))
            common &= joined[members[-1]]
        return members

    clique = max(map(grown, joined), key=len)
    colours = {vertex: colour for colour, vertex in enumerate(clique)}

    def seen(vertex: str) -> set[int]:
        return {colours[own] for own in joined[vertex] if own in colours}

    while left := [vertex for vertex in joined if vertex not in colours]:
        vertex = max(left, key=lambda own: (len(seen(own)), len(joined[own])))
        colours[vertex] = min(set(range(len(joined))) - seen(vertex))
    used = [model.new_bool_var("") for _ in range(max(colours.values()) + 1)]
    has = {vertex: [model.new_bool_var("") for _ in used] for vertex in joined}
    for vertex, own in has.items():
        model.add_exactly_one(own)
        for colour, flag in enumerate(own):
            model.add_hint(flag, colours[vertex] == colour)
            for other in (other for other in sorted(joined[vertex]) if other < vertex):
                model.add_at_most_one(flag, has[other][colour], ~used[colour])
    for colour, vertex in enumerate(clique):
        model.add_bool_and(has[vertex][colour])
    for colour, flag in enumerate(used):
        model.add_implication(flag, used[max(colour - 1, 0)])
        model.add_hint(flag, True)
    model.minimize(sum(used))


def cp_sat(build: Callable[[Any, str], None], workers: int, text: str, seconds: int) -> Result:
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    build(model, text)
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, workers
    status = STATUSES.get(solver.status_name(solver.solve(model)), "stopped")
    if status in ("optimal", "solved") and model.has_objective():
        return Result(status, solver.objective_value, solver.best_objective_bound, solver.wall_time)
    return Result(status.replace("optimal", "solved"), None, None, solver.wall_time)


def gecode(flags: list[str], folder: Path, text: str, seconds: int) -> Result:
    path, goal = folder / "gecode.fzn", re.search(r"(?:min|max)imize (\w+);\s*$", text)
    if goal:
        shown = rf"^(var [^:]*: {goal[1]})\b(?!.*output_var)"
        text = re.sub(shown, r"\1 :: output_var", text, count=1, flags=re.MULTILINE)
    path.write_text(text)
    if re.search(r"^predicate fzn_", text, re.MULTILINE):
        # MiniZinc rewrites the global constraints that Gecode does not have.
        source = path.with_suffix(".mzn")
        text = re.sub(r"^predicate (fzn_\w+).*", r'include "\1.mzn";', text, flags=re.MULTILINE)
        text = re.sub(r"::\s*(output_\w+|is_defined_var|defines_var)(\([^)]*\))?", "", text)
        source.write_text(text + (f"output [show({goal[1]})];" if goal else ""))
        subprocess.run(["minizinc", "-c", "--solver", "gecode", source], check=True)
    start = perf_counter()
    line = ["fzn-gecode", *flags, "-t", str(1000 * seconds), str(path)]
    output, taken = subprocess.check_output(line, text=True), perf_counter() - start
    values = re.findall(rf"^{goal[1]} = (-?\d+);", output, re.MULTILINE) if goal else []
    endings = [("UNSATISFIABLE", "impossible"), ("==========", "optimal"), ("----------", "solved")]
    status = next((status for mark, status in endings if mark in output), "stopped")
    return Result(status, int(values[-1]) if values else None, None, taken)


def set_ups(part: str, threads: int, folder: Path) -> dict[str, Callable[[str, int], Result]]:
    """Each way of running the rival, which is given a file's text and a number of seconds."""
    if part == "flatzinc":
        flags = {"given": [], "free": ["-f", "-restart", "luby", "-nogoods", "true"]}
        return {
            f"gecode-{name}": partial(gecode, ["-p", str(threads), *own], folder)
            for name, own in flags.items()
        }
    build = {"jobshop": job_shop, "plans": plan, "cnf": formula, "colouring": colouring}[part]
    counts = sorted({threads, max(threads, FULL_PORTFOLIO)})
    return {f"cp-sat-{count}": partial(cp_sat, build, count) for count in counts}
