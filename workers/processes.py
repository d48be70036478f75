"""Work on every core. Threads would not do: most of an episode's cost is small steps that hold Python's lock."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any
from unittest import mock

from footfall.errors import WorkerError

MOST_PROCESSES = 8  # each holds a shard
AHEAD = 2  # items for each process

_work: Callable[[Any], Any]  # in a worker


def in_processes[T, R](work: Callable[[T], R], items: Sequence[T]) -> Generator[R]:
    """As `map`. `work` is sent to each process only once. Closing the iterator ends them all at once."""
    if len(items) < 2:  # not worth the start of a process
        yield from map(work, items)
        return
    from loky import ProcessPoolExecutor, cpu_count  # unlike multiprocessing, it does not run the user's script again

    count = min(cpu_count(), MOST_PROCESSES)
    with mock.patch.dict(os.environ, PYTHONSAFEPATH="1"):  # or they import from the current folder, whoever's it is
        pool = ProcessPoolExecutor(count, initializer=_start, initargs=(work, os.getpid()))
        try:
            ahead: deque[Future[R]] = deque()
            for item in items:  # `pool.map` would pile up results that are made faster than they are taken
                ahead.append(pool.submit(_do, item))
                if len(ahead) > AHEAD * count:
                    yield ahead.popleft().result()
            yield from (each.result() for each in ahead)
        except BrokenExecutor as error:
            raise WorkerError("one of its processes was killed, as happens when memory runs out") from error
        finally:
            pool.shutdown(kill_workers=True)


def _do(item: object) -> Any:
    return _work(item)


def _start(work: Callable[[Any], Any], parent: int) -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive one that was killed."""
    global _work
    _work = work

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
