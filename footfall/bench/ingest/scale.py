"""The scale benchmark: the real driver, Ray and writer, with stages that only wait."""

import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event, Thread

import numpy as np
import psutil
import pyarrow.compute as pc
from rich.console import Console

from footfall.bench.ingest.accuracy import Figures
from footfall.pipeline.clips import Edits
from footfall.pipeline.gates.verdicts import ROUNDS
from footfall.pipeline.ledger import Ledger
from footfall.pipeline.settings import Settings
from footfall.pipeline.sources.videos import PROBE_VERSION, Video, identify
from footfall.pipeline.steps.results import Measurements
from footfall.schemas import Clip, Episode, Walker
from footfall.storage.dataset import open_dataset
from footfall.storage.writing.writer import DatasetWriter
from footfall.workers.ingest import ingest
from footfall.workers.job import Job, Placement

CLIPS_PER_VIDEO = 500


@dataclass(frozen=True)
class Waiting:
    """A processor that sleeps in place of its stages, and keeps every clip with an episode of 200 bare poses."""

    wait_s: float
    dataset: str
    settings: Settings
    threads: int

    def warm_up(self) -> None:
        """There is nothing to load."""

    def scan(self, video: Video, section: range) -> Edits:
        return Edits(np.zeros(len(section), bool), np.zeros(len(section), bool))

    def prepare(self, *_: object) -> None:
        """There is nothing to decode."""

    def process(self, video: Video, clip: Clip, *_: object) -> tuple[Clip, Episode]:
        began, time_s = time.time(), np.arange(200) / 10
        time.sleep(self.wait_s)
        episode = Episode(clip.clip_id, Walker(clip.start_s + time_s, np.outer(time_s, [1.3, 0]), 0 * time_s))
        measured = {gate.measurement: clip.start_s for gates in ROUNDS for gate in gates}
        stamps: Measurements = {"last_stage": "shards", "began": began, "ended": time.time()}
        return replace(clip, accepted=True, reasons=(), measurements=measured | stamps), episode


def waiting_job(work: Path, videos: int, clips_each: int, wait_s: float, placement: Placement) -> Job:
    """A job over stand-in files, which the dataset is told are long videos."""
    job = Job([str(work / "videos")], str(work / "dataset"), placement=placement, processor=partial(Waiting, wait_s))
    (work / "videos").mkdir()
    files = [work / f"videos/{index}.mp4" for index in range(videos)]
    for file in files:
        file.write_text(file.name)
    with DatasetWriter(job.dataset) as writer:
        long = Video("", "", 1280, 720, 1, 0, 0, 20 * clips_each, probe_version=PROBE_VERSION)
        described = (replace(long, location=str(file), source_id=identify(str(file))) for file in files)
        Ledger(writer, job.settings).record(described)
    return job


def measure_scale(clips: int, workers: int, wait_s: float, work: Path) -> Figures:
    videos = -(-clips // CLIPS_PER_VIDEO)
    job = waiting_job(work, videos, clips // videos, wait_s, Placement(workers=workers))
    samples: list[tuple[float, int]] = []
    done = Event()

    def sample() -> None:
        while not done.wait(0.5):
            samples.append((time.time(), psutil.Process().memory_info().rss))

    Thread(target=sample, daemon=True).start()
    ingest(job, Console(stderr=True))
    done.set()

    dataset = open_dataset(job.dataset)
    rows = dataset.catalogue
    first, last = pc.min(rows["began"]).as_py(), pc.max(rows["ended"]).as_py()
    busy_s = pc.sum(pc.subtract(rows["ended"], rows["began"])).as_py()
    quarters = np.array_split([size for when, size in samples if first <= when <= last + 0.5], 4)
    return {
        "scale": {
            "clips": len(dataset),
            "seconds": last - first,
            "busy": busy_s / workers / (last - first),
            "shards": len(dataset.manifest.shards),
        }
        | {f"driver_mb_quarter_{number}": max(part, default=0) / 1e6 for number, part in enumerate(quarters, 1)}
    }
