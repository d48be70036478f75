"""One writer at a time on an object store, which has no locks.

A lease is a small object named by its generation, and the highest generation holds the dataset. A writer takes the
next one by exclusive creation, once the last is free or its holder is dead. The highest is never deleted, so a number
cannot come round again. No two clocks are compared: a holder is dead when its lease stops changing.
"""

import secrets
import sys
import time
from contextlib import suppress
from threading import Event, Thread

from footfall.errors import DatasetError, RefusedError
from footfall.storage.folder import Folder
from footfall.storage.locking.presence import Presence, is_alive_here

LEASES = ".footfall.leases"
RENEWAL_S = 2.0
EXPIRY_S = 10.0
TAKEN = "another writer has it open"

_FREE = b"free"


class Lease:
    """Takes the lease and keeps it renewed, or raises RefusedError.

    hasty: the same folder through a client that never retries. Renewals use it, so that none sleeps through a backoff.
    """

    def __init__(self, folder: Folder, hasty: Folder) -> None:
        self._folder, self._hasty = folder, hasty
        self._renewed_at = 0.0
        self._released = Event()
        self._presence = Presence()
        try:
            self._take()
        except RefusedError:
            self._presence.erase()
            raise
        except BaseException:
            self._presence.end()
            raise
        self._heartbeat = Thread(target=self._keep_renewed, name="footfall-lease", daemon=True)
        self._heartbeat.start()

    def check(self) -> None:
        """Raise DatasetError unless nobody else can take the dataset for the next few seconds."""
        for _ in range(3):
            # The wall clock, because the monotonic one stands still while a laptop sleeps.
            if 0 <= time.time() - self._renewed_at < EXPIRY_S / 2:
                return
            self.renew()
        raise self._folder.error(LEASES, "the store answers too slowly to keep other writers out")

    def renew(self) -> None:
        """Wait for the store as long as its client retries, and raise DatasetError if the lease is lost."""
        self._renew(self._folder)

    def release(self) -> None:
        """Free the lease. If the store cannot be reached, it runs out like a dead holder's."""
        if sys.is_finalizing():
            return  # the client's thread has ended, so a request would wait for ever
        self._released.set()
        self._heartbeat.join()
        try:
            self._hasty.write(_name(self._generation), _FREE)
        except DatasetError:
            self._presence.end()
        else:
            self._presence.erase()

    def _take(self) -> None:
        older = self._generations(self._folder)
        last = max(older, default=0)
        seen = self._folder.read(_name(last)) if older else _FREE
        if seen is None or (seen != _FREE and self._is_held(last, seen)):
            raise self._folder.error("", TAKEN, RefusedError)

        self._generation = last + 1
        if not self._folder.create(_name(self._generation), self._sign_of_life()):
            raise self._folder.error("", TAKEN, RefusedError)
        if older and self._folder.read(_name(last)) not in (seen, _FREE):
            # Its holder woke at the last moment, and may go on writing until that renewal runs out.
            time.sleep(EXPIRY_S)
        if max(self._generations(self._folder), default=0) != self._generation:
            raise self._folder.error("", TAKEN, RefusedError)
        for generation in older:
            self._folder.delete(_name(generation))

    def _is_held(self, generation: int, seen: bytes) -> bool:
        if (alive := is_alive_here(seen.decode(errors="replace").partition(" ")[0])) is not None:
            return alive
        deadline = time.monotonic() + EXPIRY_S
        while time.monotonic() < deadline:
            time.sleep(RENEWAL_S / 4)
            if (now := self._folder.read(_name(generation))) != seen:
                return now != _FREE
        return False

    def _renew(self, folder: Folder) -> None:
        # Write, then look. A successor creates, then looks, so at least one of the two sees the other.
        started_at = time.time()
        folder.write(_name(self._generation), self._sign_of_life())
        if max(self._generations(folder), default=0) != self._generation:
            raise folder.error(
                "", "was taken over by another writer while this one was silent; nothing more was written"
            )
        self._renewed_at = started_at

    def _keep_renewed(self) -> None:
        while not self._released.wait(RENEWAL_S):
            # `check` reports the failure, if it lasts until something is to be written.
            with suppress(DatasetError):
                self._renew(self._hasty)

    def _sign_of_life(self) -> bytes:
        return f"{self._presence.token} {secrets.token_hex(8)}".encode()

    @staticmethod
    def _generations(folder: Folder) -> list[int]:
        return [int(name) for name in folder.names(LEASES) if name.isdecimal()]


def _name(generation: int) -> str:
    return f"{LEASES}/{generation}"
