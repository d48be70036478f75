"""Telling at once whether a lease's holder on this machine is alive, by a file lock that dies with its process."""

import re
import secrets
import socket
import tempfile
from pathlib import Path

from filelock import FileLock, Timeout


class Presence:
    """token: random, so that a lease which carries it says nothing about a host or a user."""

    def __init__(self) -> None:
        self.token = secrets.token_hex(16)
        self._lock = FileLock(_lock_file(self.token), timeout=0, thread_local=False)
        self._lock.acquire()

    def end(self) -> None:
        """Be known on this machine as dead."""
        self._lock.release()

    def erase(self) -> None:
        """Leave no trace, when no lease carries the token."""
        self.end()
        _lock_file(self.token).unlink(missing_ok=True)


def is_alive_here(token: str) -> bool | None:
    """Whether the token's owner is alive; None if this machine cannot tell."""
    if not re.fullmatch(r"[0-9a-f]{32}", token) or not _lock_file(token).exists():
        return None
    try:
        with FileLock(_lock_file(token), timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return None


def _lock_file(token: str) -> Path:
    # Machines may share a temporary folder without sharing its locks.
    return Path(tempfile.gettempdir(), f"footfall-{socket.gethostname()}-{token}.lock")
