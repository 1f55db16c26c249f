"""Problems in files and frames."""

import datetime
import gzip
import random
import signal
import time
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from gumption.constraint import solve

KITCHEN = Path(__file__).resolve().parents[2] / "examples" / "kitchen.csv"
TASKS = [
    {"task": "dig", "days": 2.0, "after": [], "resources": "2 workers"},
    {"task": "fence", "days": 1.5, "after": [], "resources": "2 workers"},
    {"task": "pour", "days": 1.0, "after": ["dig", "fence"], "resources": None},
]


@pytest.fixture
def hard_shop(tmp_path):
    rng, path = random.Random(0), tmp_path / "shop.txt.gz"
    routes = [rng.sample(range(25), 25) for _ in range(25)]
    jobs = [" ".join(f"{machine} {rng.randint(1, 99)}" for machine in own) for own in routes]
    path.write_bytes(gzip.compress("\n".join(["25 25", *jobs]).encode()))
    return path


@pytest.mark.filterwarnings("ignore:work begins", "ignore:a day is", "ignore:the resources are")
def test_a_file_its_frame_and_the_command_agree(command, tmp_path):
    answer = solve(KITCHEN, n_jobs=1)
    assert (answer.status, answer.objective) == ("optimal", 13.5)
    assert answer["tasks"] == command("solve", KITCHEN, "--threads", 1, "--json")["tasks"]
    frame = pd.read_csv(KITCHEN, parse_dates=["Earliest start", "Deadline"])
    frame.to_parquet(tmp_path / "kitchen.parquet")
    for other in (frame, frame.set_index("ID"), tmp_path / "kitchen.parquet"):
        assert solve(other, n_jobs=1)["tasks"] == answer["tasks"]
    assert "Handover" in repr(answer)
    assert "By resource" in answer._repr_html_()


@pytest.mark.parametrize("table", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_tables_of_any_library(table):
    makespans = [solve(table(TASKS), capacities={"workers": own}).objective for own in (3, 4)]
    assert makespans == [4.5, 3]


def test_timedeltas_are_working_time():
    table = {"task": ["a", "b"], "duration": pd.to_timedelta(["2 days", "4h"]), "who": ["x", "x"]}
    with pytest.warns(UserWarning, match="a day is 8 hours"):
        answer = solve(table, start=datetime.date(2030, 3, 8))
    assert max(task["finish_date"] for task in answer["tasks"]) == "2030-03-12 13:00"


def test_faults_and_conflicts():
    with pytest.raises(ValueError, match=r"row 2 below the header \(`pour`\): `fence`"):
        solve([TASKS[0], TASKS[2]])
    with pytest.raises(ValueError, match="is not cnf"):
        solve(KITCHEN, format="mps")
    with pytest.raises(FileNotFoundError):
        solve("absent.cnf")
    answer = solve(TASKS, capacities={"workers": 1})
    assert (answer.status, answer.objective) == ("impossible", None)
    assert answer["conflict"]["requirements"] == [
        "`dig` needs 2 of `workers`, whose capacity is 1."
    ]


def test_gains_stream_until_the_time_is_up(hard_shop):
    gains, start = [], time.monotonic()
    answer = solve(hard_shop, time_limit=0.5, on_improvement=gains.append)
    assert time.monotonic() - start < 3
    assert (answer.status, gains) == ("solved", answer["course"])
    assert gains[0]["objective"] > gains[-1]["objective"] == answer.objective > answer["bound"]


def test_ctrl_c_keeps_the_best_so_far(hard_shop):
    sent = []

    def interrupt_once(gain):
        if not sent:
            sent.append(time.monotonic())
            signal.raise_signal(signal.SIGINT)

    with pytest.warns(UserWarning, match="interrupted"):
        answer = solve(hard_shop, on_improvement=interrupt_once)
    assert time.monotonic() - sent[0] < 3
    assert (answer.status, len(answer["tasks"])) == ("solved", 625)
