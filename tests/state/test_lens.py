import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.state.lens import Lens


@settings(derandomize=True, deadline=None)
@given(st.floats(200, 1500), st.floats(-0.5, 0.3), st.floats(0, 639), st.floats(0, 359), st.floats(0.1, 100))
def test_a_pixel_comes_back_from_its_ray(focal_px, distortion, x, y, depth):
    lens = Lens(640, 360, focal_px, distortion)

    assert np.allclose(lens.pixels(depth * lens.rays(np.array([x, y]))), [x, y], atol=1e-6)


def test_a_pinhole_agrees_with_opencv():
    points = np.random.default_rng(0).uniform([-3, -2, 1], [3, 2, 9], (50, 3))
    matrix = np.array([[500, 0, 319.5], [0, 500, 179.5], [0, 0, 1]])

    expected = cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, None)[0][:, 0]

    assert np.allclose(Lens(640, 360, 500).pixels(points), expected)


def test_what_is_behind_the_camera_does_not_show():
    lens = Lens(640, 360, 500)

    assert not lens.shows(lens.pixels(np.array([0.1, 0.1, -5.0])))
