"""Backward chaining."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any

from gumption import _data, _native
from gumption._estimator import Seed, seed_of
from gumption._questions import Finding
from gumption.logic._sources import Source, Text, native, rows_of
from gumption.logic._terms import Term, Var

Reply = bool | Iterable[Any] | None
Asker = Callable[[Any, list[Any]], Reply]


def _solutions(args: Sequence[Any], reply: Reply) -> list[Sequence[Any]]:
    """True or False; or for each solution, a value or a tuple of them for the unbound arguments."""
    if reply is None or isinstance(reply, bool) or getattr(reply, "shape", None) == ():
        return [args] if reply else []
    if isinstance(reply, str) or not isinstance(reply, Iterable):
        raise TypeError(f"expected True, False or a list of solutions, not {reply!r}")
    unbound = [at for at, own in enumerate(args) if isinstance(own, Var)]
    found: list[Sequence[Any]] = []
    for own in reply:
        values = own if isinstance(own, tuple) else (own,)
        if len(values) not in (len(unbound), len(args)):
            raise ValueError(f"a solution needs {len(unbound)} or {len(args)} values, not {own!r}")
        given = dict(
            zip(unbound if len(values) < len(args) else range(len(args)), values, strict=True)
        )
        found.append([given.get(at, arg) for at, arg in enumerate(args)])
    return found


class _Host:
    """What the engine calls to reach the user."""

    def __init__(self, asker: Asker | None) -> None:
        self._asker = asker

    def write(self, text: str, is_error: bool) -> None:
        (sys.stderr if is_error else sys.stdout).write(text)

    def warn(self, message: str) -> None:
        _data.warn([message])

    def ask(self, goal: Any, because: list[Any]) -> list[Any]:
        if self._asker is None:
            raise ValueError(f"there is nobody to ask about {goal}; give Prolog an `ask` function")
        name, args = (goal.name, goal.args) if isinstance(goal, Term) else (goal, ())
        return [Term(name, tuple(own)) for own in _solutions(args, self._asker(goal, because))]


class Answer(dict[str, Any]):
    """The value of each of a goal's variables. It is true even when there are none."""

    conditions: Sequence[Term] = ()
    """The constraints and waiting goals that are left. It holds only where they do."""
    proof: Finding | None = None
    """Why it holds, if that was asked."""

    def __bool__(self) -> bool:
        return True


class Prolog:
    """A program, from files of Prolog, tables and RDF, or from `Text`.

    It can open no file unless `files` is set. `iso` and `keep_going` are the command's flags.
    With `ask`, each goal that nothing defines is put to `ask(goal, because)`, which replies
    as a function given to `register` does.
    """

    def __init__(
        self,
        *sources: Source,
        files: bool = False,
        iso: bool = False,
        keep_going: bool = False,
        ask: Asker | None = None,
        stack_bytes: int = 2**30,
        random_state: Seed = None,
    ) -> None:
        switches = [files, iso, keep_going, ask is not None]
        self._own = _native.Prolog(_Host(ask), switches, stack_bytes, seed_of(random_state))
        self.consult(*sources)

    def consult(self, *sources: Source, time_limit: float | None = None) -> None:
        """Adds the clauses of some files, and runs their directives."""
        self._own.load(native(sources), time_limit)

    def load(self, text: str, *, time_limit: float | None = None) -> None:
        """The same for a program that is given as text."""
        self.consult(Text(text), time_limit=time_limit)

    def add(self, name: str, rows: Any) -> None:
        """Adds a fact for each row of a frame, an array or a list."""
        self._own.add(name, rows_of(rows))

    def register(self, name: str, arity: int, function: Callable[..., Reply]) -> None:
        """Defines a predicate by a function of its arguments, of which an unbound one is a `Var`.

        It returns True or False, or else its solutions. Each is a tuple of all the arguments or
        of the unbound ones, or the one such value. Its exceptions end the query, and are raised.
        """
        self._own.register(name, arity, lambda *args: _solutions(args, function(*args)))

    def query(
        self,
        goal: str,
        values: Mapping[str, Any] | None = None,
        *,
        why: bool = False,
        time_limit: float | None = None,
        steps: int | None = None,
    ) -> Generator[Answer]:
        """The answers, each found when it is asked for. A spent budget raises `TimeoutError`.

        `values` gives some of the goal's variables their values, which are never read as Prolog.
        Queries may nest: going on with one ends those that began after it.
        """
        query = self._own.begin(goal, list((values or {}).items()), why, steps)
        try:
            while True:
                start = time.monotonic()
                if (found := self._own.next(query, time_limit)) is None:
                    return
                if time_limit is not None:
                    time_limit -= time.monotonic() - start
                answer = Answer(found[0])
                answer.conditions = found[1]
                answer.proof = found[2] and Finding(found[2])
                yield answer
        finally:
            self._own.close(query)

    def once(
        self, goal: str, values: Mapping[str, Any] | None = None, **options: Any
    ) -> Answer | None:
        """The first answer of `query`, or None."""
        with closing(self.query(goal, values, **options)) as answers:
            return next(answers, None)

    def why(
        self, goal: str, *, time_limit: float | None = None, steps: int | None = None
    ) -> Finding:
        """The proof of the goal's first answer, or else where it fails."""
        return Finding(self._own.why_not(goal, steps, time_limit))

    why_not = why
