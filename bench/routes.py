"""Grid queries against the `pathfinding` crate's A*, and every scenario's length."""

import gzip
import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from common import RELEASE, WORK, geometric_mean, print_table


def text(path: Path) -> str:
    return (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()


def rows(scenarios: Sequence[Path], threads: int) -> Iterator[list[object]]:
    ratios = []
    for scenario in scenarios:
        grid = scenario.with_name(scenario.name.replace(".scen", ""))
        line = [RELEASE / "gumption", "route", grid, "--scenarios", scenario, "--json"]
        routes = json.loads(subprocess.check_output([*line, f"--threads={threads}"]))["routes"]
        right = sum(abs(own["cost"] - own["expected"]) < 0.01 for own in routes)
        paths = [WORK / "grid.map", WORK / "grid.scen"]
        paths[0].write_text(text(grid))
        paths[1].write_text(text(scenario))
        output = subprocess.check_output([RELEASE / "examples" / "grid_speed", *paths])
        rival, jumps, plain = map(float, output.split())
        ratios.append([rival / jumps, rival / plain])
        each = f"{1e6 * jumps / len(routes):.0f}"
        name = grid.name.partition(".")[0]
        yield [name, f"{right} of {len(routes)}", each, *(f"{own:.1f}×" for own in ratios[-1])]
    means = (geometric_mean(own) for own in zip(*ratios, strict=True))
    yield ["Geometric mean", "", "", *(f"{own:.1f}×" for own in means)]


def main(data: Path, names: Sequence[str], threads: int, repeats: int) -> None:
    """`data` has maps and scenarios in `grids`. `names` are beginnings of theirs."""
    WORK.mkdir(exist_ok=True)
    scenarios = sorted((data / "grids").glob("*.scen*"))
    chosen = [own for own in scenarios if own.name.startswith(tuple(names) or "")]
    header = ["Map", "Lengths right", "µs a query", "Faster", "With `--method astar`"]
    print_table(header, rows(chosen, threads))
