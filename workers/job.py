"""What the user asked ingest to do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from footfall.config.settings import Config
from footfall.config.values import Amount, Count, Positive, Share
from footfall.perception.encoding import Encoding
from footfall.pipeline.given.records import Attachments
from footfall.pipeline.settings import Settings, Stage
from footfall.pipeline.sources.downloads import Downloading


@dataclass(frozen=True)
class Placement(Config):
    workers: Count | None = None
    """How many clips to work on at once. By default, as many as the machines that are up can hold."""
    address: str | None = None
    """A Ray cluster to join, from one of its nodes. By default a private one starts on this machine."""
    cpus_per_worker: Positive = 1.0
    """Cores for each worker."""
    gpus_per_worker: Share | None = None
    """GPUs for each worker. By default one for Depth Anything 3, and otherwise a share of any that there are."""
    accelerator_type: str | None = None
    """Use only GPUs of this type, by Ray's name for it, such as A100."""
    node_wait_s: Amount = 15.0
    """How long to wait when no node can hold a worker and none is being started."""
    patience_s: Positive = 1800.0
    """A clip that takes longer than this has hung."""


def stage_processor(dataset: str, settings: Settings, threads: int, features: Encoding | None = None) -> Any:
    """In a worker, which alone needs the stages' libraries."""
    import cv2
    from threadpoolctl import threadpool_limits

    from footfall.pipeline.processor import Processor

    cv2.setNumThreads(threads)
    threadpool_limits(1, "blas")  # its sums would depend on the number of threads
    return Processor(dataset, settings, threads, features)


@dataclass(frozen=True)
class Job:
    sources: Sequence[str]
    dataset: str
    settings: Settings = field(default_factory=Settings)
    until: Stage = "shards"
    keep_rejected: bool = False
    placement: Placement = field(default_factory=Placement)
    downloading: Downloading = field(default_factory=Downloading)
    processor: Callable[[str, Settings, int], Any] = stage_processor  # each worker calls it once
    replace: bool = False
    unlisted: Literal["stop", "keep", "remove"] = "stop"
    attached: Attachments = field(default_factory=Attachments)
