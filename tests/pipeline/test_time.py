"""Poses at the ticks, and telling a video that plays too slowly or too fast."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from footfall.pipeline.gates.thresholds import Gates
from footfall.pipeline.steps.ground.ticks import poses_at
from footfall.pipeline.steps.people.pace import playback_speed


@pytest.mark.parametrize("fps", [6, 14, 23.976, 25, 30])
def test_a_steady_walk_is_steady_at_the_ticks_whatever_the_frame_rate(fps):
    def poses(time_s):
        return Rotation.from_euler("z", 2 * time_s[:, None]).as_matrix(), np.outer(time_s, [1.3, 0.2, 0])

    tick_s = 7.3 + np.arange(50) / 10
    time_s = np.round(tick_s * fps) / fps

    for found, true in zip(poses_at(tick_s, time_s, *poses(time_s)), poses(tick_s), strict=True):
        assert found == pytest.approx(true)


@pytest.mark.parametrize(
    ("pace_m_s", "cadence_hz", "verdict"),
    [
        pytest.param(1.2, 0.8, "kept", id="a frail walker among ordinary people"),
        pytest.param(0.6, 1.4, "kept", id="a crowd that strolls"),
        pytest.param(1.55, 2.0, "kept", id="commuters"),
        pytest.param(None, None, "kept", id="a robot among people who stand"),
        (0.6, 0.9, "slow"),
        (0.3, None, "slow"),
        (1.6, 2.4, "fast"),
        (1.7, None, "fast"),
        (None, 2.6, "fast"),
    ],
)
def test_pace_and_cadence_tell_the_speed_of_a_video(pace_m_s, cadence_hz, verdict):
    limits = Gates().min_playback_speed, Gates().max_playback_speed

    assert ["slow", "kept", "fast"][np.digitize(playback_speed(pace_m_s, cadence_hz), limits)] == verdict


def test_a_strolling_crowd_that_is_sped_up_shows_in_its_cadence():
    assert playback_speed(1.25, 2.3, steppers=1) < Gates().max_playback_speed < playback_speed(1.25, 2.3, steppers=3)
