"""`gumption solve` against OR-Tools CP-SAT and Gecode. A stopped run goes on where it was."""

import csv
import gzip
import hashlib
import json
import os
import random
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import mean, median_low
from time import perf_counter

import solving_rivals as rivals
from common import RELEASE, WORK, print_table
from solving_rivals import Result

FOLDER = WORK / "solving"
SECONDS = {"jobshop": 10, "plans": 10, "cnf": 30, "colouring": 30, "flatzinc": 30}
SHOPS = [(15, 15), (20, 15), (20, 20), (30, 20), (50, 20), (100, 20)]
PLANS = [30, 60, 120, 500, 5000]
PROOFS = ("optimal", "impossible")


@dataclass
class Case:
    path: Path
    known: str = ""
    """The answer in the index, if the case is not generated."""

    @property
    def name(self) -> str:
        return re.sub(r"\.(txt|csv|cnf|col|fzn)(\.gz)?$", "", self.path.name)

    @property
    def text(self) -> str:
        data = self.path.read_bytes()
        return (gzip.decompress(data) if self.path.suffix == ".gz" else data).decode()

    @property
    def optimum(self) -> int | None:
        found = re.search(r"(?:makespan|number|objective) (\d+)", self.known)
        return int(found[1]) if found else None


def random_shop(jobs: int, machines: int) -> Case:
    """Taillard's recipe: random routes, and durations from 1 to 99."""
    rng, path = random.Random(f"{jobs}x{machines}"), FOLDER / f"random-{jobs}x{machines}.txt"
    routes = [rng.sample(range(machines), machines) for _ in range(jobs)]
    lines = [" ".join(f"{machine} {rng.randint(1, 99)}" for machine in own) for own in routes]
    path.write_text("\n".join([f"{jobs} {machines}", *lines, ""]))
    return Case(path)


def random_plan(tasks: int) -> Case:
    """Like PSPLIB's: four resources, and durations and amounts from 1 to 10."""
    rng, path = random.Random(tasks), FOLDER / f"plan-{tasks}.csv"
    capacities = [rng.randint(14, 24) for _ in range(4)]
    lines = ["id,duration,predecessors,resources,capacity"]
    for task in range(tasks):
        after = rng.sample(range(max(0, task - 40), task), rng.randint(1, 2)) if task > 3 else []
        used = rng.sample(range(4), rng.randint(2, 4))
        lists = after, [f"R{k}:{rng.randint(1, 10)}" for k in used], [capacities[k] for k in used]
        cells = [";".join(map(str, own)) for own in lists]
        lines.append(",".join([str(task), str(rng.randint(1, 10)), *cells]))
    path.write_text("\n".join(lines) + "\n")
    return Case(path)


def cases(data: Path, part: str) -> list[Case]:
    with (data / "index.tsv").open() as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    found = [Case(data / row["file"], row["known_answer"]) for row in rows]
    found = [case for case in found if case.path.parent.name == part]
    if part == "jobshop":
        found += [random_shop(*size) for size in SHOPS]
    return found + [random_plan(size) for size in PLANS if part == "plans"]


def remembered(key: str, work: Callable[[], Result]) -> Result:
    path = FOLDER / f"{key}.json"
    if not path.exists():
        path.write_text(json.dumps(work()))
    return Result(*json.loads(path.read_text()))


@cache
def build() -> str:
    return hashlib.sha256((RELEASE / "gumption").read_bytes()).hexdigest()[:12]


def ours(case: Case, seconds: int, threads: int, seed: int) -> Result:
    line = [RELEASE / "gumption", "solve", case.path, "--json", "--quiet", "--seed", seed]
    line += ["--time", seconds, "--threads", threads]
    start = perf_counter()
    ended = subprocess.run(list(map(str, line)), stdout=subprocess.PIPE, check=False)
    taken = perf_counter() - start
    assert ended.returncode in (0, 3), case.name
    found = json.loads(ended.stdout or '{"status": "stopped"}')
    return Result(found["status"], found.get("objective"), found.get("bound"), taken)


