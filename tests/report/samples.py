"""Datasets for the viewer's tests, and its command."""

import shlex
from dataclasses import replace

import numpy as np

from footfall.cli import main
from footfall.pipeline.cache import Cache
from footfall.pipeline.clips import Edits, sections
from footfall.pipeline.gates.thresholds import Gates
from footfall.pipeline.gates.verdicts import ROUNDS, judge
from footfall.pipeline.ledger import Ledger, recorded_videos
from footfall.pipeline.processor import Processor
from footfall.pipeline.settings import Settings
from footfall.pipeline.sources.videos import identify
from footfall.pipeline.steps.walkability import Walkability
from footfall.pipeline.video.probing import probe
from footfall.schemas import Clip, DatasetWriter, People, open_dataset

from ..pipeline import films
from ..sim.made_up import episode

GATES = [gate for gates in ROUNDS for gate in gates]
PASSING = {gate.measurement: getattr(Gates(), gate.threshold) for gate in GATES if not gate.dense}
PASSING |= {"advance": 1.0, "camera_height_m": 1.5, "last_stage": "shards", "path_m": 9.0}
PASSING |= {"scale_source": "stature", "scale_spread": 0.03, "scale_people": 3.0}
SIZE, LEVELS_A_FRAME = (256, 144), 3


def view(dataset, out, *flags, status=0):
    assert main(["view", str(dataset), "--out", str(out), "--no-open", *map(str, flags)]) == status
    return out


def run_shown_command(page):
    """In this process, which is quick."""
    for command in page.locator("footer code").text_content().split(" && "):
        assert main(shlex.split(command)[1:]) == 0


def reasons(dataset):
    return {clip.clip_id: clip.reasons for clip in open_dataset(dataset).clips.values()}


def write_measured(path, count):
    """Clips of video with measurements on both sides of each threshold, and on it. Some were stopped early."""
    random = np.random.default_rng(0)
    with DatasetWriter(path) as writer:
        for index in range(count):
            found = PASSING | {"advance": random.choice([0.5, 1.0]), "scale_people": random.choice([0.0, 3.0])}
            for gate in GATES:
                factor = random.choice([0.6, 1.0, 1.4], p=[0.04, 0.92, 0.04])
                found[gate.measurement] = found.get(gate.measurement, getattr(Gates(), gate.threshold)) * factor
            found["depth_windows"] = random.choice([None, 2.0])
            if stopped := index % 3 == 0:
                found |= {gate.measurement: None for gate in GATES[random.integers(len(GATES)) :]}
            source, split = f"/videos/{index % 7}.mp4", "train" if index % 7 else "test"
            clip = Clip(f"clip-{index}", source, "", index, index + 1, split=split, origin="video", measurements=found)
            walk = None if stopped else episode(clip.clip_id, frames=3, speed=1 + index / 1000)
            writer.add(judge(clip, Gates(), not stopped), walk)
    return path


def write_video(path, options=films.H264):
    """Six seconds at 20 frames a second, whose grey tells the time."""
    levels = 30 + LEVELS_A_FRAME * np.arange(120) / 2
    return films.write(np.broadcast_to(levels[:, None, None, None], (120, *SIZE[::-1], 3)), path, 20, options)


def cut(dataset, path, **settings):
    """What an ingest does as far as the stage `clips`, without Ray."""
    video = probe(str(path), identify(str(path)))
    with DatasetWriter(dataset) as writer:
        ledger = Ledger(writer, Settings().changed(**settings))
        ledger.adopt_settings({video.source_id: video})
        ledger.record([video])
        for uncut in ledger.uncut([video.source_id]):
            ledger.cut(uncut, {part: Edits(*np.zeros((2, len(part)), bool)) for part in sections(uncut)})
    return list(open_dataset(dataset).clips.values())


def write_filmed(dataset, path):
    """Two kept clips of 3 s, with a box in the top left quarter and a mask on the lower half of the right side."""
    clips = cut(dataset, path, clip_seconds=3)
    boxes = People([8, 12], [0, 0], np.ones((2, 2)), np.zeros((2, 2)), box=[[24, 18, 64, 54], [40, 18, 80, 54]])
    with DatasetWriter(dataset) as writer:
        [video] = recorded_videos(writer.manifest).values()
        for clip in clips:
            run = Processor(writer.path, Settings().changed(clip_seconds=3)).open(video, clip)
            score = np.zeros((1, 360, 640), np.uint8)
            score[:, 180:, 320:] = 255
            Cache(writer.path).put("segment_ground", run._key(Walkability), Walkability(np.array([10]), score))
            kept = replace(clip, accepted=True, reasons=(), measurements=PASSING)
            writer.add(kept, replace(episode(clip.clip_id, frames=30), people=boxes))
    return [clip.clip_id for clip in clips]
