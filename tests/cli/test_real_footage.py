"""Default settings on public footage. The bounds leave room for processors that round differently."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from footfall.bench.ingest.labelled import score_sunnyday
from footfall.pipeline.rendered.scoring import score_consistency
from footfall.schemas import open_dataset


@pytest.fixture(scope="module")
def dataset(footfall, test_data, tmp_path_factory):
    path = tmp_path_factory.mktemp("real")
    footfall("ingest", test_data / "walks/sunny_street.mp4", "--out", path)
    return open_dataset(path)


@pytest.mark.slow
def test_each_rejection_gives_its_true_reason(footfall, test_data, tmp_path):
    footfall("ingest", test_data / "rejects", "--out", tmp_path)
    reasons = {}
    for clip in open_dataset(tmp_path).clips.values():
        reasons.setdefault(Path(clip.source).stem, set()).update(clip.reasons or ["kept"])

    assert reasons.pop("drone_lake") <= {"aerial_or_distant", "no_people"}
    assert reasons == {
        "crowded_pan": {"camera_does_not_travel"},
        "slow_car": {"too_fast"},
        "nobody_around": {"no_people"},
        "pan_only": {"camera_does_not_travel"},
        "tripod": {"camera_fixed"},
    }


def test_people_stand_where_the_labels_put_them(dataset, test_data):
    [episode] = dataset.values()

    scores = score_sunnyday(episode, test_data / "truth/sunny_street.txt") | score_consistency(episode)

    assert scores["median_error_m"] < 0.32
    assert abs(scores["scale_error"]) < 0.05
    assert scores["coverage"] > 0.9
    assert scores["on_blocked"] < 0.02
    assert scores["walker_collisions"] == 0


@pytest.mark.slow
def test_a_wall_of_people_gives_an_episode_on_seen_ground(footfall, test_data, tmp_path):
    footfall("ingest", test_data / "walks/crowded_sidewalk.mp4", "--out", tmp_path)
    episodes = list(open_dataset(tmp_path).values())

    assert sum(episode.frames for episode in episodes) > 200
    assert all(score_consistency(episode)["walker_on_free"] > 0.8 for episode in episodes)


@pytest.mark.slow
def test_ordinary_copies_of_a_walk_give_its_result_or_their_true_reason(footfall, test_data, tmp_path):
    subprocess.run(["bash", test_data / "make-ordinary.sh", tmp_path / "videos"], check=True)
    footfall("ingest", tmp_path / "videos", "--out", tmp_path / "dataset")
    dataset = open_dataset(tmp_path / "dataset")
    clips = {Path(clip.source).stem: clip for clip in dataset.clips.values() if clip.end_s > 10}

    assert clips.pop("slow_motion").reasons == ("slow_motion",)
    assert clips.keys() == {"clean", "reordered", "turned", "stretched"}
    for clip in clips.values():
        speeds = 10 * np.linalg.norm(np.diff(dataset[clip.clip_id].walker.xy, axis=0), axis=1)
        assert clip.measurements["path_m"] == pytest.approx(26.1, rel=0.05)
        assert clip.measurements["focal_px"] == pytest.approx(505, rel=0.03)
        assert np.abs(np.diff(speeds)).mean() < 0.05
