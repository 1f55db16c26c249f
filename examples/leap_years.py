"""Evolves the Gregorian calendar's rule for leap years from examples, with typed functions."""

import calendar
import operator

from gumption.formula import Language, Program, evolve


def divides(divisor: int, year: int) -> bool:
    return year % divisor == 0


language = Language({"year": "year"}, returns=bool)
language.function(divides, ["divisor", "year"], bool)
language.function(operator.and_, [bool, bool], bool)
language.function(operator.or_, [bool, bool], bool)
language.function(operator.not_, [bool], bool)
for divisor in (2, 3, 4, 5, 10, 50, 100, 200, 400):
    language.terminal(divisor, "divisor")

YEARS = [*range(1990, 2030), *range(1000, 3000, 50)]


def mistakes(program: Program) -> int:
    return sum(program(year) != calendar.isleap(year) for year in YEARS)


evolution = evolve(language, mistakes, target=0)
for program in evolution.front:
    print(f"{program.loss:3.0f} wrong: {program}")
