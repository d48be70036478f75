"""Starting a private Ray on this machine, or joining a cluster."""

import logging
import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray._private.node import Node
from ray.job_config import JobConfig

from .environment import NO_REPORTS
from .job import ResourceError

OBJECT_STORE_BYTES = 2**28  # only episodes pass through it
# Otherwise glibc gives the networks' buffers back after each frame, and faulting them in again takes 7% of the time.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": 2**25, "MALLOC_TRIM_THRESHOLD_": 2**28, "MALLOC_TOP_PAD_": 2**26}


class _DriversPath(JobConfig):
    """Ray has workers import from the current folder, which may be somebody else's dataset. This lets them only if the
    driver does so too.
    """

    _py_driver_sys_path: list[str]

    def _serialize(self) -> Any:
        own = [Path(folder).absolute() for folder in sys.path]
        self._py_driver_sys_path = [folder for folder in self._py_driver_sys_path if Path(folder) in own]
        return super()._serialize()


def without_api_server() -> AbstractContextManager[object]:
    """With its dashboard off, all that Ray's API server does is ask cloud metadata addresses where it is running."""
    return mock.patch.object(Node, "start_api_server")


@contextmanager
def running_ray(address: str | None) -> Iterator[None]:
    quietly: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False, "job_config": _DriversPath()}
    if address == "local":  # Ray's word for starting one in its own way, which probes cloud addresses
        raise ResourceError("For a Ray on this machine, leave out --address.")
    allocator = {name: str(size) for name, size in KEEP_FREED_MEMORY.items()}
    if address:
        try:
            ray.init(address, runtime_env={"env_vars": NO_REPORTS | allocator}, **quietly)
        except ConnectionError as error:
            raise ResourceError(f"No Ray cluster answers at {address}: {error}") from error
    else:
        # Without a token in the environment, Ray would write one into the user's home.
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
        # Nothing scales a private Ray and nobody follows its logs, and each of those watchers takes half a second.
        with (
            mock.patch.dict(os.environ, allocator),
            without_api_server(),
            mock.patch.multiple(Node, start_monitor=mock.DEFAULT, start_log_monitor=mock.DEFAULT),
        ):
            ray.init("local", include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES, **quietly)
    try:
        if threading.current_thread() is threading.main_thread():
            # Schedulers end a job with SIGTERM. Ray's own handler prints a stack, and leaves its agents running.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        yield
    finally:
        ray.shutdown()
