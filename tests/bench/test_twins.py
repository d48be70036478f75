import av
import numpy as np
import pytest

from footfall.bench.ingest.twins import compare, write_twin
from footfall.schemas import Episode, Walker
from footfall.storage.films import filming


def walk(start_s, end_s, speed_m_s):
    time_s = np.arange(10 * start_s, 10 * end_s + 1) / 10
    return Episode("walk", Walker(time_s, np.outer(time_s - start_s, [speed_m_s, 0]), 0 * time_s))


def test_twins_are_compared_over_the_time_that_they_share():
    whole = walk(0, 22, 1.0)

    assert compare(whole, [walk(0, 10, 1.1), walk(15, 40, 1.1)], late_s=2) == pytest.approx((0.1, 0.75))
    assert compare(whole, [], late_s=2) == pytest.approx((np.nan, 0), nan_ok=True)


def test_a_twin_is_mirrored_and_starts_later(tmp_path):
    with filming(tmp_path / "a.mp4", 10, (64, 32)) as add:
        for frame in range(30):
            add(np.full((32, 64, 3), 8 * frame, np.uint8) * (np.arange(64) < 32)[:, None].astype(np.uint8))

    write_twin(tmp_path / "a.mp4", tmp_path / "b.mp4", late_s=2, mirrored=True)

    with av.open(tmp_path / "b.mp4") as twin:
        pictures = [frame.to_ndarray(format="rgb24") for frame in twin.decode(video=0)]
    assert len(pictures) == 10
    assert pictures[0][16, [8, 56], 0] == pytest.approx([0, 160], abs=6)
