import json
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pytest

import gumption

PENGUINS = Path(__file__).resolve().parents[2] / "examples" / "penguins.csv"
ESTIMATORS = [
    kind for name in gumption.__all__ if hasattr(kind := getattr(gumption, name), "set_fit_request")
]


@pytest.fixture
def penguins() -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(PENGUINS)
    return frame.drop(columns="species"), frame["species"]


@pytest.fixture
def command(tmp_path: Path) -> Callable[..., Any]:
    """Runs the installed command in an empty folder, and returns what it prints."""

    def run(*words: object) -> Any:
        line = [Path(sys.executable).with_name("gumption"), *map(str, words)]
        output = subprocess.check_output(line, cwd=tmp_path, text=True)
        return json.loads(output) if "--json" in words else output

    return run


def pytest_configure():
    # A shell starts a background job with Ctrl-C ignored, and the tests of it would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
