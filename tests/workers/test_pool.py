"""Placement and faults on real Ray nodes, with stages that only wait or misbehave."""

import os
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import ray
from rich.console import Console

from footfall.bench.ingest.scale import Waiting, measure_scale, waiting_job
from footfall.errors import SetupError, SourceError
from footfall.pipeline.clips import Edits
from footfall.pipeline.gates.thresholds import Gates
from footfall.pipeline.gates.verdicts import ROUNDS, judge
from footfall.schemas import open_dataset, verify
from footfall.workers.ingest import ingest
from footfall.workers.job import Placement

ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
QUIET = Console(quiet=True)


class Telling(Waiting):
    """Records where each clip ran, and whether it had been announced."""

    announced = frozenset()

    def prepare(self, video, clip, *_):
        type(self).announced |= {clip.clip_id}

    def process(self, video, clip, *rest):
        clip, episode = super().process(video, clip, *rest)
        told = {"node": ray.get_runtime_context().get_node_id(), "announced": clip.clip_id in self.announced}
        return replace(clip, measurements=clip.measurements | told), episode


class Blinded(Waiting):
    """Nothing can be seen from 9 to 10 s, nor from 24 s on."""

    def process(self, video, clip, *rest):
        if clip.end_s < 9 or 10 < clip.start_s < clip.end_s < 24:
            return super().process(video, clip, *rest)
        seen = {"texture": 99, "picture_motion_deg_s": 5, "passing_rate_hz": 1, "people_glimpsed": 9}
        measurements = seen | {"corners": 2, "reprojection_px": 0.3, "last_stage": "geometry"}
        return replace(clip, reasons=("unsound_geometry",), measurements=measurements), None

    def find_sound_spans(self, video, clip):
        return [range(87), range(103, 200)] if clip.start_s == 0 else []


class Unsure(Waiting):
    """A cut at 60 s. Only the clip at 20 s has people enough to measure its metres by."""

    def scan(self, video, section):
        return Edits(np.array(section) == 600, np.zeros(len(section), bool))

    def process(self, video, clip, *rest):
        passing = {gate.measurement: getattr(Gates(), gate.threshold) for gates in ROUNDS for gate in gates}
        sure = clip.start_s == 20 or clip.measurements["shot_height_m"]
        own = {"camera_height_m": 1.2, "focal_px": 500, "focal_spread": 0.01, "scale_spread": 0.04 if sure else 0.2}
        episode = super().process(video, clip, *rest)[1] if sure else None
        measurements = clip.measurements | passing | own | {"last_stage": "shards"}
        return judge(replace(clip, measurements=measurements), Gates(), bool(sure)), episode


class Keeping(Waiting):
    """Records whether each clip lies in the section that was searched last. The third section is damaged."""

    def scan(self, video, section):
        type(self).section = section
        if section.start == 2400:
            raise SourceError(video.location, "it is damaged")
        return super().scan(video, section)

    def process(self, video, clip, *rest):
        clip, episode = super().process(video, clip, *rest)
        kept = {"kept_frames": float(round(10 * clip.start_s) in self.section)}
        return replace(clip, measurements=clip.measurements | kept), episode


class Poisoned(Waiting):
    """The clip at 20 s crashes its worker, that at 60 s hangs it, and that at 100 s raises."""

    def process(self, video, clip, *rest):
        with Path(os.environ["TRIES_FILE"]).open("a") as tries:
            tries.write(f"{clip.start_s:g}\n")
        if clip.start_s == 20:
            os.abort()
        if clip.start_s == 60:
            time.sleep(1000)
        if clip.start_s == 100:
            raise ArithmeticError("no such angle")
        return super().process(video, clip, *rest)


