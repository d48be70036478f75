"""Default settings on public footage. The bounds leave room for processors that round differently."""

from pathlib import Path

import pytest

from footfall.bench.ingest.labelled import score_sunnyday
from footfall.pipeline.rendered.scoring import score_consistency
from footfall.schemas import open_dataset


@pytest.fixture(scope="module")
def dataset(footfall, test_data, tmp_path_factory):
    path = tmp_path_factory.mktemp("real")
    walks = [test_data / f"walks/{name}.mp4" for name in ("sunny_street", "crowded_sidewalk")]
    footfall("ingest", *walks, test_data / "rejects", "--out", path)
    return open_dataset(path)


def test_each_rejection_gives_its_true_reason(dataset):
    reasons = {}
    for clip in dataset.clips.values():
        reasons.setdefault(Path(clip.source).stem, set()).update(clip.reasons or ["kept"])

    assert reasons.pop("drone_lake") <= {"aerial_or_distant", "no_people"}
    assert reasons == {
        "sunny_street": {"kept"},
        "crowded_sidewalk": {"unsound_geometry"},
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
