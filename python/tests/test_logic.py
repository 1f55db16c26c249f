import os
import pickle
import shutil
import signal
import subprocess
import threading
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gumption
from gumption import logic
from gumption.logic import Datalog, Prolog, String, Term, Text, Var

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
PATHS = Text(":- table path/2. path(X, Y) :- edge(X, Y). path(X, Y) :- path(X, Z), edge(Z, Y).")


@pytest.mark.skipif(not shutil.which("swipl"), reason="needs SWI-Prolog")
def test_goals_print_what_swi_prolog_prints(capsys):
    goals = HERE / "prolog" / "goals.pl"
    line = ["swipl", "-g", "main", "-t", "halt", goals]
    settings = os.environ | {"LC_ALL": "C.UTF-8"}
    theirs = subprocess.run(line, capture_output=True, encoding="utf-8", env=settings).stdout
    assert Prolog(goals).once("main")
    assert capsys.readouterr().out.splitlines() == theirs.splitlines()
    assert len(theirs.splitlines()) > 250


def test_values_cross_both_ways_and_are_never_read_as_prolog():
    prolog, hostile = Prolog(), "a), halt, b('"
    values = [1, -(2**90), 0.5, hostile, String("s"), [], [1, [2]], Term("f", ("x", Var(0)))]
    found = prolog.once(
        "Same = Given, Given = [_, _, _, A, S|_], atom(A), string(S)", {"Given": values}
    )
    assert found["Same"] == values
    assert [type(own) for own in (found["A"], found["S"])] == [str, String]
    assert prolog.once("X = Y", {"X": np.arange(2)}) == {"Y": [0, 1]}
    assert prolog.once("true")
    assert prolog.once("fail") is None
    with pytest.raises(ValueError, match="no variable Z"):
        prolog.once("X = 1", {"Z": 1})
    with pytest.raises(TypeError, match="a set is no term"):
        prolog.once("X = 1", {"X": {1}})


def test_answers_are_lazy_and_queries_nest():
    prolog = Prolog()
    pairs = (
        (outer["X"], inner["Y"])
        for outer in prolog.query("between(1, inf, X)")
        for inner in prolog.query("between(1, X, Y)", outer)
    )
    assert list(islice(pairs, 4)) == [(1, 1), (2, 1), (2, 2), (3, 1)]


def test_python_predicates_give_solutions_and_raise():
    prolog = Prolog(Text("cheap(Item) :- price(Item, P), small(P)."))
    prolog.register("price", 2, lambda *_: {"tea": 3, "gold": 900}.items())
    prolog.register("small", 1, lambda price: np.float64(price) < 10)
    prolog.register("inverse", 2, lambda x, _: [1 / x])
    prolog.register("again", 0, lambda: bool(prolog.once("true")))
    assert list(prolog.query("cheap(X), inverse(4, Y)")) == [{"X": "tea", "Y": 0.25}]
    with pytest.raises(ZeroDivisionError):
        prolog.once("catch(inverse(0, _), _, true)")
    with pytest.raises(RuntimeError, match="busy"):
        prolog.once("again")


def test_budgets_and_ctrl_c_stop_a_goal():
    prolog = Prolog(Text("spin :- spin."))
    for budget in ({"steps": 1000}, {"time_limit": 0.02}):
        with pytest.raises(TimeoutError):
            prolog.once("spin", **budget)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        prolog.once("spin", time_limit=60)
    assert prolog.once("X is 1 + 1") == {"X": 2}


def test_files_need_the_hosts_leave(tmp_path):
    goal, values = "open(F, write, S), write(S, hi), close(S)", {"F": str(tmp_path / "a")}
    with pytest.raises(ValueError, match="no permission"):
        Prolog().once(goal, values)
    assert not (tmp_path / "a").exists()
    Prolog(files=True).once(goal, values)
    assert (tmp_path / "a").read_text() == "hi"


def test_an_expert_system_asks_a_function():
    seen = {"has_feathers", "swims"}
    prolog = Prolog(EXAMPLES / "animals.pl", ask=lambda goal, _: goal in seen)
    answer = prolog.once("animal(It)", why=True)
    assert answer == {"It": "penguin"}
    assert "swims   % you said so" in repr(answer.proof)


