"""Starting a private Ray on this machine, or joining a cluster."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from unittest import mock

import ray
from ray._private.node import Node

from .environment import NO_REPORTS
from .job import ResourceError

OBJECT_STORE_BYTES = 2**28  # only episodes pass through it


def without_api_server() -> AbstractContextManager[object]:
    """With its dashboard off, all that Ray's API server does is ask cloud metadata addresses where it is running."""
    return mock.patch.object(Node, "start_api_server")


@contextmanager
def running_ray(address: str | None) -> Iterator[None]:
    quietly: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address:
        try:
            ray.init(address, runtime_env={"env_vars": NO_REPORTS}, **quietly)
        except ConnectionError as error:
            raise ResourceError(f"No Ray cluster answers at {address}: {error}") from error
    else:
        # Without a token in the environment, Ray would write one into the user's home.
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
        with without_api_server():
            ray.init("local", include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES, **quietly)
    try:
        yield
    finally:
        ray.shutdown()
