"""`export`."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from tyro.conf import Positional

from ..publish.exports.outputs import file_name, whole
from ..report.processes import in_processes
from ..schemas import Clip, Dataset, Episode, open_dataset
from .extras import require
from .progress import meter
from .terminal import UsageError, list_choices, parse, printable


@dataclass(frozen=True)
class Files:
    """Write a file for each accepted episode, in a folder for each split."""

    dataset: Positional[str]
    """A path, or any URI that fsspec opens."""
    out: Path
    """A new folder."""
    split: str = "all"
    clip: str | None = None
    """Only the episode with this id."""


@dataclass(frozen=True)
class Recording:
    """Write one episode in 3-D. `rerun FILE` shows it."""

    dataset: Positional[str]
    """A path, or any URI that fsspec opens."""
    out: Path
    """A new file, such as walk.rrd."""
    clip: str | None = None
    """The episode's id. By default the first that is accepted."""


def export(arguments: list[str]) -> int:
    name, *rest = arguments or [""]
    if name not in FORMATS and any(argument.lower().endswith(".onnx") for argument in rest):
        name, rest = "onnx", arguments  # the file's name says which format is meant
    if name not in FORMATS:
        return list_choices("export FORMAT", {each: summary for each, (_, summary) in FORMATS.items()}, name)
    return FORMATS[name][0](rest)


def _eth_ucy(arguments: list[str]) -> int:
    from ..publish.exports.eth_ucy import write_eth_ucy

    return _write_each(parse(Files, "export eth-ucy", arguments), write_eth_ucy)


def _ros_map(arguments: list[str]) -> int:
    given = parse(Files, "export ros-map", arguments)
    from ..publish.exports.ros_map import write_ros_map
    from ..state.footprint import BLOCKED

    return _write_each(given, partial(write_ros_map, blocked_below=BLOCKED))


def _write_each(given: Files, write: Callable[[Episode, Path], None]) -> int:
    dataset = open_dataset(given.dataset)
    clips = [clip for clip in dataset.clips.values() if clip.accepted and given.split in ("all", clip.split)]
    if not (clips := [clip for clip in clips if given.clip in (None, clip.clip_id)]):
        named = f" called {given.clip}" * bool(given.clip)
        raise UsageError(f"{given.dataset} has no accepted episode{named} in the split {given.split}")
    shards = defaultdict(list)
    for clip in clips:
        shards[clip.shard].append(clip)
    with whole(given.out) as folder, meter("Exporting", len(clips)) as advance:
        for written in in_processes(partial(_write_shard, dataset, write, folder), list(shards.values())):
            advance(written)
    print(f"{printable(str(given.out))} has {len(clips):,} episodes.")
    return 0


def _write_shard(dataset: Dataset, write: Callable[[Episode, Path], None], folder: Path, clips: list[Clip]) -> int:
    for clip in clips:
        (folder / file_name(clip.split)).mkdir(parents=True, exist_ok=True)
        write(dataset[clip.clip_id], folder / file_name(clip.split) / file_name(clip.clip_id))
    return len(clips)


def _rerun(arguments: list[str]) -> int:
    given = parse(Recording, "export rerun", arguments)
    require("rerun")
    dataset = open_dataset(given.dataset)
    if (clip_id := given.clip or next(iter(dataset), None)) is None:
        raise UsageError(f"{given.dataset} has no accepted episode")
    try:
        episode = dataset[clip_id]
    except KeyError as error:
        raise UsageError(error.args[0]) from error
    from ..publish.exports.rerun_recording import write_rerun
    from ..state.footprint import BLOCKED

    with whole(given.out) as path:
        write_rerun(episode, path, BLOCKED)
    print(printable(f"{given.out} has the episode {clip_id}."))
    return 0


def _in_own_module(name: str, arguments: list[str]) -> int:
    return import_module(f".export_{name}", __package__).main(arguments)


FORMATS: dict[str, tuple[Callable[[list[str]], int], str]] = {
    "onnx": (partial(_in_own_module, "onnx"), "A trained policy, for a robot."),
    "rerun": (_rerun, "One episode in 3-D, for the Rerun viewer."),
    "eth-ucy": (_eth_ucy, "Tracks as ETH/UCY text, for trajectory forecasting."),
    "minari": (partial(_in_own_module, "minari"), "Rollouts of the walker or a policy, for offline RL."),
    "ros-map": (_ros_map, "Maps for ROS's map server."),
}
