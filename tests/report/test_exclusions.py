"""Excluding clips with `footfall judge`."""

import pytest

from footfall.cli import main
from footfall.pipeline.ledger import recorded_videos, unfinished
from footfall.pipeline.processor import Processor
from footfall.pipeline.settings import Settings
from footfall.schemas import Clip, DatasetWriter, open_dataset

from ..sim.made_up import episode
from .samples import PASSING, cut, reasons, write_video


def judge(dataset, *flags, status=0):
    assert main(["judge", str(dataset), *flags]) == status
    return reasons(dataset)


@pytest.fixture
def mixed(tmp_path):
    with DatasetWriter(tmp_path / "mixed") as writer:
        for origin in ("video", "crowds", "generated", "custom"):
            writer.add(
                Clip(origin, f"/in/{origin}.dat", origin=origin, measurements=PASSING), episode(origin, frames=5)
            )
        writer.add(Clip("blurred", "/in/custom.dat", accepted=False, reasons=("blurred",)))
    return tmp_path / "mixed"


def test_clips_of_every_origin_are_excluded_and_come_back_to_the_byte(mixed):
    before, everything = (mixed / "dataset.json").read_bytes(), list(reasons(mixed))

    excluded = judge(mixed, "--exclude", "video", "crowds", "--exclude=generated", "--exclude", "custom.dat")

    assert excluded == dict.fromkeys(everything, ("excluded",)) | {"blurred": ("blurred", "excluded")}
    assert not open_dataset(mixed)
    judge(mixed, "--include", *everything)
    assert (mixed / "dataset.json").read_bytes() == before


def test_an_exclusion_and_a_threshold_are_undone_apart(mixed):
    judge(mixed, "--exclude", "video")

    assert judge(mixed, "--min-travel-m", "50")["video"] == ("camera_does_not_travel", "excluded")
    assert judge(mixed, "--min-travel-m", "5")["video"] == ("excluded",)
    judge(mixed, "--min-travel-m", "50")
    assert judge(mixed, "--include", "video")["video"] == ("camera_does_not_travel",)


def test_an_unknown_name_changes_nothing(mixed, capsys):
    before = reasons(mixed)

    assert judge(mixed, "--exclude", "video", "vidoe", "--min-travel-m", "50", status=2) == before
    assert "vidoe" in capsys.readouterr().err


def test_an_exclusion_outlasts_processing_and_cutting_anew(tmp_path):
    dataset, path = tmp_path / "dataset", write_video(tmp_path / "walk.mp4")
    _, second = cut(dataset, path, clip_seconds=3)
    judge(dataset, "--exclude", second.clip_id)

    opened = open_dataset(dataset)
    assert len(unfinished(opened.catalogue, "shards", keep_rejected=False)) == 1
    [video] = recorded_videos(opened.manifest).values()
    processed, _ = Processor(opened.path, Settings()).process(video, opened.clips[second.clip_id], "clips", True)
    assert "excluded" in processed.reasons

    for settings in ({}, {"fusion_rate": 0.9}):
        assert ["excluded" in clip.reasons for clip in cut(dataset, path, clip_seconds=3, **settings)] == [False, True]
    [whole] = cut(dataset, path, clip_seconds=6)
    assert whole.reasons == ("needs_ingest", "excluded")
    judge(dataset, "--include", "walk.mp4")
    assert {clip.reasons for clip in cut(dataset, path, clip_seconds=3)} == {("needs_ingest",)}
