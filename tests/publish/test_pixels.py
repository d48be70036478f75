"""The torch Dataset of frames, on a video whose every frame says which it is."""

import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

from footfall.errors import SourceError
from footfall.pipeline.pixels import FrameDataset, FrameStream
from footfall.pipeline.sources.videos import identify
from footfall.pipeline.video.probing import probe
from footfall.pipeline.video.stretch import restretch
from footfall.schemas import Clip, DatasetWriter, Episode, People, Walker, open_dataset
from footfall.state.lens import Lens

from ..pipeline import films
from ..sim.made_up import walk

RADIUS_M, TURN_RADPS = 5.0, 0.2


def on_the_circle(time_s):
    return RADIUS_M * np.sin(TURN_RADPS * time_s), RADIUS_M * (1 - np.cos(TURN_RADPS * time_s))


@pytest.fixture
def walks(tmp_path):
    """A left-hand circle from 1 s on. The top left gets brighter, and a striped head moves right at 20 px/s."""
    pictures = np.full((100, 128, 256, 3), 128)
    for index, picture in enumerate(pictures):
        picture[:16, :16] = 20 + 2 * index
        picture[30:44, 60 + index : 76 + index] = 255 * (np.arange(14) // 2 % 2)[:, None, None]
    (tmp_path / "videos").mkdir()
    path = str(films.write(pictures, tmp_path / "videos" / "walk.mp4", 20))
    video = probe(path, identify(path))

    time_s = np.arange(40) / 10
    yaw = TURN_RADPS * time_s
    walker = Walker(1 + time_s, RADIUS_M * np.c_[np.sin(yaw), 1 - np.cos(yaw)], yaw)
    frame = np.arange(2, 40, 4)
    box = np.array([76, 30, 100, 120]) + 2 * frame[:, None] * [1, 0, 1, 0]
    people = People(frame, np.ones(10), np.ones((10, 2)), np.zeros((10, 2)), box=box)
    with DatasetWriter(tmp_path / "walks") as writer:
        writer.describe(sources={video.source_id: asdict(video)})
        writer.add(Clip("walk", path, video.source_id, 1, 5, origin="video"), Episode("walk", walker, people))
    return tmp_path / "walks"


def test_a_batch_has_the_right_frames_and_the_arc_ahead(walks):
    frames = FrameDataset(walks, size=(128, 64), waypoints=4)
    [batch] = torch.utils.data.DataLoader(frames, batch_size=32, shuffle=True)
    assert batch["image"].shape == (20, 3, 64, 128) and sorted(batch["frame"]) == list(range(20))
    np.testing.assert_allclose(batch["image"][:, :, :4, :4].float().mean((1, 2, 3)), 60 + 4 * batch["frame"], atol=2.5)
    arc = [on_the_circle(step / 2) for step in range(1, 5)]
    np.testing.assert_allclose(batch["waypoints"], np.tile(arc, (20, 1, 1)), atol=1e-5)


def test_an_item_has_the_pose_the_goal_and_the_nearest_people_in_the_walkers_frame(walks):
    with DatasetWriter(walks) as writer:
        crowd = People([10] * 3, [1, 2, 3], [[9, 9], [0, RADIUS_M], [-7, 0]], [[0, 0], [1, 0], [0, 0]])
        writer.add(writer.clips["walk"], replace(open_dataset(walks)["walk"], people=crowd))
    roomy, tight = (FrameDataset(walks, waypoints=1, people=room, goal_distance_m=1.95) for room in (5, 1))
    item, yaw = roomy[10], TURN_RADPS

    np.testing.assert_allclose(item["pose"], [*on_the_circle(1), yaw], atol=1e-5)
    np.testing.assert_allclose(item["goal"], on_the_circle(2), atol=1e-5)
    np.testing.assert_allclose(roomy[29]["goal"], on_the_circle(1), atol=1e-5, err_msg="the walk ends sooner")
    # The nearest stands in the middle of the circle, which is always straight to the left.
    np.testing.assert_allclose(tight[10]["people"], [[0, RADIUS_M, np.cos(yaw), -np.sin(yaw)]], atol=1e-5)
    assert item["people_mask"].tolist() == [True] * 3 + [False] * 2 and not item["people"][3:].any()
    assert not roomy[11]["people_mask"].any()


def test_the_history_has_the_earlier_frames_and_marks_those_before_the_clip(walks):
    plain, frames = (FrameDataset(walks, size=(128, 64), waypoints=1, history=count) for count in (0, 3))
    in_order = list(frames.items_of(0))
    assert len(frames) == len(plain) and "history" not in plain[0]
    for frame, earlier in ((7, [0, 0, 2]), (20, [5, 10, 15])):
        expected = torch.stack([plain[each]["image"] for each in earlier])
        assert torch.equal(frames[frame]["history"], expected) and torch.equal(in_order[frame]["history"], expected)
    assert frames[5]["history_mask"].tolist() == [False, False, True]
    np.testing.assert_allclose(frames[20]["history_poses"][0], [*on_the_circle(-1.5), -1.5 * TURN_RADPS], atol=1e-5)


@pytest.mark.parametrize(
    ("size", "fit", "stored"),
    [
        ((400, 400), "pad", "plain"),
        ((301, 200), "crop", "plain"),
        ((640, 200), "pad", "squeezed"),
        ((400, 400), "pad", "pulled wider"),
    ],
)
def test_a_picture_is_never_stretched_and_its_lens_is_that_of_the_image_given(tmp_path, size, fit, stored):
    lens, pictures = Lens(256, 128, focal_px=150, distortion=-0.2), np.full((12, 128, 256, 3), 60)
    pictures[:, 16:32, 184:200] = 255
    if stretch := 0.2 * (stored == "pulled wider"):
        pictures = np.array([restretch(np.uint8(each), stretch, 320) for each in pictures])
    options = films.H264 + " -vf scale=128:128,setsar=2" * (stored == "squeezed")
    path = str(films.write(pictures, tmp_path / "square.mp4", 10, options))
    video = probe(path, identify(path))
    measured = {"focal_px": 150, "distortion": -0.2, "field_of_view_deg": lens.field_of_view_deg, "stretch": stretch}
    with DatasetWriter(tmp_path / "walks") as writer:
        writer.describe(sources={video.source_id: asdict(video)})
        clip = Clip("walk", path, video.source_id, origin="video", split="test", measurements=measured)
        writer.add(clip, Episode("walk", walk(frames=10)))

    item = FrameDataset(tmp_path / "walks", split="Test", size=size, fit=fit, waypoints=1)[0]

    square = np.argwhere(item["image"][0].numpy() > 160)[:, ::-1]
    assert item["image"].shape == (3, *size[::-1]) and (item["image"][0, 0, 0] == 0) == (fit == "pad")
    assert np.ptp(square[:, 0]) == pytest.approx(np.ptp(square[:, 1]), abs=1)
    seen = np.linalg.solve(item["intrinsics"], [*square.mean(0), 1])[:2]
    ray = seen / (1 + item["distortion"].item() * seen @ seen)
    np.testing.assert_allclose(ray, lens.rays(np.array([191.5, 23.5]))[:2], atol=0.003)


def test_heads_are_blurred_between_and_before_their_boxes(walks):
    sharp, blurred = (FrameDataset(walks, size=(512, 256), waypoints=1, blur_heads=blur) for blur in (False, True))
    for frame in (0, 2, 4, 33):
        before, after = (each[frame]["image"][0].float() for each in (sharp, blurred))
        head = np.s_[60:88, 160 + 4 * frame : 192 + 4 * frame]
        assert before[head].std() > 90 and after[head].diff(dim=0).abs().max() < 8
        assert torch.equal(before[:, :64], after[:, :64])


def test_a_release_finds_videos_by_their_content(walks, tmp_path, run):
    run("publish", walks, release := tmp_path / "release")
    with pytest.raises(SourceError, match=r"walk\.mp4: the video that was ingested was not found"):
        FrameDataset(release, waypoints=1)
    expected = FrameDataset(walks, waypoints=1)[-1]["image"]
    shutil.move(tmp_path / "videos" / "walk.mp4", tmp_path / "videos" / "renamed.MP4")
    assert torch.equal(FrameDataset(release, tmp_path / "videos", waypoints=1)[-1]["image"], expected)
    with pytest.raises(ValueError, match="no episode from video of over 4 s"):
        FrameDataset(release, tmp_path / "videos")


def test_a_stream_gives_every_item_once_with_episodes_mixed(walks):
    with DatasetWriter(walks) as writer:
        for clip_id in ("second", "third"):
            episode = replace(open_dataset(walks)["walk"], clip_id=clip_id)
            writer.add(replace(writer.clips["walk"], clip_id=clip_id), episode)
    frames = FrameDataset(walks, size=(64, 32), waypoints=5)
    torch.manual_seed(0)
    for workers in (0, 2):
        items = list(torch.utils.data.DataLoader(FrameStream(frames, mixed=2), batch_size=None, num_workers=workers))
        assert len({(item["clip_id"], item["frame"]) for item in items}) == len(items) == len(frames) == 45
        assert len({item["clip_id"] for item in items[:10]}) > 1
        assert torch.equal(items[20]["image"], frames[items[20]["frame"]]["image"])
