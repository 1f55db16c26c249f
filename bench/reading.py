"""Reading and typing CSV against pandas, and how time and memory grow with the rows."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Literal

import pandas as pd
from common import RELEASE, WORK, flights, generated, print_table


def files() -> Iterator[Path]:
    """Each table, then the same with ten times the rows."""
    makers = {
        "flights": flights,
        "numbers": lambda: pd.DataFrame(generated(100_000)[0].round(6)).add_prefix("x"),
    }
    WORK.mkdir(exist_ok=True)
    for name, make in makers.items():
        for copies in (1, 10):
            path = WORK / f"{name}-{copies}.csv"
            if not path.exists():
                header, rows = make().to_csv(index=False, float_format="%.10g").split("\n", 1)
                path.write_text(f"{header}\n{rows * copies}")
            yield path


def run_gumption(path: Path, threads: int) -> tuple[float, float]:
    """The seconds of the whole `describe` command, and its peak megabytes."""
    command = [str(RELEASE / "gumption"), "describe", str(path), "--threads", str(threads)]
    start = time.perf_counter()
    # GNU time stands between, or the peak would include this process's memory at the fork.
    done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1e3


def run_pandas(path: Path, engine: Literal["c", "pyarrow"]) -> float:
    start = time.perf_counter()
    pd.read_csv(path, engine=engine)
    return time.perf_counter() - start


def main(threads: int, repeats: int) -> None:
    def row(path: Path) -> list[str]:
        runs = [
            (*run_gumption(path, threads), run_pandas(path, "c"), run_pandas(path, "pyarrow"))
            for _ in range(repeats)
        ]
        seconds, peak, plain, arrow = map(median, zip(*runs, strict=True))
        megabytes = path.stat().st_size / 1e6
        figures = [
            f"{megabytes:.0f}",
            f"{seconds:.3f}",
            f"{megabytes / seconds:.0f}",
            f"{peak:.0f}",
        ]
        return [path.stem, *figures, f"{plain / seconds:.1f}×", f"{arrow / seconds:.1f}×"]

    header = ["File", "MB", "Seconds", "MB/s", "Peak MB", "pandas", "pandas with PyArrow"]
    print_table(header, map(row, files()))
