"""Zooms and stretched pictures, in made-up corners."""

from dataclasses import replace

import numpy as np
import pytest

from footfall.pipeline.gates.thresholds import Gates
from footfall.pipeline.steps.camera.optics import find_stretch, measure_optics
from footfall.pipeline.steps.camera.solve import solve_bundle, usual_lens
from footfall.pipeline.video.frames import Decoded, Window
from footfall.pipeline.video.stretch import restretch
from footfall.state.lens import Lens

from .test_bundle import TIME_S, walk

LENS = Lens(640, 360, 450)


def solved(move, lens=LENS, **walking):
    features = walk(0, lens, moving_share=0.1, **walking)[2]
    offset = move(features.pixel - lens.centre, TIME_S[features.frame, None])
    features = replace(features, pixel=np.float32(LENS.centre + offset))
    features = features[LENS.shows(features.pixel)]
    return solve_bundle(features, TIME_S, usual_lens(LENS.size))[0], features, TIME_S


def test_speeding_up_is_no_zoom_and_a_fisheye_is_no_stretch():
    found = solved(lambda offset, _: offset, Lens(640, 360, 300, -0.3), speed=np.interp(TIME_S, [3, 5], [0.7, 1.6]))

    assert measure_optics(*found)[0] == pytest.approx({"zoom": 1, "lens_mismatch": 0}, abs=0.03)
    assert find_stretch(*found) == 0


@pytest.mark.parametrize("ends", [(1, 1.25), (1.25, 1)], ids=["in", "out"])
def test_a_zoom_is_past_the_gate(ends):
    found = solved(lambda offset, time_s: offset * np.interp(time_s, [3, 5], ends))

    measured, span_s = measure_optics(*found)
    assert measured["zoom"] > Gates().max_zoom
    assert span_s[0] < 3.5 and span_s[1] > 4.5, "a clip is split round it"


def test_a_picture_that_is_evenly_too_wide_fits_no_lens():
    found = solved(lambda offset, _: offset * [4 / 3, 1])

    assert measure_optics(*found)[0]["lens_mismatch"] == pytest.approx(np.log(4 / 3), abs=0.04)


def test_the_stretch_of_an_action_camera_is_found():
    across = np.linspace(-320, 320, 641)

    def pull(offset, _):
        return np.column_stack([np.interp(offset[:, 0], across * (1 - abs(across) / 1280), across), offset[:, 1]])

    assert find_stretch(*solved(pull, Lens(480, 360, 400))) == pytest.approx(0.25, abs=0.02)


def test_a_box_in_a_straightened_frame_leads_back_to_the_source():
    picture = np.zeros((90, 160, 3), np.uint8)
    picture[20:50, 10:40] = 255
    frames = Decoded(picture[None], np.zeros(1), Window(5, 0, 2, 2)).straightened(0.25)
    y, x = np.nonzero(frames.grey[0] > 127)
    box = np.array([x.min(), y.min(), x.max() + 1, y.max() + 1])

    assert frames.size == (120, 90)
    assert frames.window.source_boxes(box) == pytest.approx([25, 40, 85, 100], abs=2)
    assert np.abs(restretch(frames.rgb[0], 0.25, 160) - picture.astype(int)).mean() < 1.5
