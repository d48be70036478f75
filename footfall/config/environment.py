"""Footfall makes no connection that its user did not ask for, and leaves the caller's process as it found it."""

import faulthandler
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

NO_REPORTS = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "YOLO_OFFLINE": "1",  # no connectivity check, analytics or crash reports
    "YOLO_AUTOINSTALL": "0",
    # No folder can be made there, so ultralytics keeps its settings in a private temporary one, not in the home.
    "YOLO_CONFIG_DIR": os.devnull,
    "YOLO_VERBOSE": "0",
    "DA3_LOG_LEVEL": "ERROR",
}
QUIETENED = (
    *("", "ray", "ray.data", "ray.rllib", "ray.rllib.utils.actor_manager"),
    *("boxmot", "torch.onnx", "transformers", "huggingface_hub"),
)


def keep_quiet() -> None:
    """For a process of Footfall's own, before any of those libraries is imported. Workers inherit it."""
    os.environ.update(NO_REPORTS)


@contextmanager
def borrowed_process() -> Iterator[None]:
    """Quiet inside the block. Afterwards, whatever Footfall or its libraries changed is put back."""
    environment, hook, reporting = dict(os.environ), sys.excepthook, faulthandler.is_enabled()
    with ExitStack() as undo:
        for logger in map(logging.getLogger, QUIETENED):
            undo.callback(logger.setLevel, logger.level)
            undo.callback(setattr, logger, "handlers", list(logger.handlers))
            undo.callback(setattr, logger, "propagate", logger.propagate)
        for number in (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ():
            if (handler := signal.getsignal(number)) is not None:
                undo.callback(signal.signal, number, handler)
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
        keep_quiet()
        try:
            yield
        finally:
            for name in os.environ.keys() - environment.keys():
                del os.environ[name]
            os.environ.update(environment)
            sys.excepthook = hook
            if not reporting:
                faulthandler.disable()


@contextmanager
def torch_threads() -> Iterator[None]:
    """For a job that changes their number. It is the first to import torch, so the number cannot be noted earlier."""
    import torch

    threads = torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_num_threads(threads)
