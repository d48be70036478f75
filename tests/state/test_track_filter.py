import numpy as np
import pytest
from filterpy.common import Q_continuous_white_noise
from filterpy.kalman import KalmanFilter

from footfall.state.track_filter import WANDER, TrackFilter, motion, smooth_track

NOISE = 0.3**2 * np.eye(2)


def test_the_process_noise_is_that_of_white_acceleration():
    assert np.allclose(motion(0.3)[1], Q_continuous_white_noise(2, 0.3, WANDER, block_size=2, order_by_dim=False))


@pytest.mark.parametrize("seed", range(5))
def test_smoothing_halves_the_error_and_bridges_gaps_at_uneven_times(seed):
    random = np.random.default_rng(seed)
    time_s = np.cumsum(random.uniform(0.05, 0.25, 60))
    truth = np.outer(time_s, [1.2, -0.5])
    seen = truth + random.normal(0, 0.3, truth.shape)
    seen[25:33] = np.nan

    states, _ = smooth_track(time_s, seen, np.tile(NOISE, (60, 1, 1)))

    assert np.sqrt(((states[:, :2] - truth) ** 2).mean()) < 0.15
    assert np.allclose(np.median(states[:, 2:], axis=0), [1.2, -0.5], atol=0.15)


def test_somebody_else_is_a_surprise():
    track = TrackFilter(np.zeros(2), NOISE)
    track.predict(0.1)

    assert track.surprise(np.array([0.2, 0]), NOISE) < 1 < 4 < track.surprise(np.array([3.0, 0]), NOISE)


def test_the_smoother_is_filterpys():
    random, kalman = np.random.default_rng(0), KalmanFilter(4, 2)
    seen, first = random.normal(size=(9, 2)), TrackFilter(np.zeros(2), NOISE)
    seen[0], (kalman.F, kalman.Q) = 0, motion(0.2)
    kalman.H, kalman.R, kalman.x, kalman.P = np.eye(2, 4), NOISE, first.state, first.covariance
    states, covariances, *_ = kalman.batch_filter(seen[1:])
    expected = kalman.rts_smoother(np.vstack([first.state, states]), np.vstack([[first.covariance], covariances]))

    for ours, theirs in zip(smooth_track(0.2 * np.arange(9), seen, np.tile(NOISE, (9, 1, 1))), expected, strict=False):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)
