"""Footfall makes no connection that its user did not ask for. This is where its libraries are told so."""

import os

NO_REPORTS = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a call after shutdown starts a default Ray, which probes cloud addresses
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or under `uv run` it copies the current folder, and installs again
    "YOLO_OFFLINE": "1",  # no connectivity check, analytics or crash reports
    "YOLO_AUTOINSTALL": "0",
    # No folder can be made there, so ultralytics keeps its settings in a private temporary one, not in the home.
    "YOLO_CONFIG_DIR": os.devnull,
    "YOLO_VERBOSE": "0",
    "DA3_LOG_LEVEL": "ERROR",
}
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name, Ray reads it on Linux too


def keep_quiet(local: bool = True) -> None:
    """Call this before any of those libraries is imported. Workers inherit it."""
    os.environ.update(NO_REPORTS | (LOOPBACK_ONLY if local else {}))
