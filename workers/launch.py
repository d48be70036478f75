"""Starting a private Ray on this machine, or joining a cluster."""

import logging
import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray._private import auto_init_hook, ray_constants, worker
from ray._private.node import Node
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]
from ray.exceptions import RayError
from ray.job_config import JobConfig

from footfall.config.environment import NO_REPORTS
from footfall.errors import SetupError, WorkerError

OBJECT_STORE_BYTES = 2**28  # only episodes pass through it
# Otherwise glibc gives the networks' buffers back after each frame, and faulting them in again takes 7% of the time.
# With one arena, what a thread frees serves the others.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": 2**25, "MALLOC_TRIM_THRESHOLD_": 2**28, "MALLOC_ARENA_MAX": 1}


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
def running_ray(address: str | None) -> Iterator[str | None]:
    """Gives the address of the cluster, or None for a private Ray. The user's own session is used, and left."""
    if ray.is_initialized():
        with _as_worker_error():
            yield address or "auto"
        return
    if address == "local":  # Ray's word for starting one in its own way, which probes cloud addresses
        raise SetupError("For a Ray on this machine, leave out --address.")
    on_terminate = signal.getsignal(signal.SIGTERM)
    with ExitStack() as session:
        # Or a late call would start a default Ray, and under `uv run` Ray would copy the current folder and install it.
        session.enter_context(mock.patch.object(auto_init_hook, "enable_auto_connect", False))
        session.enter_context(mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        session.enter_context(_without_tracebacks())
        if not address:
            session.enter_context(_private())
        session.callback(ray.shutdown)
        _start(address)
        if threading.current_thread() is threading.main_thread() and on_terminate is not None:
            # Ray's own handler prints a stack, and leaves its agents running.
            signal.signal(signal.SIGTERM, on_terminate)
        with _as_worker_error():
            yield address


def _start(address: str | None) -> None:
    quietly: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False, "job_config": _DriversPath()}
    allocator = {name: str(size) for name, size in KEEP_FREED_MEMORY.items()}
    if address:
        try:
            ray.init(address, runtime_env={"env_vars": NO_REPORTS | allocator}, **quietly)
        except ConnectionError as error:
            raise SetupError(f"No Ray cluster answers at {address}: {error}") from error
        return
    # Nothing scales a private Ray and nobody follows its logs, and each of those watchers takes half a second.
    with (
        mock.patch.dict(os.environ, NO_REPORTS | allocator),
        without_api_server(),
        mock.patch.multiple(Node, start_monitor=mock.DEFAULT, start_log_monitor=mock.DEFAULT),
    ):
        ray.init("local", include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES, **quietly)


@contextmanager
def _private() -> Iterator[None]:
    """On loopback alone, and with a token of its own, which Ray would otherwise write into the user's home."""
    token = os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32)
    forget_token = AuthenticationTokenLoader.instance().reset_cache
    with (
        mock.patch.dict(os.environ, RAY_AUTH_TOKEN=token, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),  # Linux reads it too
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        forget_token()
        try:
            yield
        finally:
            forget_token()


def _without_tracebacks() -> AbstractContextManager[object]:
    """Ray prints a failed worker's stack to stdout, whatever its settings. The error that follows has the cause."""
    show = worker.print_to_stdstream

    def show_others(data: dict[str, Any], ignore_prefix: bool) -> None:
        if not any("Traceback" in line for line in data["lines"]):
            show(data, ignore_prefix)

    return mock.patch.object(worker, "print_to_stdstream", show_others)


@contextmanager
def _as_worker_error() -> Iterator[None]:
    try:
        yield
    except RayError as error:
        cause = [line for line in str(error).splitlines() if line.strip()][-1].strip()
        raise WorkerError(f"a worker could not start, or was lost: {cause}") from error
