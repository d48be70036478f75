"""When a writer commits of its own accord."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

COMMIT_INTERVAL_S = 30.0
COMMIT_SHARE = 0.1
"""The most of a job's time that automatic commits take. Each rewrites the whole catalogue."""


class Pace:
    def __init__(self) -> None:
        self._last_commit_s = monotonic()
        self._rest_s = 0.0
        self._pauses = 0

    def is_due(self, *, new_shard: bool) -> bool:
        """A shard that has just filled is the cheapest moment, since no episode is left over to be packed twice."""
        wait_s = max(self._rest_s, 0.0 if new_shard else COMMIT_INTERVAL_S)
        return not self._pauses and monotonic() - self._last_commit_s >= wait_s

    @contextmanager
    def committing(self) -> Iterator[None]:
        """Time a commit, to know how long to rest after it."""
        start_s = monotonic()
        yield
        self._last_commit_s = monotonic()
        self._rest_s = (self._last_commit_s - start_s) * (1 / COMMIT_SHARE - 1)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
