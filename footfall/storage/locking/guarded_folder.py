"""A folder that is changed only while its lease is held."""

from collections.abc import Callable
from contextlib import suppress

from footfall.config.values import Location
from footfall.errors import DatasetError
from footfall.storage.folder import Folder
from footfall.storage.locking.lease import Lease

ATTEMPTS = 5


class GuardedFolder(Folder):
    """Takes the lease of a folder on an object store. `lease.release()` gives it back.

    A client that retried a write by itself could land it after an outage, on top of a successor's work. So changes go
    through a client that tries once, and it is the renewal between two attempts that waits for the store.
    """

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self._hasty = Folder(location, retry=False)
        self.lease = Lease(Folder(location), self._hasty)

    def write(self, name: str, content: bytes) -> None:
        self._change(lambda: self._hasty.write(name, content))

    def copy(self, name: str, new_name: str) -> None:
        self._change(lambda: self._hasty.copy(name, new_name))

    def delete(self, name: str) -> None:
        self._change(lambda: self._hasty.delete(name))

    def _change(self, attempt: Callable[[], None]) -> None:
        for _ in range(ATTEMPTS - 1):
            self.lease.check()
            with suppress(DatasetError):
                return attempt()
            self.lease.renew()
        self.lease.check()
        return attempt()
