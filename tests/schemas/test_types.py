from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from footfall.schemas import Clip, Episode, GroundMap, People, Walker, split_of

from .samples import make_episode

XY = np.zeros((2, 2))
WALKER = Walker([0, 0.1], XY, [0, 0])
PEOPLE = People([0, 1], [7, 7], XY, XY)


@pytest.mark.parametrize(
    ("valid", "change", "message"),
    [
        (WALKER, {"xy": np.zeros((2, 3))}, r"Walker.xy must have shape \(2, 2\)"),
        (WALKER, {"yaw": [0, np.nan]}, "Walker.yaw holds NaN"),
        (WALKER, {"yaw": ["0", "1"]}, "must hold numbers"),
        (WALKER, {"xy": XY + 1e9}, "beyond"),
        (WALKER, {"source_time_s": [1, 0]}, "must not decrease"),
        (WALKER, {"world_from_camera": [np.diag([2, 2, 2, 1])] * 2}, "rigid"),
        (WALKER, {"world_from_camera": [np.diag([1, 1, -1, 1])] * 2}, "rigid"),
        (PEOPLE, {"frame": [0, 0]}, "track 7 twice in frame 0"),
        (PEOPLE, {"frame": [0, 0.5]}, "not a valid int32"),
        (PEOPLE, {"frame": [-1, 0]}, "negative"),
        (PEOPLE, {"velocity": XY + np.inf}, "infinite"),
        (PEOPLE, {"observed": [True, False], "box": [[0, 0, 1, 1]] * 2}, "not observed"),
        (PEOPLE, {"box": [[50, 50, 10, 30]] * 2}, "x1 <= x2"),
        (PEOPLE, {"box": [[0, 0, np.nan, 1]] * 2}, "all NaN"),
        (Episode("a", WALKER), {"people": People([2], [0], XY[:1], XY[:1])}, "frame 2 of the people"),
        (Episode("a", WALKER), {"map": GroundMap([2], [[0, 0]], [0])}, "frame 2 of the map"),
        (Clip("a"), {"clip_id": ""}, "clip_id"),
        (Clip("a"), {"start_s": 5}, "start_s"),
        (Clip("a"), {"accepted": False}, "needs reasons"),
        (Clip("a"), {"reasons": ("too_dark",)}, "must have none"),
        (Clip("a"), {"accepted": False, "reasons": "too_dark"}, "tuple of names"),
        (Clip("a"), {"origin": "dream"}, "origin"),
        (Clip("a"), {"source": "caf\udce9.mp4"}, "Unicode"),
        (Clip("a"), {"measurements": {"Split": 1}}, "reserves"),
        (Clip("a"), {"measurements": {"size": [1, 2]}}, "must be a number"),
    ],
)
def test_bad_values_do_not_get_past_construction(valid, change, message):
    with pytest.raises(ValueError, match=message):
        replace(valid, **change)


def test_a_checked_array_cannot_be_changed_afterwards():
    xy = XY.copy()
    walker = Walker([0, 1], xy, [0, 0])
    xy[0] = np.nan
    assert np.isfinite(walker.xy).all()
    with pytest.raises(ValueError, match="read-only"):
        walker.xy[0] = np.nan


def test_people_at_a_frame_keep_their_own_columns():
    people = make_episode("a", tracks=3).people
    rows = [row for row, frame in enumerate(people.frame) if frame == 4]
    for name in ("track_id", "xy", "velocity", "observed", "box", "rider"):
        np.testing.assert_array_equal(getattr(people.at(4), name), getattr(people, name)[rows])


def test_splits_do_not_move_between_releases():
    # `printf KEY | sha256sum`, modulo 10.
    assert [split_of(key) for key in ("a", "tokyo", "london")] == ["test", "val", "train"]


def test_splits_are_not_lopsided():
    counts = Counter(split_of(f"video {number}") for number in range(10_000))
    assert counts == pytest.approx({"train": 8000, "val": 1000, "test": 1000}, abs=130)


def test_one_city_does_not_leak_into_two_splits():
    for number in range(50):
        spellings = (f"Zürich {number}", f"  ZÜRICH {number} ", f"zu\u0308rich {number}")
        assert len({Clip("a", source_id=city + "video", city=city).split for city in spellings}) == 1
