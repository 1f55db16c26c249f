"""The theorem prover against E, on TPTP problems whose status is known."""

import csv
import json
import os
import re
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

from common import RELEASE, WORK, geometric_mean, print_table

SECONDS = 10
PROOFS = {"Theorem", "Unsatisfiable", "ContradictoryAxioms"}
MODELS = {"CounterSatisfiable", "Satisfiable"}
# Debian's E stops with this message when it first calls its SAT solver. A sound build might solve
# the problem there and then, so E gets the credit, at the time when it stopped.
ABORTED = "picosat: compiled without trace support"

Command = Sequence[str | Path]


class Attempt(NamedTuple):
    status: str
    seconds: float

    @property
    def is_solved(self) -> bool:
        return self.status in PROOFS | MODELS | {"Credited"}


class Row(NamedTuple):
    name: str
    known: str
    has_equality: bool
    ours: Attempt
    theirs: Attempt

    @property
    def is_wrong(self) -> bool:
        status, known = self.ours.status, self.known.split()[0]
        is_weaker = (status, known) == ("Theorem", "ContradictoryAxioms")
        return self.ours.is_solved and status != known and not is_weaker


def attempt(command: Command, data: Path, repeats: int) -> Attempt:
    """The median time of the whole command. What fails once is not tried again."""
    attempts: list[Attempt] = []
    while len(attempts) < repeats and all(own.is_solved for own in attempts):
        start = perf_counter()
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"TPTP": str(data)}
        )
        seconds, found = perf_counter() - start, re.search(r"SZS status (\w+)", done.stdout)
        fallback = "Credited" if ABORTED in done.stderr else "Error"
        attempts.append(Attempt(found[1] if found else fallback, seconds))
    return Attempt(attempts[-1].status, median(own.seconds for own in attempts))


def cached(path: Path, work: Callable[[], Attempt]) -> Attempt:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(work()))
    return Attempt(*json.loads(path.read_text()))


def has_equality(path: Path, data: Path) -> bool:
    text = re.sub(r"%.*", "", path.read_text())
    included = (data / name for name in re.findall(r"include\('([^']+)'", text))
    return bool(re.search(r"(?<!<)=(?!>)", text)) or any(
        has_equality(own, data) for own in included
    )


def measure(data: Path, name: str, known: str, threads: int, repeats: int) -> Row:
    """E's results are kept for good, and ours until the command is built again."""
    command, problem = RELEASE / "gumption", data / name
    ours: Command = [
        command,
        "logic",
        "prove",
        problem,
        f"--time={SECONDS}s",
        f"--threads={threads}",
    ]
    theirs: Command = ["eprover", "--auto", "--silent", f"--cpu-limit={SECONDS}", problem]
    folder, build = WORK / "proving", f"{command.stat().st_mtime_ns}-{threads}"
    return Row(
        name,
        known,
        has_equality(problem, data),
        cached(folder / build / f"{name}.json", lambda: attempt(ours, data, repeats)),
        cached(folder / "e" / f"{name}.json", lambda: attempt(theirs, data, repeats)),
    )


def summary(title: str, rows: Sequence[Row]) -> list[object]:
    both = [row for row in rows if row.ours.is_solved and row.theirs.is_solved]
    ratios = [row.theirs.seconds / row.ours.seconds for row in both]
    return [
        title,
        len(rows),
        sum(row.ours.is_solved for row in rows),
        sum(row.theirs.is_solved for row in rows),
        f"{sum(row.ours.seconds for row in both):.2f} s",
        f"{sum(row.theirs.seconds for row in both):.2f} s",
        f"{geometric_mean(ratios):.1f}x ({min(ratios):.2f}x)" if both else "-",
    ]


def main(data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    """`data` has the problems and `index.tsv`. `names` are beginnings of theirs, such as `GRP`."""
    with (data / "index.tsv").open() as index:
        known = {row["file"]: row["known_answer"] for row in csv.DictReader(index, delimiter="\t")}
    chosen = [own for own in known if own.endswith(".p") and own.startswith(tuple(names) or "")]
    rows = [measure(data, name, known[name], threads, repeats) for name in sorted(chosen)]
    groups = {
        "All": rows,
        "With equality": [row for row in rows if row.has_equality],
        "Pelletier's theorems": [
            row for row in rows if "Pelletier" in row.known and row.known.split()[0] in PROOFS
        ],
    }
    header = ["Problems", "Count", "gumption solves", "E solves", "gumption's time on both's"]
    print_table(
        [*header, "E's time", "Speed-up, geometric mean (worst)"],
        (summary(title, own) for title, own in groups.items()),
    )
    print("\nWrong statuses:", ", ".join(row.name for row in rows if row.is_wrong) or "none")
    print("Credited to E:", sum(row.theirs.status == "Credited" for row in rows), "\n")
    print_table(
        ["Unsolved, or slower than E", "gumption", "E"],
        (
            [row.name, *(f"{own.status}, {own.seconds:.2f} s" for own in (row.ours, row.theirs))]
            for row in rows
            if not row.ours.is_solved or row.ours.seconds > row.theirs.seconds
        ),
    )
