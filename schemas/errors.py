"""The errors for anything wrong with a stored dataset. Bad arguments are ValueErrors."""


class DatasetError(Exception):
    """A dataset cannot be read or written. The message names the file, then the cause."""


class RefusedError(DatasetError):
    """A writer may not have this folder: it holds something else, or another writer has it open."""
