"""The kinds of video that change pixels, each against the rendered street's true path and its clean twin's."""

import cv2
import numpy as np
import pytest

from footfall.pipeline.rendered.measures import align
from footfall.pipeline.rendered.street import Street
from footfall.pipeline.settings import Optics
from footfall.pipeline.steps.camera.stages import solve_camera
from footfall.pipeline.steps.detection import Detections

from .films import AV1, H264, HLG, PQ, VP9, X265, ffmpeg, sampler_of, write

TICKS, SIZE = range(50), (640, 360)
PATH_M, FOCAL = 0.015, 0.02  # the noise allowed: a four-hundredth of the walk, and a share of the focal length
LOGO = "drawbox=24:20:150:50:white:fill," + ",".join(
    f"drawbox={30 + 18 * n}:{26 + n % 3 * 12}:10:12:black:fill" for n in range(8)
)

KINDS = {
    "hlg.mov": f"{X265} -vf {HLG}",
    "pq.webm": f"{VP9} -vf {PQ}",
    "av1_odd.mkv": f"{AV1} -vf scale=853:479,setsar=1",
    "wide_pixels.ts": f"{H264} -vf scale=480:360,setsar=4/3",
    "bars.mp4": f"{H264} -vf pad=720:480:40:60",
    "logo.mp4": f"{H264} -vf {LOGO}",
}


class Walk:
    def __init__(self, folder, size=SIZE, focal_px=None, lens=lambda picture, *_: picture):
        self.street = Street(0, size)
        self.street.focal_px = focal_px or self.street.focal_px
        views = [self.street.view(tick / 10) for tick in TICKS]
        self.video = write(np.array([lens(view.rgb) for view in views]), folder / "clean.mp4", 10)
        self.people = [lens((view.person + 1).astype(np.uint8), cv2.INTER_NEAREST) for view in views]

    def solve(self, video):
        """The path, laid on the true one, and its error; and the focal length in frame widths."""
        frames = sampler_of(video).frames(TICKS, SIZE[0] * SIZE[1])
        geometry = solve_camera(frames, self._detections(frames), Optics())
        truth = np.array([self.street.world_from_camera(time_s)[:3, 3] for time_s in frames.time_s])
        path = align(geometry.centre, truth, scaling=True)[0]
        return path, apart_m(path, truth), geometry.lens.focal_px / frames.size[0]

    def _detections(self, frames):
        rows = []
        for tick, people in enumerate(self.people):
            people = cv2.resize(people, frames.size, interpolation=cv2.INTER_NEAREST)
            for person in np.unique(people[people > 0]):
                left, top, width, height = cv2.boundingRect((people == person).astype(np.uint8))
                rows.append((tick, left, top, left + width, top + height))
        frame, box, ones = np.array(rows)[:, 0], np.array(rows, float)[:, 1:], np.ones(len(rows))
        return Detections(np.array(TICKS), frame, box, ones, ones < 0, ones[:, None], frames.window)


def apart_m(path, other):
    return np.sqrt(((path - other) ** 2).sum(1).mean())


def fisheye(picture, interpolation=cv2.INTER_LINEAR):
    """A pinhole's 960 x 540 at 250 px as an equidistant lens of 350 px shows it: 105 degrees from side to side."""
    offset = np.dstack(np.indices(SIZE[::-1])[::-1]) - (np.array(SIZE) - 1) / 2
    radius = np.linalg.norm(offset, axis=2, keepdims=True)
    source = offset / radius * 250 * np.tan(radius / 350) + (479.5, 269.5)
    return cv2.remap(picture, source.astype(np.float32), None, interpolation)


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return Walk(tmp_path_factory.mktemp("walk"))


@pytest.fixture(scope="module")
def clean(walk):
    return walk.solve(walk.video)


@pytest.mark.parametrize("name", KINDS)
def test_a_kind_of_video_gives_the_path_and_lens_of_its_clean_twin(walk, clean, tmp_path, name):
    path, error_m, focal = walk.solve(ffmpeg(walk.video, KINDS[name], tmp_path / name))
    assert error_m < PATH_M
    assert apart_m(path, clean[0]) < PATH_M
    assert focal == pytest.approx(clean[2], rel=FOCAL)


@pytest.mark.slow
def test_an_action_cameras_bent_lines_do_not_bend_the_path(tmp_path):
    walk = Walk(tmp_path, (960, 540), 250, fisheye)
    _, error_m, focal = walk.solve(walk.video)
    assert error_m < PATH_M
    assert focal == pytest.approx(350 / 640, rel=2 * FOCAL)


@pytest.mark.slow
def test_a_phone_held_upright_gives_the_true_path(tmp_path):
    walk = Walk(tmp_path, SIZE[::-1], 480)
    lying = ffmpeg(walk.video, f"{H264} -vf transpose=2", tmp_path / "lying.mp4")
    _, error_m, focal = walk.solve(ffmpeg(lying, "-c copy -metadata:s:v rotate=270", tmp_path / "phone.mov"))
    assert error_m < PATH_M
    assert focal == pytest.approx(480 / 360, rel=2 * FOCAL)
