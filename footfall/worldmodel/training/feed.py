"""Training windows, as a stream of Ray Data. Each block mixes a few shards, by its number and the seed."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import ray.data
from ray.data._internal.execution.execution_callback import ExecutionCallback

from footfall.worldmodel.data.branching import BRANCHES
from footfall.worldmodel.data.collection import Collection
from footfall.worldmodel.data.transitions import Windows

SHARDS_MIXED = 4
MIXES = 10_000  # in one pass of the stream, which a learner starts again if it gets to the end
PAUSE_S = 0.03
BLOCK_BYTES = 2**24  # small, so that a private Ray's object store holds several


@dataclass(frozen=True)
class Feed:
    """What a reader is sent. It names nothing that would make the reader import torch.

    module_id: RLlib's name for the module, under which it looks for the columns.
    """

    collection: str
    shards: list[str]
    frames: int
    branches: int
    batch: int
    seed: tuple[int, ...]
    module_id: str

    def read(self, numbers: Any) -> Iterator[dict[str, np.ndarray]]:
        collection = Collection(self.collection)
        for number in numbers["id"]:
            random = np.random.default_rng([*self.seed, number])
            windows = mixed_windows(collection, self.shards, self.frames, self.branches, random)._asdict()
            for start in range(0, len(windows["features"]), self.batch):
                yield {f"{self.module_id}/{name}": part[start : start + self.batch] for name, part in windows.items()}


class Pause(ExecutionCallback):
    """While the reader is ahead, Ray Data's scheduler loops without waiting, and takes half of the learner's time."""

    def on_execution_step(self, executor: Any) -> None:
        time.sleep(PAUSE_S)


def stream(feed: Feed, readers: int) -> ray.data.Dataset:
    numbers = ray.data.range(MIXES, override_num_blocks=readers)
    context = numbers.context  # its own copy, so that the caller's stays as it is
    context.target_max_block_size = BLOCK_BYTES
    context.enable_progress_bars = context.print_on_execution_start = False
    context.custom_execution_callback_classes = [Pause]
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    return numbers.map_batches(feed.read)


def mixed_windows(
    collection: Collection, shards: list[str], frames: int, branches: int, random: np.random.Generator
) -> Windows:
    """Shuffled windows from a few of the shards: about as many frames as those hold."""
    parts = []
    for shard in random.choice(shards, min(SHARDS_MIXED, len(shards)), replace=False):
        transitions = collection.read(str(shard))
        starts = random.permutation(transitions.starts(frames))[: len(transitions.step) // frames]
        parts.append(transitions.windows(starts, frames, random.permutation(BRANCHES)[:branches]))
    order = random.permutation(sum(len(part.features) for part in parts))
    return Windows(*(np.concatenate(columns)[order] for columns in zip(*parts, strict=True)))
