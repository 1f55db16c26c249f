import json
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from gumption import logic
from gumption.logic import Text

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
ENDLESS = Text(
    """cnf(a, axiom, t(i(i(i(X, Y), Z), i(i(Z, X), i(U, X))))).
    cnf(b, axiom, ~t(i(X, Y)) | ~t(X) | t(Y)). cnf(c, negated_conjecture, ~t(i(a, b)))."""
)


def test_a_proof_is_what_the_command_gives():
    verdict = logic.prove(EXAMPLES / "group.p", n_jobs=1)
    assert (verdict.proved, verdict.szs) == (True, "Theorem")
    line = ["gumption", "logic", "prove", EXAMPLES / "group.p", "--threads", "1"]
    assert subprocess.check_output(line, text=True) == f"{verdict}\n"
    assert json.loads(subprocess.check_output([*line, "--json"])) == verdict


def test_what_does_not_follow_is_told_from_what_took_too_long():
    verdict = logic.prove(Text("fof(a, axiom, p | q). fof(c, conjecture, p)."))
    assert (verdict.proved, verdict.szs) == (False, "CounterSatisfiable")
    verdict = logic.prove(ENDLESS, time_limit=0.1)
    assert (verdict.proved, verdict.szs, verdict["status"]) == (False, "Timeout", "stopped")


def test_a_conjecture_can_be_asked_as_a_question():
    problem = Text(
        "fof(a, axiom, ![X]: r(X, f(X))). fof(c, conjecture, ?[X, Y]: (r(a, X) & Y = b))."
    )
    assert logic.prove(problem).answers == []
    assert logic.prove(problem, answer=True).answers == [("f(a)", "b")]


def test_mistakes_are_explained():
    with pytest.raises(ValueError, match="mine:2: expected"):
        logic.prove(Text("\nfof(a, axiom, p &).", "mine"))
    with pytest.raises(ValueError, match=r"logic\.Text"):
        logic.prove("fof(c, conjecture, p).")
    with pytest.raises(FileNotFoundError):
        logic.prove("absent.p")


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_search():
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        logic.prove(ENDLESS, time_limit=30)
    assert time.monotonic() - start < 10


@pytest.mark.skipif(not shutil.which("eprover"), reason="needs the E prover")
def test_e_confirms_each_printed_inference():
    lines = {line["name"]: line for line in logic.prove(EXAMPLES / "group.p", n_jobs=1)["proof"]}

    def closed(line):
        return f"![{','.join(f'X{n}' for n in range(1, 20))}]: ({line['formula']})"

    inferences = [line for line in lines.values() if "status(thm)" in line["source"]]
    assert len(inferences) > 5
    for line in inferences:
        text = "".join(f"fof({name}, axiom, {closed(lines[name])})." for name in line["parents"])
        text += f"fof(goal, conjecture, {closed(line)})."
        command = ["eprover", "--auto", "--silent", "--cpu-limit=10"]
        output = subprocess.run(command, input=text, capture_output=True, text=True).stdout
        assert "status Theorem" in output or "status ContradictoryAxioms" in output, line
