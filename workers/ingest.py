"""Ingest, from the names of sources to a dataset and a report."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
from rich.console import Console

from footfall.errors import SourceError
from footfall.pipeline.cache import Cache
from footfall.pipeline.given.attaching import attach
from footfall.pipeline.ledger import Ledger, recorded_videos, unfinished
from footfall.pipeline.recipe import recipe_of
from footfall.pipeline.reconciling import reconcile
from footfall.pipeline.sources.gathering import Gathering
from footfall.pipeline.sources.videos import Video
from footfall.schemas.catalogue import of_sources
from footfall.storage.dataset import Dataset
from footfall.storage.writing.writer import DatasetWriter
from footfall.workers.estimate import Estimate, estimate
from footfall.workers.job import Job


@dataclass(frozen=True)
class Report:
    videos: list[Video]
    catalogue: pa.Table  # the rows of those videos, whether this run made them or an earlier one
    failures: list[SourceError]


def ingest(job: Job, console: Console) -> Report:
    """Ray starts only if there is work to do. Whatever has finished is committed, however the run ends."""
    with DatasetWriter(job.dataset) as writer:
        ledger = Ledger(writer, job.settings)
        sources = Gathering(job.sources, ledger.known, job.downloading, job.attached)
        with console.status("Downloading") if sources.remotes else nullcontext():
            sources.download()
        gone = reconcile(ledger, sources, job.replace, job.unlisted)
        if changes := ledger.adopt_settings(sources.videos, gone):
            console.print(f"Settings changed: {changes}")
        absent = attach(sources, Cache(writer.path), sources.videos)
        ledger.record(sources.videos.values())
        uncut = [video.source_id for video in ledger.uncut(sources.videos)]
        waiting = ledger.waiting(sources.videos, job.until, job.keep_rejected)
        sources.download(needed=absent + uncut + pc.unique(waiting["source_id"]).to_pylist())
        attach(sources, Cache(writer.path), absent)
        ledger.record(sources.videos.values())

        if job.until != "probe" and (ledger.uncut(sources.videos) or len(waiting)):
            from footfall.workers.run import Run

            Run(replace(job, dataset=writer.path), ledger, sources, console).go()
    return Report(list(sources.videos.values()), of_sources(writer.catalogue, sources.videos), sources.failures)


def dry_run(job: Job, dataset: Dataset | None) -> tuple[Estimate, list[SourceError]]:
    """What `ingest` would have to do. Nothing is written or downloaded."""
    known = recorded_videos(dataset.manifest) if dataset is not None else {}
    sources = Gathering(job.sources, known, job.downloading, job.attached)
    attach(sources, None, sources.videos)
    recipe = recipe_of(job.settings) if dataset is not None else None
    uncut = [video for video in sources.videos.values() if video.cut_for != recipe]
    cut = sources.videos.keys() - {video.source_id for video in uncut}
    rows = None if dataset is None else unfinished(of_sources(dataset.catalogue, cut), job.until, job.keep_rejected)
    return estimate(job.settings, uncut, rows, sources.remotes), sources.failures
