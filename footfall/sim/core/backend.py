"""Where rules run. This is the CPU; `gpu` has the other back end."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from footfall.errors import SetupError
from footfall.state.compiled import compile_entry

_LEAST_SHARE = 128  # environments for which waking a thread pays, unless they draw maps
_LEAST_SHARE_IN_LANES = 8


class Launch(NamedTuple):
    """`rule(env, shared, *arguments)` for every environment. A rule touches the rows of its own environment alone.

    in_lanes: it is `rule(env, lane, lanes, shared, *arguments)`, and several threads may share one environment.
    """

    rule: Callable[..., None]
    arguments: tuple[Any, ...] = ()
    in_lanes: bool = False


class Backend(Protocol):
    def put(self, array: np.ndarray, reuse: Any = None) -> Any:
        """The array where rules can use it. reuse: an earlier result of the same shape, which may be overwritten."""

    def get(self, array: Any) -> np.ndarray:
        """The array in main memory."""

    def output(self, name: str, shape: tuple[int, ...], dtype: type) -> Any:
        """An array for rules to fill."""

    def run(self, launches: Sequence[Launch], envs: int, shared: Any) -> None:
        """Each launch in turn."""


class Cpu:
    """Compiled loops on threads. Every output is a new array, so a trainer may keep it."""

    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise SetupError(f"threads must be at least 1, not {threads}")
        self._threads = threads or allowed_threads()

    def put(self, array: np.ndarray, reuse: Any = None) -> np.ndarray:
        return array

    def get(self, array: Any) -> np.ndarray:
        return np.asarray(array)

    def output(self, name: str, shape: tuple[int, ...], dtype: type) -> np.ndarray:
        return np.empty(shape, dtype)

    def run(self, launches: Sequence[Launch], envs: int, shared: Any) -> None:
        loops = [(_loop(launch.rule, launch.in_lanes), (shared, *launch.arguments)) for launch in launches]
        least = _LEAST_SHARE_IN_LANES if any(launch.in_lanes for launch in launches) else _LEAST_SHARE
        shares = max(min(self._threads, envs // least), 1)

        def work(share: int) -> None:
            for loop, arguments in loops:
                loop(share * envs // shares, (share + 1) * envs // shares, arguments)

        others = [workers(os.getpid(), self._threads - 1).submit(work, share) for share in range(1, shares)]
        work(0)
        for other in others:
            other.result()


def allowed_threads() -> int:
    """Ray and batch schedulers tell a process its share of the machine through OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    given = os.environ.get("OMP_NUM_THREADS", "")
    return max(min(int(given), cores), 1) if given.isdecimal() else cores


@cache
def workers(process_id: int, count: int) -> ThreadPoolExecutor:
    """A forked process inherits no threads, so each process has its own."""
    return ThreadPoolExecutor(count, "footfall-sim")


@cache
def _loop(rule: Callable[..., None], in_lanes: bool) -> Callable[..., None]:
    def each(first: int, end: int, arguments: tuple[Any, ...]) -> None:
        for env in range(first, end):
            rule(env, *arguments)

    def each_in_one_lane(first: int, end: int, arguments: tuple[Any, ...]) -> None:
        for env in range(first, end):
            rule(env, 0, 1, *arguments)

    return compile_entry(each_in_one_lane if in_lanes else each, rule)
