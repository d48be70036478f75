"""Windows, the plane and the rule for tracks, each by itself."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from footfall.perception import Views
from footfall.pipeline.settings import Tracking
from footfall.pipeline.steps.dense.lives import paper_lives
from footfall.pipeline.steps.dense.plane import fit_plane
from footfall.pipeline.steps.dense.windows import refocus, split_into_windows
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.ground.link import Links
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.fusion import Map
from footfall.pipeline.steps.people.place import Sightings
from footfall.pipeline.steps.people.track import track_people


@given(st.integers(1, 600), st.integers(8, 600))
def test_windows_leave_out_no_frame_and_never_outgrow_the_gpu(frames, longest):
    spans = split_into_windows(frames, longest)
    assert (spans[0].start, spans[-1].stop) == (0, frames) and max(map(len, spans)) <= longest
    assert all(a.start < b.start <= a.stop - 2 for a, b in pairwise(spans))
    assert (len(spans) == 1) == (frames <= longest)


def test_another_lens_still_explains_the_same_pictures():
    def second_pixel(views):
        point = views.depth_m[0, 0, 0].item() * np.array([40 / views.focal_px, -30 / views.focal_px, 1])
        seen = (views.centre[0] + views.rotation[0] @ point - views.centre[1]) @ views.rotation[1]
        return views.focal_px * seen[:2] / seen[2]

    turns = Rotation.from_rotvec([[0.3, 1.0, 0.2]]) * Rotation.from_rotvec([[0, 0, 0], [-0.02, 0.03, 0.01]])
    views = Views(torch.full((2, 1, 1), 3.0), 400.0, turns.as_matrix(), turns[0].apply([[0, 0, 0], [0.1, 0, 0.4]]))
    assert np.linalg.norm(second_pixel(views) - [40, -30]) > 5
    np.testing.assert_allclose(second_pixel(refocus(views, 520.0)), second_pixel(views), atol=0.2)


def test_a_wall_or_a_ceiling_with_more_points_is_not_taken_for_the_ground():
    rng = np.random.default_rng(0)
    spread = rng.uniform(-5, 5, (3, 500, 3))
    ground, wall, ceiling = (
        spread[0, :400] * [1, 1, 0.002],
        spread[1] * [1, 0, 1] + [0, 2, 0],
        spread[2] * [1, 1, 0] + [0, 0, 3],
    )
    plane = fit_plane(np.vstack([ground, wall, ceiling]), np.array([0, 0, 1.4]), np.array([0, 0.28, 0.96]))
    assert plane.height_m(np.array([3, -4, 1.4])) == pytest.approx(1.4, abs=0.01)
    assert fit_plane(wall, np.array([0, 0, 1.4]), np.array([0, 0, 1.0])) is None


@pytest.mark.parametrize(
    ("frames", "lives"),
    [
        ("TTT.TTT", []),
        ("TTbTTbb", []),
        ("bbTT.TTTTb", [[5, 6, 7, 8, 9]]),
        ("TTTT........b", [[0, 1, 2, 3, 12]]),
        ("TTTT.........bTTTT", [[0, 1, 2, 3], [14, 15, 16, 17]]),
    ],
)
def test_tracks_are_born_and_die_by_the_papers_rule(frames, lives):
    """T is a box whose torso shows, b one whose torso does not, and a dot is a miss."""
    marks = np.array(list(frames))
    seen = np.flatnonzero(marks != ".")
    people = SimpleNamespace(frame=seen, looked=np.arange(len(marks)), torso=marks[seen] == "T")
    assert [seen[rows].tolist() for rows in paper_lives(people, np.arange(len(seen)))] == lives


def test_the_papers_tracks_outlive_eight_misses_and_no_more(ingest):
    run = ingest().run
    people, links, sightings, ground, ground_map = map(run.result, (Detections, Links, Sightings, Ground, Map))
    person = np.bincount(links.tracklet[people.torso & (links.tracklet >= 0)]).argmax()

    def lives(missed, rule="paper"):
        shown = (links.tracklet == person) & ((people.frame < 20) | (people.frame >= 20 + missed)) & (people.frame < 50)
        hidden = Sightings(np.where(shown[:, None], sightings.xy, np.nan), sightings.covariance)
        tracks = track_people(people, links, hidden, ground, ground_map, Tracking(track_rule=rule))
        return [tracks.frame[tracks.track == each][-1] for each in np.unique(tracks.track)]

    assert lives(8) == [57]
    assert lives(9) == [27, 57]
    assert len(lives(9, "light")) == 1
