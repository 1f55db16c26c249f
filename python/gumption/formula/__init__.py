"""Formulas that fit a table, and typed genetic programming with one's own functions."""

from gumption.formula._genetic import Evolution, Language, Program, evolve
from gumption.formula._regressor import Candidate, FormulaRegressor

__all__ = ["Candidate", "Evolution", "FormulaRegressor", "Language", "Program", "evolve"]
