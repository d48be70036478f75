import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from footfall.pipeline.rendered.measures import Labels, align, idf1, match
from footfall.schemas import Episode, People, Walker


def test_a_rigid_fit_does_not_hide_a_wrong_scale():
    truth = np.random.default_rng(0).normal(size=(40, 3))
    mine = 1.1 * Rotation.from_rotvec([0.3, 1, -2]).apply(truth) + 5

    assert align(mine, truth, scaling=False)[1] == pytest.approx(1.1)
    assert np.abs(align(mine, truth, scaling=False)[0] - truth).max() > 0.1
    assert np.allclose(align(mine, truth, scaling=True)[0], truth)


def test_a_missed_frame_and_a_switch_both_cost_what_they_should():
    time_s, box = np.arange(10) / 10, np.tile([0.0, 0, 10, 30], (10, 1))
    people = People(np.arange(8), np.repeat([0, 1], [5, 3]), np.zeros((8, 2)), np.zeros((8, 2)), box=box[:8])
    episode = Episode("clip", Walker(time_s, np.zeros((10, 2)), np.zeros(10)), people)
    labels = Labels(time_s, np.zeros(10, int), box)

    matches = match(episode, labels)

    assert (matches.label_row[matches.label_frame >= 0] >= 0).mean() == 0.8
    assert idf1(episode, labels, matches, np.ones(10, bool), np.ones(8, bool)) == pytest.approx(2 * 5 / (10 + 8))
