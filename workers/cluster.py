"""Starting Ray on this machine, or joining a cluster, and deciding how many workers it can hold."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock

import ray
from ray._private.node import Node

from .environment import NO_REPORTS
from .job import ResourceError

WORKER_BYTES = 3 * 2**30
WORKERS_PER_GPU = 4  # most of a clip's time goes on the processor, so one worker cannot keep a GPU busy
OBJECT_STORE_BYTES = 2**28  # only episodes pass through it


@dataclass(frozen=True)
class Layout:
    workers: int
    cpus: float
    gpus: float
    threads: int


@contextmanager
def running_ray(address: str | None) -> Iterator[None]:
    """A private Ray for as long as the block lasts, or the cluster at `address`."""
    if address:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, runtime_env={"env_vars": NO_REPORTS})
    else:
        # With its dashboard off, all that Ray's API server does is ask cloud metadata addresses where it is running.
        with mock.patch.object(Node, "start_api_server"):
            ray.init(
                "local",
                include_dashboard=False,
                object_store_memory=OBJECT_STORE_BYTES,
                logging_level=logging.ERROR,
                log_to_driver=False,
            )
    try:
        yield
    finally:
        ray.shutdown()


def lay_out(workers: int | None, clips: int) -> Layout:
    """By default as many workers as there are cores, memory and clips for."""
    have = ray.cluster_resources()
    cpus, gpus = int(have.get("CPU", 0)), have.get("GPU", 0)
    if (workers or 1) > cpus:
        raise ResourceError(f"{workers or 1} workers need a core each, and there are {cpus}")
    fit = min(cpus, have["memory"] // WORKER_BYTES, WORKERS_PER_GPU * gpus or cpus)
    count = max(1, int(min(workers or fit, clips)))
    # Twice its share of threads lets a worker use the cores of one that has run out of clips.
    node_cpus = int(max(node["Resources"].get("CPU", 0) for node in ray.nodes()))
    return Layout(count, 1, 1 / -(-count // gpus) if gpus else 0, min(node_cpus, 2 * (cpus // count)))
