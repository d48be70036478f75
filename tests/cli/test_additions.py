"""Users' own code, as docs/extending.md shows it. The gate is in test_ingest.py, which has a dataset for it."""

import json
import os
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import footfall
from footfall.config.extensions import Extension
from footfall.pipeline.processor import Processor
from footfall.pipeline.recipe import recipe_of
from footfall.pipeline.settings import Settings
from footfall.pipeline.steps.detection import Glimpse
from footfall.pipeline.video.probing import probe
from footfall.schemas import Clip

from ..sim.made_up import episode
from .examples import save_example


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    forget()


def forget():
    for name in [name for name in sys.modules if name.startswith("my_")]:
        del sys.modules[name]


def test_a_detector_is_found_by_name_and_a_change_to_it_changes_the_recipe(test_data, here):
    save_example(here, "my_detector.py")
    settings, video = (
        Settings.of(people_model="my_detector:Hub"),
        probe(str(test_data / "walks/sunny_street.mp4"), "id"),
    )

    found = Processor(str(here), settings).open(video, Clip("clip", start_s=0, end_s=1)).result(Glimpse)

    left, top, right, bottom = found.box[found.score.argmax()]
    rows = [line.split(",") for line in (test_data / "truth/sunny_street.txt").read_text().splitlines()]
    labelled = [[float(value) * 554 / 640 for value in row[2:6]] for row in rows if row[0] == "1"]  # in 554 x 416
    assert any(left < x + width / 2 < right and top < y + height / 2 < bottom for x, y, width, height in labelled)
    assert recipe_of(Settings().changed(**settings.record())) == recipe_of(settings)
    forget()
    save_example(here, "my_detector.py", ('"person"', '"dog"'))  # in a function that the class calls
    assert recipe_of(Settings.of(people_model="my_detector:Hub")) != recipe_of(settings)


def test_a_reward_is_paid_by_its_weight_and_only_when_asked_for(here):
    save_example(here, "my_rewards.py")
    steps = []
    for rewards in ((), ["my_rewards:haste=0.1"]):
        env = gymnasium.make(
            "footfall.sim:Footfall/Replay-v0",
            dataset=episode(people=[(2.5, 1.5, 0, 0)]),
            starts="evaluation",
            rewards=rewards,
        )
        env.reset(seed=0)
        steps.append(env.step(np.array([0.5, 0.0], np.float32)))

    (_, plain, *_, without), (_, paid, *_, info) = steps
    assert "reward_haste" not in without and info["reward_haste"] == pytest.approx(-0.05) == paid - plain
    assert info["nearest_person_m"] == pytest.approx(np.hypot(2.5 - info["pose"][0], 1.5 - info["pose"][1]), abs=1e-5)


def test_a_reward_that_cannot_be_compiled_is_refused_by_name():
    with pytest.raises(footfall.SetupError, match=r"cannot compile the reward .*lambda"):
        footfall.evaluate(
            "straight", episode(), split="all", rewards={lambda settings, robot, contact: robot.nothing: 1}
        )


def test_code_travels_with_the_helpers_that_are_not_installed(here, tmp_path_factory):
    (here / "my_helper.py").write_text("SCALE = 7\ndef scaled(x):\n    return SCALE * x\n")
    (here / "my_code.py").write_text("import my_helper\ndef answer():\n    return my_helper.scaled(6)\n")
    code, script = (
        Extension.of("gates", "my_code:answer"),
        "import pickle, sys; print(pickle.load(sys.stdin.buffer).load()())",
    )

    elsewhere = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(code), cwd=tmp_path_factory.mktemp("node")
    )

    assert elsewhere.strip() == b"42"
    forget()
    (here / "my_helper.py").write_text("SCALE = 80\ndef scaled(x):\n    return SCALE * x\n")
    assert Extension.of("gates", "my_code:answer") != code


def test_a_policy_is_found_by_entry_point(footfall, here):
    (here / "site/mine-1.dist-info").mkdir(parents=True)
    (here / "site/mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (here / "site/mine-1.dist-info/entry_points.txt").write_text("[footfall.policies]\nahead = my_policy:act\n")
    (here / "site/my_policy.py").write_text("def act(seen):\n    return [[1.3, 0]] * len(seen['goal'])\n")
    from footfall import DatasetWriter

    with DatasetWriter("open") as writer:
        writer.add(Clip("a"), episode("a"))

    done = footfall("eval", "ahead", "open", "--json", env=os.environ | {"PYTHONPATH": str(here / "site")})

    assert json.loads(done.stdout)["success"] == 1


def test_a_dataset_cannot_make_footfall_import_what_it_names(here):
    (here / "my_trap.py").write_text("open('sprung', 'w')\ndef gate(): ...\n")
    with footfall.DatasetWriter("theirs") as writer:
        writer.describe(settings={"added_gates": [["dark", "min_light", 1, "", "my_trap:gate"]]})

    with pytest.raises(footfall.DatasetError, match="not a record"):
        footfall.judge("theirs")

    assert not (here / "sprung").exists()
