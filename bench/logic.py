"""Prolog against SWI-Prolog and GNU Prolog's native code; and induction on mutagenesis."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter

from common import RELEASE, ROOT, WORK, geometric_mean, print_table

PROGRAMS = {
    "nrev": "Naive reverse",
    "tak": "tak",
    "queens": "Queens",
    "zebra": "Zebra",
    "deriv": "Symbolic derivatives",
    "dcg": "A DCG parser",
    "assert": "assert and retract",
    "tabled": "Tabling",
}
CONSTRAINTS = {
    "finite/queens": "Queens",
    "finite/ruler": "A Golomb ruler",
    "finite/digits": "Listing 89,002 solutions",
    "finite/counting": "Plain arithmetic",
}
GOAL = "work(X), write(X), nl"
# GNU Prolog has no collector, and its stacks do not grow. These are kilobytes.
GNU_STACKS = [f"--{name}-size=400000" for name in ("global", "local", "trail")]


def timed(line: Sequence[object]) -> tuple[float, str]:
    start = perf_counter()
    output = subprocess.check_output(list(map(str, line)), text=True, stdin=subprocess.DEVNULL)
    return perf_counter() - start, output


def compiled(program: Path) -> list[object]:
    start, binary = WORK / "start.pl", WORK / f"gnu-{program.stem}"
    start.write_text(f":- initialization(({GOAL}, halt)).\n")
    options = [part for own in GNU_STACKS for part in own.split("=")]
    subprocess.run(["gplc", "--no-top-level", *options, "-o", binary, start, program], check=True)
    return [binary]


def speed(programs: dict[str, str], rivals: int, repeats: int) -> Iterator[list[str]]:
    ratios: list[list[float]] = [[] for _ in range(rivals)]
    for name, title in programs.items():
        program = ROOT / "bench" / "prolog" / f"{name}.pl"
        lines: list[list[object]] = [
            [RELEASE / "gumption", "logic", "ask", program, "--goal", GOAL, "--limit", 1],
            ["swipl", "-O", "-g", GOAL, "-t", "halt", program],
        ]
        if rivals > 1 and name != "tabled":
            lines.append(compiled(program))
        runs = [[timed(line) for line in lines] for _ in range(repeats)]
        assert len({output.partition("\n")[0] for run in runs for _, output in run}) == 1
        ours, *theirs = (median(seconds for seconds, _ in own) for own in zip(*runs, strict=True))
        for own, seconds in zip(ratios, theirs, strict=False):
            own.append(seconds / ours)
        cells = [f"{seconds:.2f} ({seconds / ours:.1f}×)" for seconds in theirs]
        yield [title, f"{ours:.2f}", *cells, "has none"][: 2 + rivals]
    yield ["Geometric mean", "", *(f"{geometric_mean(own):.1f}×" for own in ratios)]


def mutagenesis(folder: Path, threads: int, repeats: int) -> Iterator[list[str]]:
    line: list[object] = [RELEASE / "gumption", "logic", "induce", folder / "facts.pl.gz"]
    line += ["--positive", folder / "pos.pl", "--negative", folder / "neg.pl", "--json"]
    line += ["--ignore", "ind1,inda,lumo,logp", "--folds", 10, "--threads", threads]
    for seed in range(repeats):
        seconds, output = timed([*line, "--seed", seed])
        found = json.loads(output)
        yield [
            str(seed),
            f"{found['cross_validation']['accuracy']:.1%}",
            f"{seconds:.0f}",
            found["status"],
        ]


def main(data: Path | None, threads: int, repeats: int) -> None:
    WORK.mkdir(exist_ok=True)
    columns = ["Program", "gumption (s)", "SWI-Prolog"]
    print_table([*columns, "GNU Prolog, native"], speed(PROGRAMS, 2, repeats))
    print()
    print_table(columns, speed(CONSTRAINTS, 1, repeats))
    if data:
        print()
        rows = mutagenesis(data / "mutagenesis", threads, repeats)
        print_table(["Seed of the folds", "Accuracy", "Seconds", "Search"], rows)
