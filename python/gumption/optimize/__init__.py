"""Tunes the arguments of any function, and finds short tours.

>>> from gumption import optimize
>>> found = optimize.minimize(lambda x, n: (x - 0.5) ** 2 + n, {"x": (0, 1), "n": range(1, 9)})
>>> found.parameters["n"]
1
"""

from gumption.optimize._driver import Comparison, compare, maximize, minimize
from gumption.optimize._space import Bits, Choice, Integer, Permutation, Real
from gumption.optimize._study import Found, Result, Score, Study, Trial, hypervolume
from gumption.optimize._tours import Tour, tsp

__all__ = [
    "Bits",
    "Choice",
    "Comparison",
    "Found",
    "Integer",
    "Permutation",
    "Real",
    "Result",
    "Score",
    "Study",
    "Tour",
    "Trial",
    "compare",
    "hypervolume",
    "maximize",
    "minimize",
    "tsp",
]