def sign(case: Case) -> int:
    return -1 if case.known.startswith("maximize") else 1


def is_settled(result: Result) -> bool:
    return result.status in PROOFS or (result.status == "solved" and result.objective is None)


def rank(case: Case, result: Result) -> tuple[float, bool, float]:
    objective = float("inf") if result.objective is None else sign(case) * result.objective
    return objective, not is_settled(result), result.seconds if is_settled(result) else 0


def check(case: Case, result: Result) -> Result:
    """Fails if a result contradicts the index."""
    assert result.status != ("solved" if case.known == "UNSAT" else "impossible"), case.name
    if (optimum := case.optimum) is not None:
        assert result.objective is None or sign(case) * (result.objective - optimum) >= 0, case.name
        assert result.bound is None or sign(case) * (result.bound - optimum) <= 0, case.name
        assert result.status != "optimal" or result.objective == optimum, case.name
    return result


def measure(part: str, case: Case, threads: int, repeats: int) -> tuple[Result, Result]:
    """Our median run, and the rival with whichever of its set-ups suits this case."""
    seconds, key = SECONDS[part], f"{part}-{case.name}-{threads}"
    runs = [
        remembered(f"{key}-{build()}-{seed}", partial(ours, case, seconds, threads, seed))
        for seed in range(repeats)
    ]
    theirs = [
        remembered(f"{key}-{name}", partial(rival, case.text, seconds))
        for name, rival in rivals.set_ups(part, threads, FOLDER).items()
    ]
    middle = median_low([(rank(case, check(case, run)), at) for at, run in enumerate(runs)])[1]
    return runs[middle], min(theirs, key=partial(rank, case))


def cell(result: Result) -> str:
    shown = result.status if result.objective is None else f"{result.objective:.0f}"
    if is_settled(result):
        return f"{shown}, proved in {result.seconds:.2f} s"
    return shown if result.bound is None else f"{shown}, bound {result.bound:.0f}"


def rows(part: str, chosen: list[Case], threads: int, repeats: int) -> Iterator[Sequence[object]]:
    measured = []
    for case in chosen:
        pair = measure(part, case, threads, repeats)
        reached = [own.objective for own in pair if own.objective is not None]
        measured.append((case, case.optimum or min(reached, default=None), pair))
        yield [case.name, case.optimum or case.known, *map(cell, pair)]
    sides, count = range(2), f"of {len(measured)}"
    yield ["Proved", count, *(sum(is_settled(own[2][at]) for own in measured) for at in sides)]
    if part != "cnf":
        scored = [(best, pair) for _, best, pair in measured if best is not None]
        hits = [sum(pair[at].objective == best for best, pair in scored) for at in sides]
        yield ["Best objective reached", f"of {len(scored)}", *hits]
    for title, is_known in [("the optimum", True), ("the better of the two", False)]:
        group = [own for own in measured if bool(own[0].known) == is_known]
        if group and part in ("jobshop", "plans"):
            # A solver with no schedule is left out of its own mean, which flatters it.
            gaps = [
                [found / best - 1 for _, best, pair in group if best and (found := pair[at][1])]
                for at in sides
            ]
            yield [f"Mean gap to {title}", "", *(f"{mean(own):.2%}" if own else "" for own in gaps)]


def main(data: Path, names: list[str], threads: int, repeats: int) -> None:
    """`names` are parts, or cases such as ft10."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    # A rival may run more workers than threads, but on no more cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    for part, seconds in SECONDS.items():
        chosen = [own for own in cases(data, part) if not names or {part, own.name} & set(names)]
        if chosen:
            rival = "Gecode" if part == "flatzinc" else "CP-SAT"
            header = [f"{part}, {seconds} s", "Known", "gumption", rival]
            print_table(header, rows(part, chosen, threads, repeats))
            print()
