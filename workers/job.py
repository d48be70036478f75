"""What the user asked ingest to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..pipeline.settings import Settings, Stage


class ResourceError(Exception):
    """The workers that were asked for can never start."""


@dataclass(frozen=True)
class Job:
    sources: Sequence[str]
    dataset: str
    settings: Settings
    until: Stage = "shards"
    keep_rejected: bool = False
    workers: int | None = None
    address: str | None = None
