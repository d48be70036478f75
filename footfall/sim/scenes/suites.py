"""Frozen sets of generated episodes, so that figures from different people and machines can be compared."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from footfall.errors import DatasetError
from footfall.schemas import Clip, Episode
from footfall.sim.scenes.batch import SEEDS, Batch
from footfall.sim.scenes.mix import Mix
from footfall.storage.writing.writer import DatasetWriter

SuiteName = Literal["v1"]
BLOCK = 100  # episodes that share a fingerprint


@dataclass(frozen=True)
class Suite:
    """A published suite never changes. Other content needs another name."""

    batch: Batch
    fingerprints: tuple[str, ...]

    def block(self, number: int) -> list[tuple[Clip, Episode]]:
        """A block's episodes, if they are the frozen ones."""
        drawn = [self.batch.draw(number * BLOCK + index) for index in range(BLOCK)]
        if (found := fingerprint(episode for _, episode in drawn)) != self.fingerprints[number]:
            raise DatasetError(
                f"{self.batch.name}: this installation (numpy {np.__version__}) does not generate the frozen episodes, "
                f"so its figures could not be compared: block {number} is {found}, not {self.fingerprints[number]}"
            )
        return drawn


SUITES: dict[SuiteName, Suite] = {
    "v1": Suite(
        Batch(
            episodes=10 * BLOCK,
            seed=SEEDS + 1,
            mix=Mix(
                layouts=("street", "street", "corridor", "plaza", "doorway", "clutter"),
                crowds=("none", "sparse", "sparse", "sparse", "moderate", "moderate", "dense", "dense"),
                seconds=20,
                map_noise=1.0,
            ),
            suite="v1",
        ),
        fingerprints=(
            "579bc2e4369be5d5",
            "603e1fe79633b86d",
            "a1ed37b047e7803b",
            "4a4907c39c4a1cb2",
            "c59fe2184b419e89",
            "368f2af524db6b11",
            "a1f2ec89c732b7ca",
            "31d8e3036051f4ac",
            "f093ea6d9846b7e3",
            "0fcc5675e25644da",
        ),
    )
}


def add_suite(writer: DatasetWriter, suite: Suite) -> Iterator[bool]:
    """Like `add_batch`, but no episode is added before it has been checked."""
    writer.describe(sources=suite.batch.sources)
    for number in range(len(suite.fingerprints)):
        are_new = [writer.lacks(suite.batch.clip_id(number * BLOCK + index)) for index in range(BLOCK)]
        for clip, episode in suite.block(number) if any(are_new) else ():
            writer.restore(clip, episode)
        yield from are_new


def fingerprint(episodes: Iterable[Episode]) -> str:
    """A hash of all that a robot can meet, to a millimetre: the last bits differ between processors."""
    digest = hashlib.sha256()
    for episode in episodes:
        walker, people, ground = episode.walker, episode.people, episode.map
        # Many of the values are binary fractions, so the bins have their edges at thirds.
        measures = (np.floor(array * 1024 + 1 / 3) for array in (walker.xy, walker.yaw, people.xy, people.velocity))
        for array in (*measures, people.frame, people.track_id, ground.frame, ground.cell, ground.value):
            digest.update(str(array.shape).encode() + array.astype("<i4").tobytes())
    return digest.hexdigest()[:16]
