"""Rules that run backward and forward, say why, and can be learned."""

from gumption.logic._datalog import Datalog
from gumption.logic._prolog import Answer, Prolog
from gumption.logic._prove import Verdict, prove
from gumption.logic._sources import Text
from gumption.logic._tasks import Compiled, abduce, analogy, compile_rules, induce, nars
from gumption.logic._terms import String, Term, Var

__all__ = [
    "Answer",
    "Compiled",
    "Datalog",
    "Prolog",
    "String",
    "Term",
    "Text",
    "Var",
    "Verdict",
    "abduce",
    "analogy",
    "compile_rules",
    "induce",
    "nars",
    "prove",
]
