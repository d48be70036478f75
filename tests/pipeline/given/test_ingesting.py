"""`ingest` with poses and boxes, as far as the ground. Its workers' part runs in this process, with no network."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import footfall
from footfall.errors import IncompleteError, SetupError
from footfall.pipeline.ledger import recorded_settings, recorded_videos
from footfall.pipeline.processor import Processor
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.stage import Ground

from ..in_process import without_ray
from . import files

TIME_S = np.arange(80) / 10


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    without_ray(monkeypatch, lambda job: Processor(job.dataset, job.settings))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def poses(street):
    return np.array([street.world_from_camera(time_s) for time_s in TIME_S])


@pytest.fixture(scope="module")
def boxes(street, tmp_path_factory):
    return files.mot(tmp_path_factory.mktemp("boxes") / "boxes.txt", street, len(TIME_S))


def ingest(source, until="ground", **given):
    dataset = footfall.ingest([source], out="out", clip_seconds=8, until=until, **given)
    [clip], [video] = dataset.clips.values(), recorded_videos(dataset.manifest).values()
    return clip.measurements, Processor(dataset.path, recorded_settings(dataset.manifest)).open(video, clip)


def scaled(poses, factor):
    return poses * np.where(np.arange(4) == 3, factor, 1)


def test_a_metric_path_keeps_its_metres_and_people_keep_their_ids(walk, street, poses, boxes):
    Path("lens.txt").write_text(f"1 SIMPLE_PINHOLE 640 360 {street.focal_px} 320 180")
    files.kitti("poses.txt", poses)
    Path("list.csv").write_text(f"file,poses,metric poses,intrinsics,boxes\n{walk},poses.txt,yes,lens.txt,{boxes}")

    found, run = ingest("list.csv")

    assert (found["scale_source"], found["focal_px"]) == ("poses", pytest.approx(street.focal_px))
    assert found["scale_spread"] < 0.03
    assert np.abs(run.cached(Ground).centre - poses[:, :3, 3]).max() < 0.05
    assert run.cached(Links).tracklet.min() >= 0


def test_a_sparse_path_in_any_unit_is_measured_and_cannot_pass_for_metres(walk, street, poses, boxes):
    path = files.tum("poses.txt", TIME_S[::4], scaled(poses, 0.7)[::4])

    found, _ = ingest(walk, poses=path, boxes=boxes)
    assert found["scale_source"] == "stature"
    assert found["camera_height_m"] == pytest.approx(street.camera_height_m, rel=0.06)
    assert found["focal_px"] == pytest.approx(street.focal_px, rel=0.03)

    assert ingest(walk, poses=path, boxes=boxes, metric_poses=True)[0]["scale_spread"] > 0.25


def test_poses_and_boxes_that_are_not_of_the_video_fail_it_by_name(walk, street, poses, boxes):
    for time_s, wrong, cause in (
        (TIME_S, np.linalg.inv(poses), "does not fit the picture"),
        (TIME_S[:-5], poses[5:], "does not fit the picture"),
        (TIME_S[:40], poses[:40], "has no poses from 4.5 to 7.9 s"),
    ):
        with pytest.raises(IncompleteError, match=rf"poses\.txt {cause}"):
            ingest(walk, poses=files.tum("poses.txt", time_s, wrong), boxes=boxes)
    with pytest.raises(IncompleteError, match=r"short\.txt has boxes only from 0\.0 to 3\.9 s"):
        ingest(walk, boxes=files.mot("short.txt", street, 40))
    assert not any(clip.accepted for clip in footfall.open_dataset("out").clips.values())


def test_only_a_change_of_content_remakes_the_clips(walk, street, boxes, caplog):
    def stage_after(**given):
        return ingest(walk, "clips", **given)[0]["last_stage"]

    glimpsed = ingest(walk, "people", boxes=boxes)[0]["people_glimpsed"]
    shutil.copy(boxes, "moved.txt")
    assert stage_after(boxes="moved.txt") == "people"

    with pytest.raises(IncompleteError, match=r"absent\.txt: No such file"):
        stage_after(boxes="absent.txt")
    assert stage_after(boxes="moved.txt") == "people"

    np.savetxt("moved.txt", np.loadtxt(boxes, delimiter=",")[::2], "%g", ",")
    assert stage_after(boxes="moved.txt") == "clips"
    shutil.rmtree("out/cache/given")
    assert 0 < ingest(walk, "people", boxes="moved.txt")[0]["people_glimpsed"] < glimpsed

    assert stage_after() == "clips"
    assert "was ingested with boxes" in caplog.text


def test_a_file_is_of_one_video(walk, test_data):
    with pytest.raises(SetupError, match="those of one video"):
        footfall.ingest([walk, test_data / "odometry"], out="out", poses="poses.txt")
    with pytest.raises(SetupError, match="metric_poses is given without poses"):
        footfall.ingest([walk], out="out", metric_poses=True)
    Path("list.csv").write_text(f"file,poses,start,end\n{walk},a.txt,0,4\n{walk},b.txt,4,8")
    with pytest.raises(SetupError, match=r"line 3 .* a second value of poses"):
        footfall.ingest(["list.csv"], out="out")


@pytest.mark.parametrize("calibrated", [True, False])
def test_kitti_has_its_true_length_with_no_fitting(test_data, calibrated):
    video, poses, lens = (test_data / f"odometry/kitti_a.{each}" for each in ("mp4", "poses.txt", "calib.txt"))
    true_m = np.linalg.norm(np.diff(np.loadtxt(poses)[:, 3::4], axis=0), axis=1).sum()
    Path("cars.txt").write_text("1,1,5,5,30,60,0,3,1\n2,1,5,5,30,60,0,3,1")  # in place of a detector that finds nobody

    found, _ = ingest(
        video,
        poses=poses,
        metric_poses=True,
        intrinsics=lens if calibrated else None,
        boxes="cars.txt",
        keep_rejected=True,
    )

    assert found["path_m"] == pytest.approx(true_m, rel=0.01)
