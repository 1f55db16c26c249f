"""Constraint models: a solution that meets every condition, or a proof that there is none.

>>> from gumption import constraint as cp
>>> model = cp.Model()
>>> x, y = model.int_vars(2, 0, 9, name="x")
>>> model.require(x + y == 12, x * y == 35, x < y)
>>> model.solve()[x, y]
[5, 7]
"""

from gumption.constraint._expressions import (
    Expression,
    Interval,
    all_different,
    all_of,
    any_of,
    circuit,
    cumulative,
    dot,
    element,
    maximum,
    minimum,
    no_overlap,
    sum,
    table,
)
from gumption.constraint._files import solve
from gumption.constraint._model import Model
from gumption.constraint._results import Conflict, Improvement, Outcome, Solution

__all__ = [
    "Conflict",
    "Expression",
    "Improvement",
    "Interval",
    "Model",
    "Outcome",
    "Solution",
    "all_different",
    "all_of",
    "any_of",
    "circuit",
    "cumulative",
    "dot",
    "element",
    "maximum",
    "minimum",
    "no_overlap",
    "solve",
    "sum",
    "table",
]
