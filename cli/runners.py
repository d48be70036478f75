"""RLlib on a running Ray, for `train` and `bench training`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..policy.rllib import Job, RllibEngine, default_runners
from ..workers.job import ResourceError
from ..workers.launch import running_ray
from ..workers.layout import await_room
from .terminal import UsageError


@contextmanager
def rllib_engine(job: Job, runners: int | None, address: str | None = None, wait_s: float = 0) -> Iterator[RllibEngine]:
    """With so many runners, or else the default for the cores that Ray has. wait_s: for room on a cluster."""
    try:
        with running_ray(address):
            if count := default_runners(job.recipe, job.device) if runners is None else runners:
                needs = {"CPU": 1.0} | ({"GPU": 1.0} if job.device == "cuda" else {})
                await_room(count, "runners", needs, wait_s if address else 0)
            yield RllibEngine(replace(job, runners=count, restart=bool(address)))
    except ResourceError as error:
        raise UsageError(str(error)) from error
