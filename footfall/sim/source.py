"""Which episodes a simulator plays, and an order in which they are cheap to read."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from footfall.config.values import each_of
from footfall.errors import SetupError
from footfall.schemas import Episode
from footfall.schemas.clip import usual_split
from footfall.sim.core.chance import key_of
from footfall.storage.dataset import Dataset, open_dataset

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
    dataset: str = ""  # its path


class Source:
    """The accepted clips of one split, or of "all", from one or more places."""

    def __init__(self, episodes: Episodes | Sequence[Episodes], split: str = "all") -> None:
        self.clips: list[Entry] = []
        splits: set[str] = set()
        for place in each_of(episodes):
            if isinstance(place, Episode):
                if place.defect:
                    raise SetupError(f"episode {place.clip_id} cannot be played: {place.defect}")
                self.clips.append(Entry(place.clip_id, "custom", "", partial(_held, place)))
                continue
            dataset = open_dataset(place)
            columns = [dataset.catalogue[name].to_pylist() for name in _COLUMNS]
            rows = [row for row in zip(*columns, strict=True) if row[0] in dataset]
            splits |= (present := {row[-1] for row in rows})
            wanted = {each for each in present if usual_split(split) in ("all", usual_split(each))}
            self.clips += [
                Entry(key, origin, shard, partial(dataset.__getitem__, key), source_id, usual_split(its), dataset.path)
                for key, origin, shard, source_id, its in rows
                if its in wanted
            ]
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

    def sample(self, most: int, seed: int = 0) -> Self:
        """Drawn at random, and kept in their order. A smaller sample is part of a larger one."""
        ranked = sorted(range(len(self.clips)), key=lambda index: key_of(seed, self.clips[index].clip_id))
        return self.of([self.clips[index] for index in sorted(ranked[:most])])

    def order(self, shuffle: np.random.Generator | None = None) -> list[int]:
        """Every index of `clips` once. Opening a shard costs as much as many episodes, so they come in runs."""
        shards = defaultdict(list)
        for index in range(len(self.clips)) if shuffle is None else shuffle.permutation(len(self.clips)).tolist():
            shards[self.clips[index].shard].append(index)
        runs = [shard[start : start + _RUN] for shard in shards.values() for start in range(0, len(shard), _RUN)]
        if shuffle is not None:
            shuffle.shuffle(runs)
        return [index for run in runs for index in run]


def _held(episode: Episode) -> Episode:
    return episode
