import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from footfall.cli import main
from footfall.policy.recipe import recipe_of
from footfall.policy.training.engine import PlainEngine
from footfall.policy.training.run import RunFolder
from footfall.sim.core.judge import REWARD_TERMS

from ..sim.made_up import episode, random_episode, write

SMALL = ["--mix=as-given", "--envs=32", "--horizon=16", "--minibatch=128", "--round-updates=3", "--steps=4000"]
PLAIN = [*SMALL, "--without-ray"]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("episodes")
    for first, split in enumerate(("train", "val", "test")):
        write(folder, [random_episode(seed) for seed in range(first, 12, 3)], split)
    return str(folder)


@pytest.fixture(scope="module")
def trained(dataset, tmp_path_factory):
    run = tmp_path_factory.mktemp("run")
    assert main(["train", dataset, "--out", str(run), *PLAIN]) == 0
    return run


def state_of(run):
    """The weights and the optimisers."""
    return safetensors.torch.load_file(run / "checkpoint.safetensors")


def progress_of(run):
    return json.loads((run / "run.json").read_text())["progress"]


def curves_of(run):
    events = EventAccumulator(str(run / "tensorboard")).Reload()
    return {tag: [(each.step, each.value) for each in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def test_a_run_records_its_settings_its_curves_and_the_policy_that_validated_best(trained, dataset, capsys):
    record, curves = json.loads((trained / "run.json").read_text()), curves_of(trained)
    assert record["recipe"]["envs"] == 32 and record["recipe"]["max_speed_mps"] == [0.4, 1.3]
    assert {f"reward_per_step/{term}" for term in REWARD_TERMS} <= curves.keys()
    best = max(reversed(curves["validation/custom"]), key=lambda point: point[1])
    assert record["progress"]["best_steps"] == best[0] > 0

    assert main(["eval", str(trained), dataset, "--split", "val", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["success"] == pytest.approx(best[1])


def test_an_interrupted_run_ends_bit_for_bit_as_an_undisturbed_one(trained, dataset, tmp_path, monkeypatch):
    command, update, calls = ["train", dataset, "--out", str(tmp_path), *PLAIN], PlainEngine.update, iter(range(99))

    def interrupted(engine, current):
        if next(calls) == 4:
            raise KeyboardInterrupt
        return update(engine, current)

    monkeypatch.setattr(PlainEngine, "update", interrupted)
    assert main(command) == 130
    assert 0 < progress_of(tmp_path)["steps"] < 4000
    assert main(command) == 0

    torch.testing.assert_close(state_of(tmp_path), state_of(trained), rtol=0, atol=0)
    assert curves_of(tmp_path)["loss/learning_rate"] == curves_of(trained)["loss/learning_rate"]


def test_a_run_begins_with_another_ones_weights_if_they_fit(trained, dataset, tmp_path, capsys):
    command = ["train", dataset, *PLAIN, "--preset=robot", "--steps=1", "--learning-rate=1e-9", "--out"]
    start = ["--from", str(trained / "checkpoint.safetensors")]
    assert main([*command, str(tmp_path / "on"), *start]) == 0
    ours, theirs = state_of(tmp_path / "on"), state_of(trained)
    assert all(torch.allclose(ours[name], theirs[name], atol=1e-6) for name in ours if name.startswith("network/"))
    assert main([*command, str(tmp_path / "on")]) == 2
    assert f"was made with from {start[1]}" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "other"), *start, "--rays=24"]) == 2
    assert "was trained with rays 48" in capsys.readouterr().err


def test_a_finished_run_is_left_alone_and_a_larger_budget_goes_further(trained, dataset, tmp_path):
    run = shutil.copytree(trained, tmp_path / "run")
    assert main(["train", dataset, "--out", str(run), *PLAIN]) == 0
    assert progress_of(run) == progress_of(trained)
    assert main(["train", dataset, "--out", str(run), *PLAIN, "--steps=5000"]) == 0
    assert 5000 <= progress_of(run)["steps"] < 5600


def test_rllib_makes_the_plain_loops_updates_reaches_only_loopback_and_leaves_home_alone(footfall, dataset, tmp_path):
    (tmp_path / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    trace = ("strace", "-f", "--seccomp-bpf", "-e", "trace=connect,bind", "-o", tmp_path / "trace")
    flags = [*SMALL, "--optimiser=adam", "--epochs=2", "--steps=900"]  # Muon's bfloat16 magnifies the last bits
    prefix, home = trace * bool(shutil.which("strace")), {"HOME": str(tmp_path / "home")}
    footfall("train", dataset, "--out", tmp_path / "rllib", *flags, prefix=prefix, env=environment | home)
    assert main(["train", dataset, "--out", str(tmp_path / "plain"), *flags, "--without-ray"]) == 0

    torch.testing.assert_close(state_of(tmp_path / "rllib"), state_of(tmp_path / "plain"), atol=1e-4, rtol=1e-2)
    assert not list((tmp_path / "home").iterdir())
    if prefix:
        addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', (tmp_path / "trace").read_text()))
        assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


@pytest.mark.slow
def test_runners_on_another_node_read_from_s3_and_the_run_is_kept_there(footfall, cluster, s3, capsys):
    dataset, run = write(s3.uri("episodes"), [random_episode(seed) for seed in range(4)], "train"), s3.uri("run")
    cluster.add_node(num_cpus=2)

    done = footfall("train", dataset, "--out", run, *SMALL, "--address", cluster.address, "--runners=2", "--json")

    assert "the last checkpoint is kept" in done.stderr
    assert 4000 <= json.loads(done.stdout)["best_steps"] < 4600
    assert main(["eval", run, dataset, "--split=all", "--json"]) == 0
    flags = ["--address", cluster.address, "--runners=3", "--node-wait-s=0"]
    assert main(["train", dataset, "--out", run + "2", *flags]) == 2
    assert "3 runners need 1 CPU each" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--seed=1", "was made with seed 0 (not 1)"),
        ("--minutes=0", "minutes must be a number above 0"),
        ("--runners=2", "need Ray"),
    ],
)
def test_bad_usage_names_its_cause_and_changes_nothing(trained, dataset, capsys, flag, cause):
    before = progress_of(trained)
    assert main(["train", dataset, "--out", str(trained), *PLAIN, flag]) == 2
    assert cause in capsys.readouterr().err and progress_of(trained) == before


