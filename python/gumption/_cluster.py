"""Runs a search's trials as Dask tasks. The planner stays here, and is the one used locally."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from gumption._native import Search, Workload
from gumption._progress import Progress

ATTEMPTS = 3
POLL_SECONDS = 0.05
# Of the time limit, what is kept for results to come home and for the ensemble.
RESERVE_SHARE = 0.05
# Without a time limit, the longest wait for a worker to appear or to answer.
PATIENCE_SECONDS = 120.0


class Parcel:
    """The encoded table and its folds. A worker unpacks it once, for all its trials."""

    def __init__(self, content: bytes) -> None:
        self.content, self.lock = content, threading.Lock()
        self.workload: Workload | None = None

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Parcel, (self.content,)

    def __sizeof__(self) -> int:
        return 2 * len(self.content)


def trial(parcel: Parcel, work: bytes, threads: int) -> bytes:
    with parcel.lock:
        parcel.workload = parcel.workload or Workload(parcel.content)
    return parcel.workload.run(work, threads)


class Attempt(NamedTuple):
    work: bytes
    threads: int
    number: int = 1


class Cluster:
    """A client, as it stood when a fit began."""

    def __init__(self, client: Any, deadline: float | None) -> None:
        if not hasattr(client, "scatter"):
            raise TypeError(f"client must be a dask.distributed.Client, not {client!r}")
        self.client, self.deadline = client, deadline
        if deadline is not None:
            self.deadline = deadline - RESERVE_SHARE * (deadline - time.monotonic())
        if not (workers := client.nthreads()):
            client.wait_for_workers(1, timeout=self.patience())
            workers = client.nthreads()
        self.threads: int = sum(workers.values())
        self.threads_each: int = min(workers.values())
        self.finished: SimpleQueue[Any] = SimpleQueue()

    def patience(self) -> float:
        return (
            PATIENCE_SECONDS
            if self.deadline is None
            else max(self.deadline - time.monotonic(), 0.01)
        )

    def is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def submit(self, function: Any, *arguments: Any) -> Any:
        future = self.client.submit(function, *arguments, pure=False)
        future.add_done_callback(self.finished.put)
        return future

    def next_finished(self) -> Any:
        """A submitted future that has ended, well or badly; or after a short wait, None."""
        try:
            return self.finished.get(timeout=POLL_SECONDS)
        except Empty:
            return None

    def compute(
        self, tasks: list[Any], progress: Progress, doing: str
    ) -> Iterator[tuple[int, Any]]:
        """The place and result of each delayed task that ends in time, as it ends."""
        waiting = {future: at for at, future in enumerate(self.client.compute(tasks))}
        for future in waiting:
            future.add_done_callback(self.finished.put)
        try:
            while waiting and not self.is_late():
                progress.show(
                    f"{doing}, {len(tasks) - len(waiting)} of {len(tasks)} partitions done"
                )
                if (future := self.next_finished()) is None:
                    continue
                # If its worker has just died, this waits for the scheduler to do it again.
                with suppress(TimeoutError):
                    yield waiting.pop(future), future.result(self.deadline and self.patience())
        finally:
            for future in waiting:
                future.release()

    def run(self, search: Search, progress: Progress) -> None:
        """Does trials until the planner wants no more, or the time is up."""
        parcel, idle = Parcel(search.workload()), search.lanes()
        if self.deadline is None and len(idle) == self.threads:
            # A trial in waiting hides the round trip. Under a clock, its time would be out of date.
            idle *= 2
        running: dict[Any, Attempt] = {}
        scattered = None

        def start(attempt: Attempt) -> None:
            nonlocal scattered
            # The scheduler can redo a lost task, but not lost data.
            if scattered is None or scattered.status != "finished":
                scattered = self.client.scatter(parcel, hash=False, timeout=self.patience())
            threads = min(attempt.threads, self.threads_each)
            running[self.submit(trial, scattered, attempt.work, threads)] = attempt

        def retry(attempt: Attempt, cause: BaseException) -> None:
            while attempt.number < ATTEMPTS and not self.is_late():
                attempt = attempt._replace(number=attempt.number + 1)
                with suppress(OSError, CancelledError):
                    return start(attempt)
            reason = None if self.is_late() else f"the cluster lost it: {cause!r}"
            search.give_up(attempt.work, reason)
            idle.append(attempt.threads)

        try:
            while not self.is_late():
                while idle and (work := search.ask()) is not None:
                    attempt = Attempt(work, idle.pop())
                    try:
                        start(attempt)
                    except (OSError, CancelledError) as cause:
                        retry(attempt, cause)
                if not running:
                    return
                progress.show(search.progress())
                if (future := self.next_finished()) is None:
                    continue
                attempt = running.pop(future)
                try:
                    outcome = future.result(timeout=self.patience())
                except Exception as cause:
                    retry(attempt, cause)
                else:
                    search.tell(outcome)
                    idle.append(attempt.threads)
            for attempt in running.values():
                search.give_up(attempt.work, None)
            search.ask()  # The planner notes that the time ran out.
        finally:
            for future in running:
                future.release()
