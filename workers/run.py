"""The part of ingest that runs on Ray: searching videos for edits, then processing their clips."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
from rich.console import Console

from footfall.errors import DatasetError, SourceError
from footfall.pipeline.cache import CacheError
from footfall.pipeline.clips import Edits, sections
from footfall.pipeline.gates.verdicts import MOMENTARY, NEEDS_INGEST, failed_only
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
from footfall.workers.tally import tally


class Run:
    def __init__(self, job: Job, ledger: Ledger, sources: Gathering, console: Console) -> None:
        self._job, self._ledger, self._sources, self._console = job, ledger, sources, console
        self._edits: dict[str, dict[range, Edits]] = defaultdict(dict)  # of videos that are partly searched
        self._damaged: set[str] = set()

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
                self._process(work.clips, prepare=layout.gpus > 0)

    def _process(self, expected: int, prepare: bool) -> None:
        """All the clips, then the parts that they were split into, and last those that need help.

        A clip stays in the queue until it has had its last chance, in case the job is stopped.
        """
        job, unsure = self._job, list[Clip]()
        clips: Mapping[str, Clip] = Rows(self._waiting())
        uncut = self._ledger.uncut(self._sources.videos)
        while clips or uncut:
            troubled = []
            afresh = map(partial(_lent, Shot()), clips.values())
            for clip, episode in self._outcomes(afresh, len(clips), uncut, expected, prepare):
                if not job.keep_rejected and failed_only(MOMENTARY, clip.measurements, job.settings.gates):
                    troubled.append(clip)
                elif not job.keep_rejected and failed_only(["max_scale_spread"], clip.measurements, job.settings.gates):
                    unsure.append(clip)
                else:
                    self._ledger.writer.add(clip, episode)
            clips, uncut, expected = self._split(troubled), [], 0
        helped = []
        for shot, clip in zip(self._ledger.loans(unsure), unsure, strict=True):
            if shot.shot_height_m:
                helped.append(_lent(shot, clip))
            else:
                self._ledger.writer.add(clip)
        for outcome in self._outcomes(helped, len(helped)) if helped else ():
            self._ledger.writer.add(*outcome)

    def _outcomes(
        self, clips: Iterable[Clip], count: int, uncut: Sequence[Video] = (), expected: int = 0, prepare: bool = False
    ) -> Iterator[tuple[Clip, Episode | None]]:
        """Of these clips, and of those that the videos are cut into: each goes to the worker that has its frames."""
        scans = [Task("scan", (self._sent(video), each), leads=True) for video in uncut for each in sections(video)]
        unsearched, only_cutting = len(scans), not comes_after(self._job.until, "clips")
        shown = ("sections searched for cuts", len(scans)) if only_cutting else ("clips", expected or count)
        with tally(self._console, *shown) as advance:
            for task, outcome in self._map(chain(map(self._task, clips), scans), count + len(scans), prepare):
                if task.leads == only_cutting:
                    advance()
                if task.leads:
                    sent, section = task.arguments
                    self._pool.follow(self._task(_lent(Shot(), clip)) for clip in self._cut(sent, section, outcome))
                    if not (unsearched := unsearched - 1):
                        self._ledger.writer.commit()
                elif isinstance(outcome, Exception):
                    self._fail_clip(task.arguments[1], outcome)
                else:
                    yield outcome

    def _cut(self, sent: Video, section: range, edits: Edits | Exception) -> list[Clip]:
        """The new clips that wait. A long video keeps those that come before its damage."""
        job, video = self._job, self._ledger.known[sent.source_id]
        if isinstance(edits, Exception):
            if video.source_id not in self._damaged:
                self._damaged.add(video.source_id)
                self._fail(video, "", edits)
            if section == sections(video)[0]:
                del self._sources.videos[video.source_id]
            return []
        self._edits[video.source_id][section] = edits
        clips = self._ledger.cut(video, self._edits[video.source_id])
        if not self._ledger.uncut([video.source_id]):
            del self._edits[video.source_id]
        wanted = [
            clip
            for clip in clips
            if clip.reasons == (NEEDS_INGEST,) or (job.keep_rejected and NEEDS_INGEST in clip.reasons)
        ]
        return wanted if comes_after(job.until, "clips") else []

    def _split(self, clips: list[Clip]) -> Mapping[str, Clip]:
        """The new clips."""
        tasks = [Task("find_sound_spans", (self._video_of(clip), clip)) for clip in clips]
        parts: dict[str, Clip] = {}
        with tally(self._console, "clips searched for sound parts", len(tasks)) as advance:
            for task, spans in self._map(tasks, len(tasks)):
                _, clip = task.arguments
                if isinstance(spans, Exception):
                    self._fail_clip(clip, spans)
                elif spans:
                    parts |= {part.clip_id: part for part in self._ledger.split(clip, spans)}
                else:
                    self._ledger.writer.add(clip)
                advance()
        return parts

    def _fail_clip(self, clip: Clip, error: Exception) -> None:
        self._fail(self._ledger.known[clip.source_id], f"the clip at {clip.start_s:g} s: ", error)

    def _map(self, tasks: Iterable[Task], count: int, prepare: bool = False) -> Iterator[tuple[Task, Any]]:
        with closing(self._pool.map(tasks, count, prepare)) as outcomes:
            for task, outcome in outcomes if count else ():
                if isinstance(outcome, CacheError):
                    raise DatasetError(f"{outcome}. What was finished is kept, and the same command carries on.")
                yield task, outcome

    def _task(self, clip: Clip) -> Task:
        return Task("process", (self._video_of(clip), clip, self._job.until, self._job.keep_rejected))

    def _waiting(self) -> pa.Table:
        return self._ledger.waiting(self._sources.videos, self._job.until, self._job.keep_rejected)

    def _reachable(self, location: str) -> str:
        return through_driver(location) if self._job.placement.address else location

    def _video_of(self, clip: Clip) -> Video:
        return self._sent(self._ledger.known[clip.source_id])

    def _sent(self, video: Video) -> Video:
        return replace(video, location=self._reachable(video.location))

    def _fail(self, video: Video, part: str, error: Exception) -> None:
        cause = error.cause if isinstance(error, SourceError) else f"{type(error).__name__}: {error}"
        self._sources.failures.append(SourceError(video.name, part + cause))


def _lent(shot: Shot, clip: Clip) -> Clip:
    return replace(clip, measurements={**clip.measurements, **vars(shot)})
