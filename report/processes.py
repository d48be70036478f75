"""Work on every core. Threads would not do: most of an episode's cost is small steps that hold Python's lock."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any
from unittest import mock

MOST_PROCESSES = 8  # each holds a shard
AHEAD = 2  # items for each process


_work: Callable[[Any], Any]  # in a worker


def in_processes[T, R](work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """As `map`. A single item is not worth the start of a process. `work` is sent to each process only once."""
    if len(items) < 2:
        yield from map(work, items)
        return
    count = min(os.cpu_count() or 1, MOST_PROCESSES)
    with (
        mock.patch.dict(os.environ, PYTHONSAFEPATH="1"),  # or they import from the current folder, whoever's it is
        ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (work,)) as pool,
    ):
        ahead: deque[Future[R]] = deque()
        for item in items:  # `pool.map` would pile up results that are made faster than they are taken
            ahead.append(pool.submit(_do, item))
            if len(ahead) > AHEAD * count:
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)


def _do(item: object) -> Any:
    return _work(item)


def _start(work: Callable[[Any], Any]) -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive one that was killed."""
    global _work
    _work = work

    def end_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()
