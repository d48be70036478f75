"""How much work an ingest has before it, and what that will cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc
from rich.filesize import decimal

from footfall.pipeline.clips import spans_of
from footfall.pipeline.settings import Settings
from footfall.pipeline.sources.downloads import Remote
from footfall.pipeline.sources.videos import Video
from footfall.schemas import FRAME_RATE_HZ

# For each second of video, if all of it is kept. The first is measured, and the second is a goal.
WORKER_SECONDS = {"light": 2.0, "paper": 1.35}
DATASET_BYTES = 100_000  # shards and cache together


@dataclass(frozen=True)
class Estimate:
    video_s: float
    clips: int
    worker_s: float
    download_bytes: int
    unknown: int  # videos whose length will be known only once they are downloaded

    def describe(self, workers: int) -> str:
        clips = f"{self.clips:,} clip{'s' * (self.clips != 1)}"
        text = (
            f"{timedelta(seconds=round(self.video_s))} of video in about {clips}: up to "
            f"{timedelta(seconds=round(self.worker_s / workers))} on {workers} worker{'s' * (workers > 1)}, "
            f"and {decimal(int(DATASET_BYTES * self.video_s))} of disk."
        )
        text += f" Downloads: {decimal(self.download_bytes)}." * bool(self.download_bytes)
        return text + f" Not counted: {self.unknown} URLs that do not state their length." * bool(self.unknown)


def estimate(
    settings: Settings, uncut: Sequence[Video], waiting: pa.Table | None, remotes: Sequence[Remote] = ()
) -> Estimate:
    """For videos that are not yet cut, rows of the catalogue that wait, and videos that are not yet downloaded."""
    lengths_s = [len(run) / FRAME_RATE_HZ for video in uncut for run in video.wanted]
    ends_s = [
        min(each.duration_s or math.inf, each.entry.end_s or math.inf) - (each.entry.start_s or 0) for each in remotes
    ]
    lengths_s += [max(length, 0) for length in ends_s if length < math.inf]
    cutting = settings.cutting
    clips = sum(len(spans_of(range(round(each * FRAME_RATE_HZ)), cutting)) for each in lengths_s)
    video_s = sum(lengths_s)
    if waiting:
        clips, video_s = (
            clips + len(waiting),
            video_s + pc.sum(pc.subtract(waiting["end_s"], waiting["start_s"])).as_py(),
        )
    download_bytes = sum(each.size_bytes or 0 for each in remotes)
    return Estimate(video_s, clips, WORKER_SECONDS[settings.profile] * video_s, download_bytes, ends_s.count(math.inf))
