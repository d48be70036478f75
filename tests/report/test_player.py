"""The player, in Chromium. What it shows is read from the pixels of its panes."""

import colorsys
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

import footfall
from footfall.schemas import Clip, DatasetWriter, Episode, People, Walker

from ..pipeline.films import H264
from ..sim.made_up import episode, tracks, write
from .samples import LEVELS_A_FRAME, view, write_filmed, write_video

WALKABLE, BLOCKED, FIRST_TRACK, WALKER = (26, 104, 92), (232, 238, 244), (108, 182, 255), (255, 138, 61)


def open_clip(visit, site, clip_id):
    return visit(site, "#clip?" + urlencode({"id": clip_id}))


def picture(page, selector):
    page.wait_for_function("() => [...document.querySelectorAll('video')].every((v) => v.readyState > 1 && !v.seeking)")
    return cv2.imdecode(np.frombuffer(page.locator(selector).screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB).astype(int)


def shows(image, xy, colour, pixels_per_m, centre):
    column, row = np.array(image.shape[1::-1]) / 2 + (np.array(xy) - centre) * [pixels_per_m, -pixels_per_m]
    return np.abs(image[round(row), round(column)] - colour).max() < 25


def test_the_map_grows_and_people_move_with_the_keys(visit, tmp_path):
    boxes = [(0, 0, 30, 10, 30, 255), (20, 40, 60, -30, -10, 25), (25, 0, 30, 10, 30, 0)]
    dataset = write(tmp_path / "data", [episode("walk", [(9, 3, -1, 0)], boxes, speed=1.0, frames=41)])
    page = open_clip(visit, view(dataset, tmp_path / "site"), "walk")
    page.keyboard.press("f")

    def seen(frame, *points):
        expect(page.get_by_label("Frame")).to_have_value(str(frame))
        image = picture(page, ".map canvas")
        return [shows(image, *point, len(image) / 14, (frame / 10, 0)) for point in points]

    patches = ((1.5, 1.5), WALKABLE), ((5.1, -1.5), BLOCKED), ((1.5, 1.5), BLOCKED)
    for key in ("Shift+ArrowRight", "Shift+ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert seen(19, *patches, ((7.1, 3), FIRST_TRACK), ((1.9, 0), WALKER)) == [True, False, False, True, True]
    page.keyboard.press("End")
    assert seen(40, *patches, ((5, 3), FIRST_TRACK)) == [False, True, True, True]
    page.get_by_label("Frame").fill("20")
    assert seen(20, *patches) == [True, True, False]
    page.keyboard.press("Space")
    expect(page.get_by_label("Frame")).to_have_value("40")
    expect(page.locator(".play")).to_have_text("Play")


def test_a_rejected_clip_plays_whatever_it_has(visit, tmp_path):
    lost = People([0], [-3], [[np.nan, np.nan]], [[np.nan, np.nan]], box=[[0, 0, 5, 5]])
    with DatasetWriter(tmp_path / "data") as writer:
        for name, walker in (("still", episode(frames=1).walker), ("no walker", Walker.empty())):
            writer.add(Clip(name, accepted=False, reasons=("bad",)), Episode(name, walker, lost))
    site = view(tmp_path / "data", tmp_path / "site")

    image = picture(open_clip(visit, site, "still"), ".map canvas")
    assert shows(image, (0, 0), WALKER, 1, (0, 0))
    expect(open_clip(visit, site, "no walker").locator("main")).to_contain_text("No episode")


@pytest.mark.parametrize(("copies", "by_server"), [(2, False), (2, True), (0, False)])
def test_the_video_shows_the_frame_of_the_slider_under_its_box_and_mask(visit, served, tmp_path, copies, by_server):
    path = write_video(tmp_path / "a #walk? 100%.mp4", f"{H264} -output_ts_offset 5")
    _, second = write_filmed(tmp_path / "data", path)
    site = view(tmp_path / "data", tmp_path / "site", "--videos", copies)
    if copies:
        path.unlink()
        site = shutil.move(site, tmp_path / "moved")
    page = open_clip(visit, f"{served}/moved/" if by_server else site, second)

    page.get_by_label("Frame").fill("10")
    page = visit(page.url)  # as one who is sent the link
    image = picture(page, ".camera canvas")

    height, width, _ = image.shape
    grey, masked = image[height // 4, 3 * width // 4], image[3 * height // 4, 3 * width // 4]
    assert grey == pytest.approx(30 + 40 * LEVELS_A_FRAME, abs=LEVELS_A_FRAME - 1)
    assert (masked[1] - masked[0] > 40) == bool(copies)
    assert image[height // 4, round(32 / 256 * width)] == pytest.approx(FIRST_TRACK, abs=30)
    page.keyboard.press("Space")
    expect(page.get_by_label("Frame")).to_have_value("29")


def test_everybody_in_the_picture_has_their_own_tag_on_the_map_to_the_last_frame(visit, tmp_path):
    first, _ = write_filmed(dataset := tmp_path / "data", write_video(tmp_path / "walk.mp4"))
    people = tracks(*[(away_m, side, 0, 0) for away_m in (3, 9, 15, 25, 90) for side in (-2, 2)], frames=30)
    boxes = np.c_[25 * people.track_id, 0 * people.frame, 25 * people.track_id, 0 * people.frame] + [3.0, 60, 20, 120]
    boxes[people.frame % 2 == 1] = np.nan  # the detector did not see the last frame
    with DatasetWriter(dataset) as writer:
        seen = People(people.frame, people.track_id, people.xy, people.velocity, box=boxes)
        writer.add(writer.clips[first], replace(episode(first, frames=30), people=seen))
    page = open_clip(visit, view(dataset, tmp_path / "site", "--videos", 0), first)
    colours = 255 * np.array([colorsys.hls_to_rgb((210 + 137.508 * track) / 360 % 1, 0.71, 1) for track in range(10)])

    for key in ("End", "f"):
        page.keyboard.press(key)
        for pane in (".camera canvas", ".map canvas"):
            image = picture(page, pane).reshape(-1, 3)
            pixels = [(np.abs(image - colour) < 2).all(1).sum() for colour in colours]
            assert min(pixels) > 80, (key, pane, pixels)  # more than a dot on the map has


def test_a_missing_video_costs_only_the_picture(visit, served, tmp_path, capsys):
    path = write_video(tmp_path / "walk.mp4")
    first, _ = write_filmed(tmp_path / "data", path)
    linked = view(tmp_path / "data", tmp_path / "linked", "--videos", 0)
    path.unlink()

    page = open_clip(visit, view(tmp_path / "data", tmp_path / "site"), first)

    assert "walk.mp4: there is no such file" in capsys.readouterr().err
    expect(page.locator("main")).to_contain_text("The source video is missing")
    expect(page.locator(".map")).to_be_visible()
    expect(open_clip(visit, f"{served}/linked/", first).locator("main")).to_contain_text("no copy of the video")
    expect(open_clip(visit, linked, first).locator(".notice")).to_be_visible()
    page.keyboard.press("Space")
    expect(page.get_by_label("Frame")).not_to_have_value("0")


def test_two_policies_are_filtered_by_outcome_and_end_where_they_did(visit, tmp_path, monkeypatch):
    (tmp_path / "idle.py").write_text("def act(seen):\n    return 0 * seen['last_action']\n")
    monkeypatch.chdir(tmp_path)
    episodes = [episode("clear"), episode("met", [(10, 0, 0, 0)]), episode("short", speed=0.1)]
    site = view(write(tmp_path / "data", episodes), tmp_path / "site", "--policies", "straight", "idle:act")
    page = visit(site)

    expect(page.locator(".total")).to_have_text("1 of 2")
    expect(page.locator("main")).to_contain_text("1 had no valid start or goal")
    expect(page.locator("main")).to_contain_text("The robot is 0.7 x 0.5 m, up to 1.3 m/s")
    page.get_by_label("Outcome a").select_option("person_collision")
    expect(page.locator(".caption .chip")).to_have_text(["person collision", "timeout"])
    for key in ("End", "f"):
        page.keyboard.press(key)
    collided, waited = (picture(page, f".map:nth-child({side}) canvas") for side in (1, 2))

    # The robot stops within a step of where its nose touches the person, and the other never leaves x = 2.4.
    assert shows(collided, (10.1, 0.05), FIRST_TRACK, collided.shape[1] / 22.4, (9.45, 0))
    assert shows(waited, (10, 0), FIRST_TRACK, waited.shape[1] / 22.4, (2.4, 0))
    page.get_by_label("Outcome b").select_option("success")
    expect(page.locator("main")).to_contain_text("No episode ended like that")


def test_policies_and_clips_have_names_that_tell_them_apart_and_that_eval_takes(visit, tmp_path):
    with DatasetWriter(dataset := tmp_path / "data") as writer:
        for clip_id, source, start_s in (("a", "x/tour.mp4", 0), ("b", "x/tour.mp4", 20), ("c", "y/tour.mp4", 0)):
            writer.add(Clip(clip_id, source, "", start_s, start_s + 20, split="test"), episode(clip_id))
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
        shutil.copy(Path(__file__).parents[1] / "released/policy.onnx", tmp_path / name)
    policies = [tmp_path / name / "policy.onnx" for name in ("old", "new")]
    page = visit(view(dataset, tmp_path / "site", "--policies", *policies, "--max-steps", 5))

    expect(page.locator(".caption strong")).to_have_text(["old/policy.onnx", "new/policy.onnx"])
    for clip_id, name in zip("abc", ("a", "tour.mp4@20", "c"), strict=True):
        expect(page.locator("a.name")).to_have_text(name)
        assert list(footfall.evaluate("straight", dataset, clip=name).to_pandas().clip_id) == [clip_id]
        page.keyboard.press("n")
    with pytest.raises(footfall.SetupError, match="gave 3 episodes"):
        footfall.evaluate("straight", dataset, clip="tour.mp4")
