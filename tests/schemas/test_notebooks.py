"""What somebody does first with a dataset in a notebook."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import footfall

from ..sim.made_up import episode


@pytest.fixture
def walks(tmp_path):
    with footfall.DatasetWriter(tmp_path) as writer:
        for clip_id, source in (("bend", "rome.mp4"), ("first", "oslo.mp4"), ("second", "oslo.mp4")):
            made = episode(clip_id, [(8, 1, -1, 0)], [(0, 20, 30, 10, 15, 0)], frames=30, turn=0.2)
            writer.add(footfall.Clip(clip_id, f"/videos/{source}"), made)
    return footfall.open_dataset(tmp_path)


def test_an_episode_is_found_by_its_sources_name_if_that_is_enough(walks):
    assert walks["rome.mp4"].clip_id == walks["/videos/rome.mp4"].clip_id == "bend"
    with pytest.raises(KeyError, match=r"oslo\.mp4 gave 2 episodes"):
        walks["oslo.mp4"]
    assert walks.clip_ids("oslo.mp4") == ["first", "second"] and walks.get("paris.mp4") is None


def test_frames_of_data_are_those_that_pandas_reads_from_the_files(walks, tmp_path):
    pd.testing.assert_frame_equal(walks.to_pandas(), pd.read_parquet(tmp_path / "clips.parquet"))
    for part in ("walker", "people"):
        ours = (
            getattr(walks["bend"], part)
            .to_pandas()
            .reset_index(drop=part == "people")
            .drop(columns="box", errors="ignore")
        )
        stored = pd.read_parquet(next(tmp_path.glob(f"shards/*/{part}.parquet"))).query("clip_id == 'bend'")
        pd.testing.assert_frame_equal(ours, stored[ours.columns].reset_index(drop=True), check_dtype=False)


def test_an_episode_plots_its_map_and_everybodys_way_in_metres(walks):
    axes = walks["bend"].plot(frame=10)
    plt.close(axes.figure)

    track, way, _ = (line.get_xydata() for line in axes.lines)
    np.testing.assert_array_equal(way, walks["bend"].walker.xy)
    np.testing.assert_allclose([track[0], *axes.collections[0].get_offsets()], [[8, 1], [7, 1]])
    assert axes.images[0].get_extent() == pytest.approx([2, 3, 1, 1.5])
