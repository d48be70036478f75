"""Work that is done beside the control loop."""

import os
from collections.abc import Callable
from contextlib import suppress
from threading import Condition, Thread


class Worker:
    """Of each kind of job only the newest waits, so slow work skips messages and never builds a queue.

    failures: the error of each kind whose latest job raised one.
    """

    def __init__(self, name: str, background: bool) -> None:
        self.failures: dict[str, Exception] = {}
        self._waiting: dict[str, Callable[[], None]] = {}
        self._changed, self._busy, self._closed = Condition(), False, False
        self._thread = Thread(target=self._serve, name=name, daemon=True) if background else None
        if self._thread:
            self._thread.start()

    def submit(self, kind: str, job: Callable[[], None]) -> None:
        with self._changed:
            if self._thread:
                self._waiting[kind] = job
                self._changed.notify_all()
            else:
                self._run(kind, job)

    def catch_up(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or not (self._waiting or self._busy))

    def close(self, wait: bool) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        if self._thread and wait:
            self._thread.join()

    def _serve(self) -> None:
        # On Linux, a batch thread that wakes does not push a step off the core that they share.
        with suppress(AttributeError, OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        while True:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                kind = next(iter(self._waiting))
                job, self._busy = self._waiting.pop(kind), True
            self._run(kind, job)

    def _run(self, kind: str, job: Callable[[], None]) -> None:
        """`failures` is replaced and never changed, so another thread can read it at any time."""
        try:
            job()
        except Exception as error:  # the robot must hear of it and stop, and the next message may be fine
            self.failures = self.failures | {kind: error}
        else:
            self.failures = {other: error for other, error in self.failures.items() if other != kind}
