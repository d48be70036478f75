"""Which episodes a simulator plays, and an order in which they are cheap to read."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ..schemas import Dataset, Episode, open_dataset
from .errors import SetupError

type Episodes = str | os.PathLike[str] | Dataset | Episode
"""A dataset or where it is; or an episode in memory, which belongs to every split."""

_COLUMNS = ("clip_id", "origin", "shard", "source_id", "split")
_RUN = 32  # episodes that a shuffled order takes from a shard before it opens another


class Entry(NamedTuple):
    clip_id: str
    origin: str
    shard: str
    read: Callable[[], Episode]
    source_id: str = ""
    split: str = "train"


class Source:
    """The accepted clips of one split, or of "all", from one or more places."""

    def __init__(self, episodes: Episodes | Sequence[Episodes], split: str = "all") -> None:
        self.clips: list[Entry] = []
        splits: set[str] = set()
        for place in [episodes] if isinstance(episodes, str) or not isinstance(episodes, Sequence) else episodes:
            if isinstance(place, Episode):
                if place.defect:
                    raise SetupError(f"episode {place.clip_id} cannot be played: {place.defect}")
                self.clips.append(Entry(place.clip_id, "custom", "", partial(lambda held: held, place)))
                continue
            dataset = place if isinstance(place, Dataset) else open_dataset(place)
            columns = [dataset.catalogue[name].to_pylist() for name in _COLUMNS]
            for clip_id, origin, shard, source_id, its_split in zip(*columns, strict=True):
                if clip_id in dataset:
                    splits.add(its_split)
                    if split in ("all", its_split):
                        read = partial(dataset.__getitem__, clip_id)
                        self.clips.append(Entry(clip_id, origin, shard, read, source_id, its_split))
        if not self.clips:
            others = f"the split {split!r} is empty: there are episodes only in {', '.join(sorted(splits))}"
            raise SetupError(f"{others}. Choose one of those, or all" if splits else "there is no accepted episode")

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        source = cls.__new__(cls)
        source.clips = list(entries)
        return source

    def only(self, clip_id: str) -> Self:
        chosen = self.of([entry for entry in self.clips if entry.clip_id == clip_id][:1])
        if not chosen.clips:
            raise SetupError(f"no accepted clip {clip_id} is among the chosen episodes")
        return chosen

    def order(self, shuffle: np.random.Generator | None = None) -> list[int]:
        """Every index of `clips` once. Opening a shard costs as much as many episodes, so they come in runs."""
        shards = defaultdict(list)
        for index in range(len(self.clips)) if shuffle is None else shuffle.permutation(len(self.clips)).tolist():
            shards[self.clips[index].shard].append(index)
        runs = [shard[start : start + _RUN] for shard in shards.values() for start in range(0, len(shard), _RUN)]
        if shuffle is not None:
            shuffle.shuffle(runs)
        return [index for run in runs for index in run]
