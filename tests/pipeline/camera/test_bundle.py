"""The solver on made-up corners, where the answer is exact."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from footfall.pipeline.rendered.measures import align
from footfall.pipeline.steps.camera.bundle import Adjustment, Bundle
from footfall.pipeline.steps.camera.features import Features
from footfall.pipeline.steps.camera.solve import solve_bundle, usual_lens
from footfall.state.lens import Lens

FRAMES = 80
TIME_S = np.arange(FRAMES) / 10


def walk(seed, lens, speed=None, turn=0.4, moving_share=0.0, logo=0):
    """Cameras in OpenCV's axes, and the sightings of a cloud of points round their path."""
    random = np.random.default_rng(seed)
    heading = turn * np.sin(TIME_S / 3 + seed)
    steps = np.column_stack([np.sin(heading), 0.2 * np.cos(11 * TIME_S), np.cos(heading)]) / 10
    centre = np.cumsum(steps * (np.full(FRAMES, 1.3) if speed is None else speed)[:, None], axis=0)
    shake = 0.02 * np.sin(np.outer(TIME_S, [5, 3, 4]))
    rotation = Rotation.from_rotvec(shake + np.outer(heading, [0, 1, 0])).as_matrix()
    points = random.uniform([-15, -6, 1], [15, 1.5, 35], (500, 3))
    velocity = random.normal(0, 1, points.shape) * [1, 0, 1] * (random.random((500, 1)) < moving_share)
    pixel = lens.pixels(
        np.einsum("tji,ptj->pti", rotation, points[:, None] + velocity[:, None] * TIME_S[:, None] - centre)
    )
    pixel += random.normal(0, 0.2, pixel.shape)
    pixel = np.concatenate([pixel, np.repeat(random.uniform(10, 60, (logo, 1, 2)), FRAMES, axis=1)])
    corner, frame = np.nonzero(lens.shows(pixel))
    return rotation, centre, Features(corner, frame.astype(np.int32), pixel[corner, frame].astype(np.float32))


def path_error(features, centre, lens):
    bundle, _ = solve_bundle(features, TIME_S, usual_lens(lens.size))
    return np.linalg.norm(align(bundle.centre, centre, scaling=True)[0] - centre, axis=1).max(), bundle.lens


@pytest.mark.parametrize(("seed", "focal_px", "distortion"), [(0, 440, 0), (1, 700, 0), (2, 300, -0.3)])
def test_path_and_lens_are_found_with_a_fifth_of_the_corners_on_things_that_move(seed, focal_px, distortion):
    lens = Lens(640, 360, focal_px, distortion)
    _, centre, features = walk(seed, lens, moving_share=0.2)

    error_m, found = path_error(features, centre, lens)

    assert error_m < 0.05
    assert found.focal_px == pytest.approx(focal_px, rel=0.02)
    assert found.distortion == pytest.approx(distortion, abs=0.02)


def test_a_walker_who_stops_is_not_smoothed_into_walking_on():
    lens = Lens(640, 360, 500)
    _, centre, features = walk(3, lens, speed=1.3 * np.clip(np.abs(TIME_S - 4) - 1, 0, 1))

    assert path_error(features, centre, lens)[0] < 0.05


def test_a_logo_does_not_hold_the_camera_still():
    lens = Lens(640, 360, 500)
    _, centre, features = walk(4, lens, turn=0.1, logo=150)

    assert path_error(features, centre, lens)[0] < 0.05


def test_derivatives_agree_with_finite_differences():
    lens = Lens(640, 360, 400, -0.2)
    rotation, centre, features = walk(5, lens)
    adjustment = Adjustment(features.lasting(3), TIME_S, lens)
    bundle = adjustment.fit_depths(Bundle(rotation, centre, np.empty(0), lens))
    error, slope = adjustment.reproject(bundle)
    poses, tiny = np.random.default_rng(0).normal(size=(FRAMES, 6)), 1e-7

    moved = Bundle(
        Rotation.from_rotvec(tiny * poses[:, :3]).as_matrix() @ rotation,
        centre + tiny * poses[:, 3:],
        bundle.inverse_depth + tiny,
        replace(lens, focal_px=400 * np.exp(tiny), distortion=-0.2 + tiny),
    )

    frame = adjustment.features.frame
    direction = np.hstack([poses[frame], poses[frame[adjustment.starts[adjustment.corner]]], np.ones((len(frame), 3))])
    expected = (adjustment.reproject(moved)[0] - error) / tiny
    assert np.allclose(np.einsum("nki,ni->nk", slope, direction), expected, rtol=1e-3, atol=0.05)