def test_a_folder_that_holds_something_else_or_is_in_use_is_refused(dataset, tmp_path, capsys):
    assert main(["train", dataset, "--out", dataset, *PLAIN]) == 2
    assert "is not empty (it holds clips.parquet) and has no run.json" in capsys.readouterr().err
    with RunFolder(tmp_path, recipe_of("compact"), []).claimed():
        assert main(["train", dataset, "--out", str(tmp_path), "--without-ray"]) == 2
    assert "another writer" in capsys.readouterr().err


def test_a_run_on_s3_takes_one_trainer_at_a_time(s3, dataset, run):
    with RunFolder(place := s3.uri("locked"), recipe_of("compact"), []).claimed():
        assert "another writer" in run("train", dataset, "--out", place, "--without-ray", status=2)
    with RunFolder(place, recipe_of("compact"), []).claimed() as progress:
        assert progress.steps == 0


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(path.read_bytes()[:-9]), Path.unlink])
def test_the_advice_for_a_damaged_checkpoint_works(trained, dataset, tmp_path, run, damage):
    damaged = shutil.copytree(trained, tmp_path / "run")
    damage(damaged / "checkpoint.safetensors")

    advice = run("train", dataset, "--out", damaged, *PLAIN, "--steps=5000", status=1)

    assert "checkpoint.safetensors" in advice and advice.endswith(f"in a new folder, with --from {damaged}\n")
    assert (damaged / "policy.safetensors").read_bytes() == (trained / "policy.safetensors").read_bytes()
    run("train", dataset, "--out", tmp_path / "new", *PLAIN, "--steps=1", "--from", damaged)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-9], "policy.safetensors: Error while deserializing"),
        (lambda content: content.replace(b'version\\": 1', b'version\\": 9'), "has format 9"),
        (lambda content: content.replace(b'"rays\\": 48', b'"rays\\": 47'), "size mismatch"),
        (lambda content: content[:-4] + b"\xff" * 4, "NaN or infinite"),
    ],
)
def test_a_damaged_policy_is_named(trained, dataset, tmp_path, capsys, damage, cause):
    (tmp_path / "policy.safetensors").write_bytes(damage((trained / "policy.safetensors").read_bytes()))
    assert main(["eval", str(tmp_path), dataset]) == 1
    assert cause in capsys.readouterr().err


def test_the_papers_preset_trains_from_imitation_into_ppo(dataset, tmp_path):
    flags = ["--preset=paper", "--envs=4", "--horizon=4", "--minibatch=16", "--epochs=1", "--max-steps=3", "--steps=40"]
    assert main(["train", dataset, "--out", str(tmp_path), *flags, "--imitation-share=0.5", "--without-ray"]) == 0
    curves = curves_of(tmp_path)
    assert curves["loss/imitation"][-1][0] < curves["loss/policy"][0][0]
    assert curves["loss/learning_rate"][0][1] == pytest.approx(5e-5)


def test_ablations_write_both_tables(dataset, tmp_path, monkeypatch):
    small = {"mix": "as-given", "envs": 16, "horizon": 8, "minibatch": 128}
    monkeypatch.setattr(
        "footfall.bench.ablations.recipe_of", lambda preset, **given: recipe_of(preset, **given | small)
    )
    variants = ["control", "unknown-aware", "social-force"]
    assert main(["bench", "ablations", dataset, "--out", str(tmp_path), "--steps=100", "--variants", *variants]) == 0
    rows = re.findall(r"^\| ([a-z-]+) \| \d", (tmp_path / "ablations.md").read_text(), re.MULTILINE)
    assert rows == [*variants, "replay", "social-force"]
    assert json.loads((tmp_path / "unknown-aware-0/run.json").read_text())["recipe"]["unseen_penalty"] == 0.05


def test_pretrained_and_the_plain_loop_need_neither_ray_nor_zarr_nor_gymnasium():
    script = """
import sys
sys.modules.update(dict.fromkeys(["ray", "zarr", "gymnasium"]))
import footfall.bench.training, footfall.bench.calls
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.trained import TrainedPolicy
from footfall.policy.training.loop import validate
policy = TrainedPolicy.load()
print(validate(policy, Curriculum([], policy.recipe.changed(validation_episodes=40)))["generated"])
"""
    assert float(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) >= 0.85


def test_the_manuals_stock_ppo_runs_under_tune_and_its_policy_drives(tmp_path):
    dataset = write(tmp_path / "walks", [episode(people=[(9, 0.2, -0.5, 0)])], "train")
    script = Path(__file__).parents[2] / "docs/stock_ppo.py"

    done = subprocess.run([sys.executable, script, dataset, tmp_path / "tune", "1"], capture_output=True, text=True)

    assert re.search(r"In training: (100|[5-9]\d)%", done.stdout), done.stdout + done.stderr
    assert re.search(r"success +1\.000", done.stdout)
