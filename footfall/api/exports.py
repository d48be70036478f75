"""Policies and episodes in the formats of other tools. Each export is new, and appears whole or not at all."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from footfall.api.results import Written
from footfall.config.calls import call
from footfall.config.display import meter
from footfall.config.extras import require
from footfall.config.values import Location, PolicyLike, Whole
from footfall.errors import SetupError
from footfall.schemas import Clip, Episode
from footfall.schemas.clip import splits_called
from footfall.sim.settings import EVALUATION, Settings
from footfall.sim.source import Source
from footfall.state.footprint import BLOCKED
from footfall.state.robot import described
from footfall.storage.dataset import Dataset, open_dataset
from footfall.storage.outputs import file_name, whole
from footfall.workers.processes import in_processes

COMPACT = EVALUATION.changed(observation="compact")


@call(extra="policy")
def export_onnx(policy: PolicyLike, *, out: Location) -> Written:
    """Write a trained policy as one ONNX file, with its robot and the layout of its observation inside.

    policy: pretrained, a run, or a policy's safetensors file.
    out: A new file, such as policy.onnx.
    """
    if Path(out).suffix.lower() != ".onnx":
        raise SetupError(f"--out must end in .onnx, but is {out}")
    require("torch", "onnx", "onnxscript")
    from footfall.policy.loading import load_policy, policy_name
    from footfall.policy.onnx_export import onnx_model
    from footfall.policy.trained import TrainedPolicy

    trained, settings = load_policy(policy)
    if not isinstance(trained, TrainedPolicy):
        raise SetupError(f"{policy_name(policy)} cannot be exported: give pretrained, a run or a safetensors file")
    with whole(out) as path:
        size = path.write_bytes(onnx_model(trained))
    summary = (
        f"{out} has the policy {policy_name(policy)} ({size / 1e6:.1f} MB).\nIts robot is {described(settings.flat())}"
    )
    return Written(os.fspath(out), summary)


@call()
def export_eth_ucy(dataset: Location, *, out: Location, split: str = "all", clip: str | None = None) -> Written:
    """Write each accepted episode's tracks as ETH/UCY text, in a folder for each split.

    out: A new folder.
    clip: Only the episode with this id.
    """
    from footfall.publish.exports.eth_ucy import write_eth_ucy

    return _write_each(open_dataset(dataset), out, split, clip, write_eth_ucy)


@call()
def export_ros_map(dataset: Location, *, out: Location, split: str = "all", clip: str | None = None) -> Written:
    """Write each accepted episode's last map for ROS's map server, in a folder for each split.

    out: A new folder.
    clip: Only the episode with this id.
    """
    from footfall.publish.exports.ros_map import write_ros_map

    return _write_each(open_dataset(dataset), out, split, clip, partial(write_ros_map, blocked_below=BLOCKED))


def _write_each(
    dataset: Dataset, out: Location, split: str, only: str | None, write: Callable[[Episode, Path], None]
) -> Written:
    splits, shards = splits_called(split, dataset.catalogue["split"].unique().to_pylist()), defaultdict(list)
    for clip in dataset.clips.values():
        if clip.accepted and clip.split in splits and only in (None, clip.clip_id):
            shards[clip.shard].append(clip)
    if not (count := sum(map(len, shards.values()))):
        raise SetupError(f"{dataset.path} has no accepted episode{f' called {only}' * bool(only)} in the split {split}")
    with (
        whole(out) as folder,
        meter("Exporting", count) as advance,
        closing(in_processes(partial(_write_shard, dataset, write, folder), list(shards.values()))) as counts,
    ):
        for written in counts:
            advance(written)
    return Written(os.fspath(out), f"{out} has {count:,} episodes.")


def _write_shard(dataset: Dataset, write: Callable[[Episode, Path], None], folder: Path, clips: list[Clip]) -> int:
    for clip in clips:
        (folder / file_name(clip.split)).mkdir(parents=True, exist_ok=True)
        write(dataset[clip.clip_id], folder / file_name(clip.split) / file_name(clip.clip_id))
    return len(clips)


@call(extra="export")
def export_rerun(dataset: Location, *, out: Location, clip: str | None = None) -> Written:
    """Write one episode in 3-D. `rerun FILE` shows it.

    out: A new file, such as walk.rrd.
    clip: The episode's id. By default the first that is accepted.
    """
    from footfall.publish.exports.rerun_recording import write_rerun

    opened = open_dataset(dataset)
    if (clip := clip or next(iter(opened), None)) is None:
        raise SetupError(f"{opened.path} has no accepted episode")
    try:
        episode = opened[clip]
    except KeyError as error:
        raise SetupError(error.args[0]) from error
    with whole(out) as path:
        write_rerun(episode, path, BLOCKED)
    return Written(os.fspath(out), f"{out} has the episode {episode.clip_id}.")


@call(COMPACT, extra="export")
def export_minari(
    dataset: Location,
    *,
    out: Location,
    policy: PolicyLike = "walker",
    split: str = "train",
    seed: Whole = 0,
    **settings: Any,
) -> Written:
    """Play each episode once, and write every observation, action and reward as a Minari dataset.

    out: A new folder whose name is the dataset's id, such as ~/.minari/datasets/walks-v0.
    policy: Any that `evaluate` takes. By default the recorded walker, as a demonstration.
    """
    if not re.fullmatch(r"[-\w]+-v\d+", name := Path(out).name):
        raise SetupError(f"Minari needs a name that ends in a version, such as walks-v0, and not {name}")
    require("minari", "h5py")
    from footfall.policy.loading import policy_name
    from footfall.publish.exports.minari_dataset import MinariWriter
    from footfall.publish.privacy import public_place
    from footfall.sim.evaluation.transitions import spaces_of

    names = {"dataset_id": name, "algorithm_name": public_place(policy_name(policy))}
    return _write_rollouts(
        Source(dataset, split), policy, seed, settings, out, lambda at, used: MinariWriter(at, *spaces_of(used), names)
    )


@call(COMPACT)
def export_lerobot(
    dataset: Location,
    *,
    out: Location,
    policy: PolicyLike = "walker",
    split: str = "train",
    seed: Whole = 0,
    **settings: Any,
) -> Written:
    """Play each episode once, and write every observation, action and reward as a LeRobot dataset.

    out: A new folder, which `LeRobotDataset("any/name", root=out)` opens.
    policy: Any that `evaluate` takes. By default the recorded walker, as a demonstration.
    """
    from footfall.publish.exports.lerobot_dataset import LeRobotWriter

    source = Source(dataset, split)
    return _write_rollouts(source, policy, seed, settings, out, partial(LeRobotWriter, expected=len(source.clips)))


def _write_rollouts(
    source: Source,
    policy: PolicyLike,
    seed: int,
    changes: dict[str, Any],
    out: Location,
    open_writer: Callable[[Path, Settings], Any],
) -> Written:
    """The writer has `add`, which takes each rollout's Transitions, and `close`."""
    from footfall.policy.loading import load_policies
    from footfall.sim.evaluation.rollouts import Evaluation
    from footfall.sim.evaluation.transitions import Transitions, record

    evaluation = Evaluation(*load_policies([policy], changes, COMPACT)[0], seed)
    with whole(out) as folder, meter("Playing", len(source.clips)) as advance:
        writer = open_writer(folder, evaluation.settings)

        def take(rollout: Transitions) -> None:
            writer.add(rollout)
            advance(1)

        played = record(evaluation, source, take)
        writer.close()
    left_out = len(source.clips) - played
    unplayed = f" {left_out:,} episodes have no valid start and goal." * bool(left_out)
    return Written(os.fspath(out), f"{out} has {played:,} rollouts.{unplayed}")
