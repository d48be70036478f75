"""Ingest with its tasks run in the test's own process, for tests in which Ray would only take time."""

from collections import deque

from footfall.errors import SourceError
from footfall.workers.run import Run


class InProcess:
    def __init__(self, processor):
        self.processor, self.tasks = processor, deque()

    def follow(self, tasks):
        self.tasks += tasks

    def map(self, tasks, *_):
        self.tasks += tasks
        while self.tasks:
            task = self.tasks.popleft()
            try:
                outcome = getattr(self.processor, task.method)(*task.arguments)
            except SourceError as error:
                outcome = error
            yield task, outcome


def without_ray(monkeypatch, processor_of):
    def go(run):
        run._pool = InProcess(processor_of(run._job))
        run._process(expected=0, prepare=False)

    monkeypatch.setattr(Run, "go", go)
