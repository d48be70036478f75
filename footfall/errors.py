"""Every error that Footfall raises on purpose. Each message names the file or the setting, and then the cause."""

from collections.abc import Sequence
from typing import Any


class FootfallError(Exception):
    """The base of them all."""


class SetupError(FootfallError, ValueError):
    """A setting, a policy, a choice of episodes or a request for resources cannot be used."""


class MissingExtraError(SetupError, ImportError):
    """A library is not installed. The message says which extra brings it."""


class ActionError(FootfallError, ValueError):
    """A policy's actions are misshapen, or are not all finite numbers."""


class DatasetError(FootfallError):
    """A dataset, a run or another stored file cannot be read or written."""


class RefusedError(DatasetError):
    """Nothing was written: the place holds something else, or another writer has it, or the result would mislead."""


class GoneError(DatasetError):
    """An episode has been removed or replaced since its dataset was opened."""


class WeightsError(FootfallError):
    """A model's weights cannot be had."""


class WorkerError(FootfallError):
    """A process that did part of the work could not start, or was killed."""


class SourceError(FootfallError):
    """One source cannot be used. The others go on."""

    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class IncompleteError(FootfallError):
    """Some sources failed, and all else was done and stored. `result` is what the call would have returned."""

    def __init__(self, result: Any, failures: Sequence[SourceError]) -> None:
        super().__init__(result, failures)
        self.result, self.failures = result, failures

    def __str__(self) -> str:
        return "\n".join(f"failed: {failure}" for failure in self.failures)
