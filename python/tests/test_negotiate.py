"""Bargaining and contract nets from Python."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from gumption import negotiate

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_optimum_is_scipys_and_the_net_comes_near_it() -> None:
    rng = np.random.default_rng(0)
    for maximize in (False, True) * 5:
        costs, capacities = rng.uniform(1, 99, (60, 12)), rng.integers(5, 8, 12)
        costs[rng.random(costs.shape) < 0.3] = -np.inf if maximize else np.inf
        slots = costs.repeat(capacities, axis=1)
        sharing = negotiate.allocate(costs, capacities.tolist(), maximize=maximize)
        assert sharing.optimum
        assert sharing.gap is not None
        assert sharing.gap < 0.01
        best = slots[linear_sum_assignment(slots, maximize)].sum()
        assert sharing.optimum.total == pytest.approx(best)
        chosen = sharing.allocation.assignment
        assert sharing.allocation.total == pytest.approx(sum(costs[own] for own in chosen.items()))
        assert (np.bincount(list(chosen.values()), minlength=12) <= capacities).all()


def test_a_frame_gives_what_its_file_does() -> None:
    frame = pd.read_csv(EXAMPLES / "repairs.csv", index_col=0, na_values="x")
    sharing = negotiate.allocate(frame[:-1], frame.loc["capacity"].astype(int))
    read = negotiate.run(EXAMPLES / "repairs.csv")
    assert isinstance(read, negotiate.Sharing)
    assert read.allocation == sharing.allocation
    assert "Lock gate" in sharing.page().html


def test_the_front_is_that_of_brute_force_and_options_keep_their_types() -> None:
    points = np.random.default_rng(1).random((2, 3, 4))
    sheets = [dict(enumerate(dict(enumerate(row)) for row in own)) for own in points]
    talks = negotiate.bargain({"a": negotiate.Party(sheets[0]), "b": negotiate.Party(sheets[1])})
    worth = {deal: points[:, range(3), deal].sum(axis=1) for deal in product(range(4), repeat=3)}
    front = {
        k for k, own in worth.items() if not any((other > own).all() for other in worth.values())
    }
    assert {tuple(own.terms.values()) for own in talks.front} == front
    assert talks.deal == talks.offers[-1].deal
    assert talks.deal in talks.front


def test_no_deal_is_forced_and_mistakes_are_named() -> None:
    buyer = negotiate.Party({"price": {10: 2, 20: 1, 30: 0}}, reservation=1.5)
    seller = negotiate.Party({"price": {30: 2, 20: 1, 10: 0}}, reservation=0.5)
    talks = negotiate.bargain({"buyer": buyer, "seller": seller})
    assert (talks.status, talks.deal, talks.nash) == ("impossible", None, None)
    with pytest.raises(ValueError, match="only some parties have points for 'price', 30"):
        negotiate.bargain({"buyer": buyer, "other": negotiate.Party({"price": {10: 0, 20: 1}})})
    with pytest.raises(ValueError, match="a capacity"):
        negotiate.allocate([[1, 2]], [1])
