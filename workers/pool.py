"""Ray actors that each hold a processor, and handing tasks to whichever is free."""

import faulthandler
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from ..pipeline.settings import Settings
from .cluster import Layout

TRIES = 3  # for a task whose worker dies under it
PATIENCE_S = 3600  # a task that takes longer has hung


@dataclass(frozen=True)
class Task:
    method: str  # of `Processor`
    arguments: tuple[Any, ...]


class Worker:
    def __init__(self, dataset: str, settings: Settings, threads: int) -> None:
        from ..pipeline.processor import Processor  # only workers need the stages' libraries

        self._processor = Processor(dataset, settings, threads)

    def ready(self) -> None:
        """Answers once the worker has started."""

    def run(self, task: Task) -> Any:
        # A hang becomes a death, which Ray knows how to retry.
        faulthandler.dump_traceback_later(PATIENCE_S, exit=True)
        try:
            return getattr(self._processor, task.method)(*task.arguments)
        finally:
            faulthandler.cancel_dump_traceback_later()


class Pool:
    def __init__(self, layout: Layout, dataset: str, settings: Settings) -> None:
        actor = ray.remote(Worker).options(
            num_cpus=layout.cpus, num_gpus=layout.gpus, max_restarts=-1, max_task_retries=TRIES - 1
        )
        self._actors: list[Any] = [actor.remote(dataset, settings, layout.threads) for _ in range(layout.workers)]

    def map(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Any]]:
        """Each task with its result, or the exception that ended it, as they finish.

        A worker holds one task at a time, and none before it has started, so no task waits behind another.
        """
        waiting, unfinished = iter(tasks), 0
        upcoming = next(waiting, None)
        busy: dict[ray.ObjectRef, tuple[Any, Task | None]] = {
            actor.ready.remote(): (actor, None) for actor in self._actors
        }
        while upcoming or unfinished:
            [answer], _ = ray.wait(list(busy))
            actor, finished = busy.pop(answer)
            if finished is None:
                ray.get(answer)
            if upcoming:
                busy[actor.run.remote(upcoming)] = actor, upcoming
                upcoming, unfinished = next(waiting, None), unfinished + 1
            if finished:
                unfinished -= 1
                yield finished, _outcome(answer)


def _outcome(answer: ray.ObjectRef) -> Any:
    try:
        return ray.get(answer)
    except RayTaskError as error:
        return error.cause
    except RayError as error:
        return RuntimeError(
            f"its worker crashed, hung or ran out of memory in each of {TRIES} tries ({type(error).__name__})"
        )
