"""Imports, threads, signals and forks. Each script runs in a process of its own."""

import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, sys, threading
import numpy as np
import gumption
rng = np.random.default_rng(0)
x = rng.normal(size=(3000, 8))
y = (x[:, 0] + rng.normal(size=3000) > 0).astype(int)
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


def run(script):
    line = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stderr
    return done


def test_numpy_is_enough():
    run("""
        gumption.AutoClassifier(trials=1).fit(x, y).score(x, y)
        assert not {"sklearn", "pandas", "scipy", "dask", "pyarrow"} & sys.modules.keys()
        sys.modules["sklearn"] = None
        try:
            gumption.Ridge().predict(x)
        except ValueError as error:
            assert "not fitted" in str(error)
        else:
            sys.exit("no error")
    """)


def test_pandas_needs_no_arrow():
    run("""
        sys.modules["pyarrow"] = None
        import pandas as pd
        frame = pd.DataFrame({"word": np.where(y, "up", "down"), "day": pd.to_datetime(x[:, 1])})
        assert gumption.DecisionTreeClassifier().fit(frame, y).score(frame, y) == 1
    """)


@posix
@pytest.mark.parametrize(
    "model", ["HistGradientBoostingClassifier(max_iter=10**7)", "RandomForestClassifier(30_000)"]
)
def test_another_thread_runs_and_ctrl_c_stops_a_fit(model):
    run(f"""
        model = gumption.{model}
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            model.fit(x, y)
        except KeyboardInterrupt:
            assert not hasattr(model, "classes_")
        else:
            sys.exit("not interrupted")
    """)


@posix
def test_ctrl_c_keeps_the_best_so_far():
    run("""
        class Terminal:
            def isatty(self):
                return True
            def flush(self):
                pass
            def write(self, line):
                if "best" in line and " 0 tried" not in line:
                    os.kill(os.getpid(), signal.SIGINT)

        model, sys.stderr = gumption.AutoClassifier(trials=10**6), Terminal()
        try:
            model.fit(x, y)
        except KeyboardInterrupt:
            sys.stderr = sys.__stderr__
        assert model.report_["ending"] == "cancelled" and model.score(x, y) > 0.7
    """)


def test_progress_stays_out_of_logs_unless_asked_for():
    script = "gumption.AutoClassifier(1.0, trials=10**6, verbose={}).fit(x, y)"
    assert run(script.format(None)).stderr == ""
    assert " of 1 s: " in run(script.format(True)).stderr


@posix
def test_a_forked_child_fits_and_predicts():
    run("""
        import multiprocessing
        words = np.column_stack([x.astype(object), np.where(x[:, 1] > 0, "a", "b")])

        def work(_):
            models = gumption.AutoClassifier(trials=2), gumption.KNeighborsClassifier()
            return [m.fit(z, y).predict_proba(z).tolist() for m in models for z in (x, words)]

        expected = work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(work, range(2)) == [expected] * 2
    """)
