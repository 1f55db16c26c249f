"""One line of progress, rewritten in place."""

import sys
import time
from typing import Self

QUIET_SECONDS = 0.5
SECONDS_BETWEEN_LINES = 0.2


class Progress:
    """Shows in a terminal or a notebook, unless `verbose` says otherwise."""

    def __init__(self, title: str, verbose: int | None, limit: float | None = None) -> None:
        self.title, self.verbose, self.limit = title, verbose, limit
        self.start = time.monotonic()
        self.due = self.start + QUIET_SECONDS
        self.width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.width:
            print(f"\r{' ' * self.width}\r", end="", file=sys.stderr, flush=True)

    def _is_wanted(self) -> bool:
        if self.verbose is not None:
            return bool(self.verbose)
        is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        return is_notebook or (sys.stderr is not None and sys.stderr.isatty())

    def show(self, state: str = "") -> None:
        now = time.monotonic()
        if now < self.due or not self._is_wanted():
            return
        self.due = now + SECONDS_BETWEEN_LINES
        limit = "" if self.limit is None else f" of {self.limit:g}"
        # A line that wrapped could not be rewritten.
        line = f"{now - self.start:.0f}{limit} s: {state or self.title}"[:79]
        print(f"\r{line:{self.width}}", end="", file=sys.stderr, flush=True)
        self.width = max(self.width, len(line))
