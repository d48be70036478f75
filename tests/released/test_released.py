"""Files that version 0.1 wrote, from generated scenes alone. Every later version reads the same values from them.

scenes            `generate --episodes 6 --seed 3`
release           those scenes, published
run, policy.onnx  a few updates on them, and the run's export
results.parquet   `eval run scenes --split all`
"""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import safetensors.numpy

import footfall
from footfall.sim.scenes.suites import fingerprint

HERE = Path(__file__).parent
# A release of real walks may not be shipped, and so lies beside the public data if it is anywhere.
OF_VIDEO = Path(os.environ.get("FOOTFALL_TEST_DATA", HERE / "none")).parent.glob("released/release")


@pytest.mark.parametrize("path", [HERE / "scenes", HERE / "release", *OF_VIDEO], ids=lambda path: str(path)[-16:])
def test_a_dataset_opens_whole(path):
    dataset = footfall.open_dataset(path)

    assert footfall.verify(path) == [], "which compares each episode with the digest that was stored for it"
    assert len(dataset) == 6
    pd.testing.assert_frame_equal(dataset.to_pandas(), pd.read_parquet(path / "clips.parquet"))
    [stored] = (pd.read_parquet(each).groupby("clip_id") for each in path.glob("shards/*/people.parquet"))
    for clip_id, rows in stored:
        np.testing.assert_array_equal(dataset[clip_id].people.xy, rows[["x", "y"]])


def test_scenes_are_added_to_and_published_as_the_next_release(tmp_path):
    scenes, release = (shutil.copytree(HERE / name, tmp_path / name) for name in ("scenes", "release"))

    assert str(footfall.generate(episodes=7, seed=3, out=scenes)) == "1 episodes generated, 6 already there"
    assert "release@2: 7 episodes" in str(footfall.publish_release(scenes, release))

    anew = footfall.generate(episodes=6, seed=3, out=tmp_path / "anew")
    assert fingerprint(footfall.open_dataset(f"{release}@1").values()) == fingerprint(anew.values())


@pytest.mark.parametrize("policy", ["run", "policy.onnx"])
def test_a_policy_drives_as_it_did(policy):
    report = footfall.evaluate(HERE / policy, HERE / "scenes", split="all", against=HERE / "results.parquet")

    stored = pd.read_parquet(HERE / "results.parquet")
    pd.testing.assert_frame_equal(report.to_pandas()[stored.columns], stored, atol=1e-3)
    assert report.against["episodes"] == 6


def test_results_in_which_a_slow_robot_ran_out_of_time_are_not_compared(tmp_path):
    results = pq.read_table(HERE / "results.parquet")
    run = json.loads(results.schema.metadata[b"footfall"])
    run["settings"]["max_speed_mps"] = 0.5
    pq.write_table(results.replace_schema_metadata({"footfall": json.dumps(run)}), slow := tmp_path / "slow.parquet")

    with pytest.raises(footfall.SetupError, match="gave a slow robot no more time"):
        footfall.evaluate("straight", HERE / "scenes", split="all", max_speed_mps=0.5, against=slow)


def test_a_run_resumes_with_its_weights_and_its_optimiser(tmp_path):
    run, before = shutil.copytree(HERE / "run", tmp_path / "run"), json.loads((HERE / "run/run.json").read_text())
    steps = before["progress"]["steps"]

    resumed = footfall.train(
        HERE / "scenes", out=run, envs=64, validation_episodes=4, steps=steps + 1, without_ray=True
    )

    assert resumed.progress.steps > steps and resumed.progress.rounds == before["progress"]["rounds"] + 1
    old, new = (safetensors.numpy.load_file(each / "checkpoint.safetensors") for each in (HERE / "run", run))
    assert new.keys() == old.keys()
    for name in old:
        if name.startswith("network/"):
            np.testing.assert_allclose(new[name], old[name], atol=0.01)
        elif name.endswith("/step"):
            assert new[name] == old[name] + 1