def test_workers_wait_for_no_node_that_is_not_coming_and_land_on_no_wrong_one(cluster, tmp_path_factory):
    cluster.add_node(num_cpus=4, num_gpus=2, resources={"accelerator_type:T4": 1})
    for wanted, missing in (({"accelerator_type": "A100"}, "accelerator_type:A100"), ({"cpus_per_worker": 16}, "CPU")):
        placement = Placement(address=cluster.address, node_wait_s=1, **wanted)
        with pytest.raises(SetupError, match=f"No node has enough {missing} "):
            ingest(waiting_job(tmp_path_factory.mktemp("refused"), 1, 2, 0, placement), QUIET)

    cluster.add_node(num_cpus=4)
    a100 = cluster.add_node(num_cpus=4, num_gpus=2, resources={"accelerator_type:A100": 1})
    placement = Placement(workers=4, address=cluster.address, gpus_per_worker=1, accelerator_type="A100")
    job = waiting_job(tmp_path_factory.mktemp("placed"), 1, 20, 0.05, placement)
    ingest(replace(job, until="clips"), QUIET)  # or how many clips wait would depend on the order of the sections

    rows = ingest(replace(job, processor=partial(Telling, 0.05)), QUIET).catalogue.to_pandas()

    assert rows.accepted.sum() == 20
    assert set(rows.node) == {a100.node_id}
    assert rows.announced.sum() >= 10, "a worker with a GPU should hear of its next clip in advance"


def test_a_clip_that_kills_or_hangs_its_worker_takes_no_other_with_it(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIES_FILE", str(tmp_path / "tries"))
    job = replace(waiting_job(tmp_path, 1, 8, 0, Placement(workers=2, patience_s=1)), processor=partial(Poisoned, 0))

    report = ingest(job, QUIET)

    causes = sorted(failure.cause for failure in report.failures)
    assert [cause.partition(":")[0] for cause in causes] == [f"the clip at {start} s" for start in (100, 20, 60)]
    assert "no such angle" in causes[0]
    tries = (tmp_path / "tries").read_text().split()
    assert {start: tries.count(start) for start in ("0", "20", "60", "100")} == {"0": 1, "20": 3, "60": 3, "100": 1}
    assert len(open_dataset(job.dataset)) == 5
    assert not verify(job.dataset)


def test_the_sound_parts_of_a_blinded_clip_are_kept_in_the_same_run(tmp_path):
    job = replace(waiting_job(tmp_path, 1, 2, 0, Placement(workers=1)), processor=partial(Blinded, 0))

    ingest(job, QUIET)

    clips = sorted((clip.start_s, clip.end_s, *clip.reasons) for clip in open_dataset(job.dataset).clips.values())
    assert clips == [(0, 8.7), (10.3, 20), (20, 40, "unsound_geometry")]
    assert not verify(job.dataset)


def test_an_unsure_clip_borrows_from_earlier_and_later_clips_of_its_own_shot(tmp_path):
    job = replace(waiting_job(tmp_path, 1, 4, 0, Placement(workers=2)), processor=partial(Unsure, 0))

    ingest(job, QUIET)

    clips = sorted(open_dataset(job.dataset).clips.values(), key=lambda clip: clip.start_s)
    assert [clip.reasons for clip in clips] == [(), (), (), ("scale_unsure",)]
    assert [clip.measurements["shot_height_m"] for clip in clips] == [
        pytest.approx(1.2),
        None,
        pytest.approx(1.2),
        None,
    ]


def test_many_clips_are_neither_lost_nor_left_in_a_heap_of_shards(tmp_path):
    figures = measure_scale(clips=1000, workers=4, wait_s=0, work=tmp_path)["scale"]

    assert (figures["clips"], figures["shards"]) == (1000, 4)
    assert not verify(tmp_path / "dataset")


def test_a_clip_goes_to_the_worker_that_has_its_frames_and_damage_costs_only_what_follows(tmp_path):
    job = replace(waiting_job(tmp_path, 1, 18, 0, Placement(workers=1)), processor=partial(Keeping, 0))

    report = ingest(job, QUIET)

    rows = report.catalogue.to_pandas()
    assert rows.start_s.tolist() == list(range(0, 220, 20)) and rows.accepted.all()
    assert rows.start_s[rows.kept_frames == 0].tolist() == [100], "only then was it known where that clip ends"
    assert [failure.cause for failure in report.failures] == ["it is damaged"]
