"""The part of ingest that runs on Ray: searching videos for edits, then processing their clips."""

import math
from collections import defaultdict
from datetime import timedelta

from rich.console import Console
from rich.filesize import decimal
from rich.progress import MofNCompleteColumn, Progress

from ..pipeline.clips import Edits, sections
from ..pipeline.ledger import Ledger
from ..pipeline.recipe import fetch_weights
from ..pipeline.settings import comes_after
from ..pipeline.sources import SourceError
from .cluster import lay_out, running_ray
from .job import Job
from .pool import Pool, Task

# For the estimate before a run, per second of video, if all of it is kept.
CORE_SECONDS = 2.0
BYTES = 60_000


def run_on_ray(job: Job, ledger: Ledger, console: Console) -> None:
    if comes_after(job.until, "motion"):
        fetch_weights(job.settings)
    cutting, waiting = job.settings.cutting, ledger.unfinished(job.until, job.keep_rejected)
    uncut_s = [video.duration_s for video in ledger.uncut()]
    clips = len(waiting) + sum(math.floor(each / cutting.clip_seconds + 1 - cutting.shortest_share) for each in uncut_s)
    video_s = sum(uncut_s) + sum(clip.end_s - clip.start_s for clip in waiting)

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with running_ray(job.address):
        layout = lay_out(job.workers, clips)
        console.print(
            f"{timedelta(seconds=round(video_s))} of video, about {clips} clips, on {layout.workers} workers. Expect up "
            f"to {timedelta(seconds=round(CORE_SECONDS * video_s / layout.workers))} and {decimal(int(BYTES * video_s))}."
        )
        pool = Pool(layout, job.dataset, job.settings)
        with Progress(*columns, console=console, transient=True, speed_estimate_period=3600) as progress:
            _cut(ledger, pool, progress)
            _process(job, ledger, pool, progress)


def _cut(ledger: Ledger, pool: Pool, progress: Progress) -> None:
    tasks = [Task("scan", (video, section)) for video in ledger.uncut() for section in sections(video)]
    found: dict[str, dict[int, Edits]] = defaultdict(dict)
    for task, edits in progress.track(pool.map(tasks), len(tasks), description="Finding cuts"):
        video, section = task.arguments
        if video.source_id not in ledger.videos:
            continue
        if isinstance(edits, Exception):
            ledger.failures.append(_failure(video.location, "", edits))
            del ledger.videos[video.source_id]
            continue
        found[video.source_id][section.start] = edits
        if len(found[video.source_id]) == len(sections(video)):
            ledger.cut(video, [each for _, each in sorted(found.pop(video.source_id).items())])
    ledger.writer.commit()


def _process(job: Job, ledger: Ledger, pool: Pool, progress: Progress) -> None:
    clips = ledger.unfinished(job.until, job.keep_rejected)
    tasks = (Task("process", (ledger.videos[clip.source_id], clip, job.until, job.keep_rejected)) for clip in clips)
    bar = progress.add_task("Making episodes", total=len(clips))
    for done, (task, outcome) in enumerate(pool.map(tasks), 1):
        video, clip, *_ = task.arguments
        if isinstance(outcome, Exception):
            ledger.failures.append(_failure(video.location, f"the clip at {clip.start_s:g} s: ", outcome))
        else:
            ledger.writer.add(*outcome)
        progress.advance(bar)
        if not progress.console.is_terminal and done % math.ceil(len(clips) / 100) == 0:
            left = progress.tasks[-1].time_remaining
            progress.console.print(f"{done}/{len(clips)} clips" + (f", {timedelta(seconds=left)} left" if left else ""))


def _failure(location: str, part: str, error: BaseException) -> SourceError:
    cause = error.cause if isinstance(error, SourceError) else f"{type(error).__name__}: {error}"
    return SourceError(location, part + cause)