@pytest.mark.parametrize("engine", [Prolog, Datalog])
def test_both_engines_take_frames_and_say_why(engine):
    rules = engine(PATHS)
    rules.add("edge", pd.DataFrame({"from": ["a", "b"], "to": ["b", None]}))
    assert sorted(own["To"] for own in rules.query("path(a, To)")) == ["b", "missing"]
    rules.add("edge", [("b", "c")])
    assert [own["goal"] for own in rules.why("path(a, c)")["steps"]][:2] == [
        "path(a, c)",
        "path(a, b)",
    ]
    assert rules.why_not("path(c, a)")["steps"][0]["reason"] == "fails"


def test_the_other_inferences_give_what_the_command_does(command):
    cases = [EXAMPLES / "water-flow.pl", EXAMPLES / "heat-flow.pl"]
    assert logic.analogy(*cases) == command("logic", "analogy", *cases, "--json")
    birds, animals, adder = (EXAMPLES / name for name in ("birds.nal", "animals.pl", "adder.pl"))
    assert logic.nars(birds, why=True) == command("logic", "nars", birds, "--why", "--json")
    assert logic.compile_rules(animals) == command("logic", "compile", animals, "--json")
    assert logic.abduce(adder, "adder(0, 0, 1, 0, 1)")["explanations"][0] == ["stuck(xor1, 1)"]
    facts = Text("parent(a, b). parent(b, c). parent(c, d). parent(d, e).")
    theory = logic.induce(
        facts,
        Text("child(b, a). child(c, b)."),
        Text("child(a, b). child(d, a)."),
        test_positive=Text("child(e, d)."),
    )
    assert theory["test"]["accuracy"] == 1
    assert Prolog(facts, Text(theory["program"])).once("child(e, X)") == {"X": "d"}


def test_a_model_keeps_its_rules_through_every_method(penguins):
    x, y = penguins
    model = gumption.AutoClassifier(
        trials=2, rules=EXAMPLES / "penguin-rules.pl", ignore="island"
    ).fit(x, y)
    moved, model = x.assign(island="Dream"), pickle.loads(pickle.dumps(model))
    gentoo = list(model.classes_).index("Gentoo")
    assert "Gentoo" in model.predict(x)
    for rows in (moved, moved.to_numpy(), moved.iloc[200:201, ::-1]):
        assert "Gentoo" not in model.predict(rows)
        assert not model.predict_proba(rows)[:, gentoo].any()
        assert not model.predict_set(rows, 0.99)[:, gentoo].any()
    assert model.explain_row(moved, 200)["overruled"]["learned"] == "Gentoo"
    assert model.contributions(moved[:3]).values.shape == (3, 6)

    numbers = np.random.default_rng(0).normal(size=(200, 2))
    rules = Text("at_most(0) :- 'column 2'(X), X > 0.")
    bounded = gumption.AutoRegressor(trials=1, rules=rules).fit(numbers, numbers[:, 0])
    assert (
        max(bounded.predict(numbers[at : at + 1])[0] for at in np.flatnonzero(numbers[:, 1] > 0))
        == 0
    )
    assert bounded.predict_interval(numbers)[numbers[:, 1] > 0].max() == 0


def test_an_answer_carries_the_constraints_that_are_left():
    prolog = Prolog(Text(":- use_module(library(clpfd))."))
    answer = prolog.once("X in 1..9, X #> 6")
    assert answer.conditions == [Term("in", (answer["X"], Term("..", (7, 9))))]
    assert [own["X"] for own in prolog.query("X in 1..9, X #> 6, label([X])")] == [7, 8, 9]
    with pytest.raises(TimeoutError):
        prolog.once(
            "length(L, 30), L ins 0..900, chain(L, #<), findall(I-J, (between(1, 30, J), "
            "between(1, J, I), I < J), P), maplist(L/[A-B, D]>>(nth1(A, L, S), nth1(B, L, E), "
            "D #= E - S), P, G), all_different(G), last(L, M), labeling([min(M)], L)",
            time_limit=0.3,
        )
