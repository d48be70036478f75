"""Ray actors that each hold a processor, and handing tasks to whichever is free.

Ray restarts an actor that dies. Its task is not left to wait for that, as with Ray's own retries, but goes to the next
free worker: the node may be a spot instance that never comes back.
"""

import faulthandler
import gc
import math
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError, RayTaskError

from footfall.config.environment import keep_quiet
from footfall.pipeline.cache import CacheError
from footfall.pipeline.settings import comes_after
from footfall.workers.driver_files import mount
from footfall.workers.job import Job
from footfall.workers.layout import Layout, NodeWatch

TRIES = 3
STORAGE_PAUSE_S = 3.0
OBJECTS_PER_COLLECTION = 50_000  # at Python's 700, a fifth of the time to import torch and its models goes on garbage
HELD_POLL_S = 0.01
WAITING_RESULTS = 512  # workers carry on while the driver packs a shard


@dataclass(frozen=True)
class Task:
    method: str  # of `Processor`
    arguments: tuple[Any, ...]
    leads: bool = False  # its worker then waits for the tasks that follow from it
    tries: int = 0  # so far


class Worker:
    def __init__(self, job: Job, threads: int, file_server: Any) -> None:
        keep_quiet()
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        mount(file_server)
        self._processor = job.processor(job.dataset, job.settings, threads)
        self._patience_s = job.placement.patience_s
        if threads > 1 and comes_after(job.until, "motion"):
            self._processor.warm_up()

    def ready(self) -> None:
        """Answers once the worker has started, or started again."""

    def run(self, task: Task, following: Task | None) -> Any:
        faulthandler.dump_traceback_later(self._patience_s, exit=True)  # a hang becomes a death, even in native code
        try:
            if following and not following.leads:
                self._processor.prepare(*following.arguments)
            return getattr(self._processor, task.method)(*task.arguments)
        except CacheError:
            time.sleep(STORAGE_PAUSE_S * (TRIES - 1 - task.tries))
            raise
        finally:
            faulthandler.cancel_dump_traceback_later()


class Pool:
    def __init__(self, job: Job, layout: Layout, file_server: Any = None) -> None:
        needs = {"num_cpus": layout.cpus, "num_gpus": layout.gpus, "accelerator_type": layout.accelerator_type}
        actor = ray.remote(Worker).options(max_restarts=-1, **needs)
        self._actors: list[Any] = [actor.remote(job, layout.threads, file_server) for _ in range(layout.workers)]
        self._watch = NodeWatch(layout, job)
        self._followers: list[Task] = []

    def close(self) -> None:
        """The session may go on without them."""
        for actor in self._actors:
            ray.kill(actor)

    def follow(self, tasks: Iterable[Task]) -> None:
        """Add tasks for the worker of the leading one that `map` has just given. Others take them only if idle."""
        self._followers += tasks

    def map(self, tasks: Iterable[Task], count: int, prepare: bool = False) -> Generator[tuple[Task, Any]]:
        """Each of `count` tasks, and of those that follow, with its result or the exception that ended it.

        With `prepare`, each worker is told its next task in advance. Close the iterator to stop early.
        """
        results: Queue[_Done | BaseException | None] = Queue(WAITING_RESULTS)
        round_, stop = _Round(self._actors, iter(tasks), count, prepare), Event()

        def dispatch() -> None:
            try:
                for result in round_.run(self._watch, stop):
                    results.put(result)
                results.put(None)
            except BaseException as error:
                results.put(error)

        thread = Thread(target=dispatch, daemon=True)
        thread.start()
        try:
            while done := results.get():
                if isinstance(done, BaseException):
                    raise done
                self._followers = []
                yield done.task, done.outcome
                if done.waiting:
                    round_.released.put((done.waiting, self._followers))
        finally:
            stop.set()
            while thread.is_alive():
                if not results.empty():
                    results.get()
                thread.join(0.01)


class _Done(NamedTuple):
    task: Task
    outcome: Any
    waiting: Any  # the actor, if it waits for followers


class _Round:
    """One pass of the workers over some tasks. A worker is given none before it has started."""

    def __init__(self, actors: list[Any], tasks: Iterator[Task], count: int, prepare: bool) -> None:
        self.released: Queue[tuple[Any, list[Task]]] = Queue()
        self._tasks, self._fresh, self._unassigned, self._unfinished = tasks, count, count, count
        self._spare = len(actors) if prepare else math.inf  # with fewer tasks left than this, none is reserved
        self._again: deque[Task] = deque()
        self._own: dict[Any, deque[Task]] = {actor: deque() for actor in actors}
        self._idle: list[Any] = []
        self._held = 0
        self._reserved: dict[Any, Task] = {}
        self._calls: dict[ray.ObjectRef, tuple[Any, Task | None]] = {}
        for actor in actors:
            self._await(actor)

    def run(self, watch: NodeWatch, stop: Event) -> Iterator[_Done]:
        while (self._unfinished or self._held) and not stop.is_set():
            answers, _ = ray.wait(list(self._calls), timeout=0 if self._held else 0.5)
            for answer in answers:
                yield from self._settle(answer, *self._calls.pop(answer))
            if self._held:
                with suppress(Empty):
                    self._release(*self.released.get(timeout=0 if answers else HELD_POLL_S))
            elif not answers:
                watch.check()
            while self._idle and (self._idle[-1] in self._reserved or self._unassigned):
                self._assign(self._idle.pop())

    def _await(self, actor: Any) -> None:
        self._calls[actor.ready.options(max_task_retries=-1).remote()] = actor, None

    def _release(self, actor: Any, followers: list[Task]) -> None:
        self._own[actor] += followers
        self._held -= 1
        self._unassigned += len(followers)
        self._unfinished += len(followers)
        self._idle.append(actor)

    def _take(self, actor: Any) -> Task:
        self._unassigned -= 1
        if queue := self._again or self._own[actor]:
            return queue.popleft()
        if self._fresh:
            self._fresh -= 1
            return next(self._tasks)
        return max(self._own.values(), key=len).pop()

    def _put_back(self, task: Task) -> None:
        self._unassigned += 1
        self._again.append(task)

    def _assign(self, actor: Any) -> None:
        task = self._reserved.pop(actor, None) or self._take(actor)
        # A task that has been at a death runs with nothing beside it, so that only the guilty one is given up.
        if self._unassigned > self._spare and not (task.leads or task.tries or self._again):
            self._reserved[actor] = self._take(actor)
        self._calls[actor.run.remote(task, self._reserved.get(actor))] = actor, task

    def _settle(self, answer: ray.ObjectRef, actor: Any, task: Task | None) -> Iterator[_Done]:
        if task is None:
            ray.get(answer)
            self._idle.append(actor)
            return
        waiting = None
        try:
            outcome, retry = ray.get(answer), False
            if task.leads:
                waiting, self._held = actor, self._held + 1
            else:
                self._idle.append(actor)
        except RayTaskError as error:
            outcome, retry = error.cause, isinstance(error.cause, CacheError)
            self._idle.append(actor)
        except RayError:
            outcome, retry = RuntimeError(f"its worker crashed, hung or ran out of memory {TRIES} times"), True
            self._await(actor)
            if actor in self._reserved:
                self._put_back(self._reserved.pop(actor))
        if retry and task.tries + 1 < TRIES:
            self._put_back(replace(task, tries=task.tries + 1))
        else:
            self._unfinished -= 1
            yield _Done(task, outcome, waiting)
