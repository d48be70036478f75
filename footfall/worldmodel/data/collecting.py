"""Making shards: by driving in the simulator, and from the frames of real clips."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from footfall.perception.encoding import Encoding, encoder_for
from footfall.schemas import Clip, Episode
from footfall.sim.core.chance import key_of
from footfall.sim.core.strides import STEP_TICKS
from footfall.sim.first_person.canvas import Optics
from footfall.sim.source import Source
from footfall.sim.stepper import Stepper, StepRules
from footfall.storage.dataset import Dataset
from footfall.worldmodel.data.branching import draw_branches
from footfall.worldmodel.data.collection import FOOTAGE, SIMULATED, Collection
from footfall.worldmodel.data.driver import Driver
from footfall.worldmodel.data.transitions import Transitions
from footfall.worldmodel.settings import Collecting

HELD_OUT_SHARE = 0.05  # of the training transitions, for val and again for test

type FeaturesOf = Callable[[Dataset, Clip, Encoding], np.ndarray]
"""The features of each of a clip's frames."""


def drive(source: Source, settings: Collecting, key: int) -> tuple[Transitions, np.ndarray]:
    """One shard of rollouts behind the keep-out, and its (F,) blocked flags. The key chooses episodes and commands."""
    driving, encoder = settings.driving, encoder_for(settings.encoding)
    rules = StepRules(driving.people, driving.rollout_steps)
    stepper = Stepper(source, driving.shard_rollouts, rules, Optics(settings.encoding.pixels), driving.keep_out_m)
    driver = Driver(stepper, driving.blocked_share, random := np.random.default_rng(key))
    frames, blocked = [], []
    for seen in driver.drive(key, driving.rollout_steps):
        tried = draw_branches(random, stepper.envs)
        frames.append((encoder.encode(seen["image"]), seen["pose"], np.stack([tried, stepper.taken(tried)], 2)))
        blocked.append(stepper.blocked)
    clip_ids = [source.clips[clip].clip_id for clip in stepper.tasks["clip"]]
    features, poses, branches = (np.stack(part, 1) for part in zip(*frames, strict=True))
    transitions = Transitions.of(clip_ids, features, poses, np.stack(driver.commanded, 1), branches)
    return transitions, np.stack([*blocked[1:], np.zeros(stepper.envs, bool)], 1).ravel()


def walked(episode: Episode, features: np.ndarray) -> Transitions:
    """A step spans four frames, so a clip gives four rollouts, and every frame is in one of them."""
    rows = np.arange(episode.frames // STEP_TICKS * STEP_TICKS).reshape(-1, STEP_TICKS).T
    poses = np.column_stack([episode.walker.xy, episode.walker.yaw])[rows]
    return Transitions.of([episode.clip_id] * STEP_TICKS, features[rows], poses)


def simulated_shards(
    collection: Collection, sources: Mapping[str, Source], transitions: int
) -> Iterator[tuple[str, Callable[[], None]]]:
    """The name of each shard that so many training transitions take, and a call that makes it."""

    def make(shard: str, source: Source) -> None:
        collection.write(shard, *drive(source, collection.settings, key_of(collection.settings.seed, shard)))

    driving = collection.settings.driving
    for split, source in sources.items():
        wanted = transitions * (1 if split == "train" else HELD_OUT_SHARE)
        episodes = key_of(*sorted(entry.clip_id for entry in source.clips))
        for index in range(math.ceil(wanted / (driving.rollout_steps * driving.shard_rollouts))):
            shard = f"{split}/{SIMULATED}-{episodes:08x}-{index:05d}.parquet"
            yield shard, partial(make, shard, source)


def footage_shards(
    collection: Collection, dataset: Dataset, features_of: FeaturesOf
) -> Iterator[tuple[str, Callable[[], None]]]:
    """Likewise for the dataset's accepted clips from video."""

    def make(shard: str, clip: Clip) -> None:
        collection.write(shard, walked(dataset[clip.clip_id], features_of(dataset, clip, collection.settings.encoding)))

    for clip in dataset.clips.values():
        if clip.accepted and clip.origin == "video" and clip.split in ("train", "val", "test"):
            shard = f"{clip.split}/{FOOTAGE}-{clip.digest}.parquet"
            yield shard, partial(make, shard, clip)
