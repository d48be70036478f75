"""The part of ingest that runs on Ray: searching videos for edits, then processing their clips."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, nullcontext
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

import pyarrow as pa
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from footfall.errors import DatasetError, SourceError
from footfall.pipeline.cache import CacheError
from footfall.pipeline.clips import Edits, sections
from footfall.pipeline.gates.verdicts import MOMENTARY, failed_only
from footfall.pipeline.ledger import Ledger
from footfall.pipeline.recipe import fetch_weights
from footfall.pipeline.settings import comes_after
from footfall.pipeline.sources.gathering import Gathering
from footfall.pipeline.sources.videos import Video
from footfall.pipeline.steps.ground.shot import Shot
from footfall.schemas import Clip, Episode
from footfall.schemas.rows import Rows
from footfall.workers.driver_files import serve_files, through_driver
from footfall.workers.estimate import estimate
from footfall.workers.job import Job
from footfall.workers.launch import running_ray
from footfall.workers.layout import lay_out
from footfall.workers.pool import Pool, Task


class Run:
    def __init__(self, job: Job, ledger: Ledger, sources: Gathering, console: Console) -> None:
        self._job, self._ledger, self._sources, self._console = job, ledger, sources, console

    def go(self) -> None:
        job = self._job
        if comes_after(job.until, "motion"):
            fetch_weights(job.settings)
        work = estimate(job.settings, self._ledger.uncut(self._sources.videos), self._waiting())
        with running_ray(job.placement.address) as address:
            self._job = job = replace(job, placement=replace(job.placement, address=address))
            layout = lay_out(job, work.clips)
            self._console.print(work.describe(layout.workers))
            locations = [video.location for video in self._sources.videos.values()]
            server = serve_files(locations, job.dataset) if job.placement.address else None
            self._pool = Pool(replace(job, sources=(), dataset=self._reachable(job.dataset)), layout, server)
            with closing(self._pool):
                self._cut()
                self._process(prepare=layout.gpus > 0)

    def _cut(self) -> None:
        uncut = self._ledger.uncut(self._sources.videos)
        tasks = [Task("scan", (self._sent(video), section)) for video in uncut for section in sections(video)]
        found: dict[str, dict[range, Edits]] = defaultdict(dict)
        for (sent, section), edits in self._map("sections searched for cuts", tasks, len(tasks)):
            video = self._sources.videos.get(sent.source_id)
            if video and isinstance(edits, Exception):
                self._fail(self._sources.videos.pop(video.source_id), "", edits)
            elif video:
                found[video.source_id][section] = edits
                if len(found[video.source_id]) == len(sections(video)):
                    self._ledger.cut(video, found.pop(video.source_id))
        self._ledger.writer.commit()

    def _process(self, prepare: bool) -> None:
        """All the clips that wait, then the parts that they were split into, and last those that need help.

        A clip stays in the queue until it has had its last chance, in case the job is stopped.
        """
        job, unsure = self._job, list[Clip]()
        clips: Mapping[str, Clip] = Rows(self._waiting())
        while clips:
            troubled = []
            for clip, episode in self._outcomes(map(partial(_lent, Shot()), clips.values()), len(clips), prepare):
                if not job.keep_rejected and failed_only(MOMENTARY, clip.measurements, job.settings.gates):
                    troubled.append(clip)
                elif not job.keep_rejected and failed_only(["max_scale_spread"], clip.measurements, job.settings.gates):
                    unsure.append(clip)
                else:
                    self._ledger.writer.add(clip, episode)
            clips = self._split(troubled)
        helped = []
        for shot, clip in zip(self._ledger.loans(unsure), unsure, strict=True):
            if shot.shot_height_m:
                helped.append(_lent(shot, clip))
            else:
                self._ledger.writer.add(clip)
        for outcome in self._outcomes(helped, len(helped)) if helped else ():
            self._ledger.writer.add(*outcome)

    def _outcomes(
        self, clips: Iterable[Clip], count: int, prepare: bool = False
    ) -> Iterator[tuple[Clip, Episode | None]]:
        job = self._job
        tasks = (Task("process", (self._video_of(clip), clip, job.until, job.keep_rejected)) for clip in clips)
        for (_, clip, *_), outcome in self._map("clips", tasks, count, prepare):
            if isinstance(outcome, Exception):
                self._fail_clip(clip, outcome)
            else:
                yield outcome

    def _split(self, clips: list[Clip]) -> Mapping[str, Clip]:
        """The new clips."""
        tasks = [Task("find_sound_spans", (self._video_of(clip), clip)) for clip in clips]
        parts: dict[str, Clip] = {}
        for (_, clip), spans in self._map("clips searched for sound parts", tasks, len(tasks)) if tasks else ():
            if isinstance(spans, Exception):
                self._fail_clip(clip, spans)
            elif spans:
                parts |= {part.clip_id: part for part in self._ledger.split(clip, spans)}
            else:
                self._ledger.writer.add(clip)
        return parts

    def _fail_clip(self, clip: Clip, error: Exception) -> None:
        self._fail(self._sources.videos[clip.source_id], f"the clip at {clip.start_s:g} s: ", error)

    def _map(self, what: str, tasks: Iterable[Task], count: int, prepare: bool = False) -> Iterator[tuple[Any, Any]]:
        """The arguments and the outcome of each task, with a bar on a terminal and a line now and then in a log."""
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        progress = Progress(*columns, console=self._console, transient=True, speed_estimate_period=3600)
        bar = progress.add_task(what.capitalize(), total=count)
        with (
            progress if self._console.is_terminal else nullcontext(),
            closing(self._pool.map(tasks, count, prepare)) as outcomes,
        ):
            for done, (task, outcome) in enumerate(outcomes, 1):
                if isinstance(outcome, CacheError):
                    raise DatasetError(f"{outcome}. What was finished is kept, and the same command carries on.")
                yield task.arguments, outcome
                progress.advance(bar)
                if (
                    not self._console.is_terminal
                    and (left := progress.tasks[0].time_remaining)
                    and done % (count // 100 + 1) == 0
                ):
                    self._console.print(f"{done}/{count} {what}, {timedelta(seconds=left)} left")

    def _waiting(self) -> pa.Table:
        return self._ledger.waiting(self._sources.videos, self._job.until, self._job.keep_rejected)

    def _reachable(self, location: str) -> str:
        return through_driver(location) if self._job.placement.address else location

    def _video_of(self, clip: Clip) -> Video:
        return self._sent(self._sources.videos[clip.source_id])

    def _sent(self, video: Video) -> Video:
        return replace(video, location=self._reachable(video.location))

    def _fail(self, video: Video, part: str, error: Exception) -> None:
        cause = error.cause if isinstance(error, SourceError) else f"{type(error).__name__}: {error}"
        self._sources.failures.append(SourceError(video.name, part + cause))


def _lent(shot: Shot, clip: Clip) -> Clip:
    return replace(clip, measurements={**clip.measurements, **vars(shot)})
