"""Ingest, from the names of sources to a dataset and a report."""

from dataclasses import dataclass

from rich.console import Console

from ..pipeline.ledger import Ledger, describe_changes
from ..pipeline.sources import SourceError, Video
from ..schemas import Clip, DatasetWriter
from .environment import keep_quiet
from .job import Job


@dataclass(frozen=True)
class Report:
    videos: list[Video]
    clips: list[Clip]  # of those videos, whether this run made them or an earlier one
    failures: list[SourceError]


def ingest(job: Job, console: Console) -> Report:
    """Ray starts only if there is work to do. Whatever has finished is committed, however the run ends."""
    keep_quiet(local=job.address is None)
    with DatasetWriter(job.dataset) as writer:
        ledger = Ledger(writer, job.sources, job.settings)
        if ledger.changes:
            console.print(f"Settings changed: {describe_changes(ledger.changes)}")
        if job.until != "probe" and (ledger.uncut() or ledger.unfinished(job.until, job.keep_rejected)):
            from .run import run_on_ray

            run_on_ray(job, ledger, console)
    return Report(list(ledger.videos.values()), ledger.clips, ledger.failures)
