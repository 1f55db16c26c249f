"""Formulas and typed genetic programming. Python itself is the judge of what a formula means."""

import calendar
import math
import operator
import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import gumption
from gumption.formula import Evolution, FormulaRegressor, Language, evolve

EXAMPLES = Path(__file__).parents[2] / "examples"
RNG = np.random.default_rng


def test_a_law_is_found_and_extrapolates():
    x = RNG(0).uniform(1, 4, (200, 3))
    model = FormulaRegressor(generations=40).fit(x, x[:, 0] * np.sqrt(x[:, 1] / x[:, 2]) / 3)
    assert (model.formula_, model.report_["exact"]) == ("x0*sqrt(x1/x2)/3", True)
    assert model.latex_ == r"\frac{x_{0} \, \sqrt{\frac{x_{1}}{x_{2}}}}{3}"
    assert pickle.loads(pickle.dumps(model)).predict([[3e6, 16, 4]]) == pytest.approx([2e6])
    assert "<svg" in model.page().html


@pytest.mark.parametrize("seed", range(3))
def test_every_printed_formula_reproduces_its_predictions(seed):
    rng = RNG(seed)
    names = ["speed (m/s)", "exp", "2nd", "µ", "speed_m_s"]
    frame = pd.DataFrame(rng.uniform([1, -2, 0.1, 1, 1], 3, (150, 5)), columns=names)
    frame["kind"] = pd.Categorical(rng.choice(['a "b"', "c\\d", "é"], 150))
    a, b, c, d, e = frame[names].to_numpy().T
    y = a / (c + 1) + np.abs(b) ** 0.7 * d + np.sin(3 * e) + 2 * (frame["kind"] == 'a "b"')
    operators = ["div", "sqrt", "pow", "exp", "log", "sin", "cos", "tanh", "asin", "atan", "abs"]
    model = FormulaRegressor(generations=4, operators=operators, random_state=seed).fit(frame, y)
    rows = frame[list(model.variables_.values())].set_axis(list(model.variables_), axis=1)
    assert len(model.front_) > 5
    for place, candidate in enumerate(model.front_):
        code = compile(candidate.formula, "formula", "eval")
        values = [eval(code, vars(math) | row) for row in rows.to_dict("records")]
        np.testing.assert_allclose(model.choose(place).predict(frame), values, rtol=1e-9, atol=1e-9)


def test_the_score_is_what_new_rows_give():
    x = RNG(1).uniform(1, 4, (3000, 2))
    y = x[:, 0] / x[:, 1] + RNG(2).normal(0, 0.2, 3000)
    model = FormulaRegressor(generations=3).fit(x[:1500], y[:1500])
    assert model.formula_ == "x0/x1"
    assert model.report_["r2"] == pytest.approx(model.score(x[1500:], y[1500:]), abs=0.02)


@pytest.mark.filterwarnings("ignore::gumption.DataWarning", "ignore:.*does not inherit from")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_accepts_it():
    copies = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    check_estimator(
        FormulaRegressor(generations=1, islands=2),
        expected_failed_checks=dict.fromkeys(copies, "copies of a row change the samples"),
    )


def test_bad_parameters_are_named():
    x = np.arange(10.0)[:, None]
    with pytest.raises(ValueError, match="`sine` is not an operator"):
        FormulaRegressor(operators=["sine"]).fit(x, x[:, 0])
    with pytest.raises(ValueError, match="islands"):
        FormulaRegressor(islands=0).fit(x, x[:, 0])


def test_it_is_saved_like_any_model(tmp_path):
    x = RNG(0).uniform(1, 4, (50, 2))
    FormulaRegressor(generations=5).fit(x, x[:, 0] / x[:, 1]).save(tmp_path / "law.gum")
    assert gumption.load(tmp_path / "law.gum").predict([[90.0, 3.0]]) == pytest.approx([30])


def test_the_example_evolves_the_rule_for_leap_years():
    best = runpy.run_path(str(EXAMPLES / "leap_years.py"))["evolution"].best
    assert all(best(year) == calendar.isleap(year) for year in range(1, 4000))


def test_a_program_does_what_its_text_says():
    def choose(test, first, second):
        return first() if test() else second()

    language = Language({"x": float}, returns=float).constants(-2.0, 2.0).constants(-3, 3)
    language.function(operator.truediv, [float, float], float).function(float, [int], float)
    language.function(operator.lt, [float, float], bool).terminal(math.pi, float, name="pi")
    language.function(choose, [bool, float, float], float, lazy=True)
    names = vars(operator) | {"x": 0.7, "pi": math.pi, "choose": lambda c, a, b: a if c else b}
    checked = 0
    for program in Evolution(language, population=300).ask():
        try:
            expected = eval(str(program), names)
        except ZeroDivisionError:
            continue
        assert program(0.7) == expected
        checked += program.size > 5
    assert checked > 100
    evolved = evolve(language, lambda own: abs(own(4.0) - 0.25) + abs(own(-2.0) + 0.5), target=0)
    assert evolved.best(10.0) == pytest.approx(0.1)


def test_an_interrupt_keeps_the_best_and_other_errors_come_through():
    language = Language({"x": int}, int).function(operator.add, [int, int], int)
    calls = iter(range(100))

    def interrupted(program):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return abs(program(1) - 3)

    with pytest.warns(UserWarning, match="interrupted"):
        assert evolve(language, interrupted).best(5) == 15
    with pytest.raises(KeyError):
        evolve(language, lambda _: {}["none"])
    with pytest.raises(ValueError, match="`bool`"):
        Evolution(Language({"x": int}, bool))
