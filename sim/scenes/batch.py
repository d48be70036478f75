"""Adding generated episodes to a dataset."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property

from ...schemas import Clip, DatasetWriter, Episode, split_of
from .mix import Mix

GENERATOR_VERSION = 1
"""Goes up whenever the same seed and mix would give other episodes."""


@dataclass(frozen=True)
class Batch:
    """The first so many episodes of a seed.

    split: for all of them. By default each has its own, by a hash of its seed and index, as no two share a scene.
    """

    episodes: int
    seed: int
    mix: Mix = field(default_factory=Mix)
    split: str = ""

    def __post_init__(self) -> None:
        if self.episodes < 1:
            raise ValueError(f"episodes must be at least 1, not {self.episodes}")
        if not 0 <= self.seed < 2**64:
            raise ValueError(f"seed must be from 0 to 2**64 - 1, not {self.seed}")

    @cached_property
    def settings(self) -> dict[str, object]:
        return {"generator": GENERATOR_VERSION, **asdict(self.mix)}

    @cached_property
    def recipe(self) -> str:
        return hashlib.sha256(json.dumps(self.settings, sort_keys=True).encode()).hexdigest()[:8]

    @cached_property
    def source_id(self) -> str:
        return f"generated-{self.recipe}-{self.seed}"

    def clip_id(self, index: int) -> str:
        return f"{self.source_id}-{index:06d}"

    def draw(self, index: int) -> tuple[Clip, Episode]:
        from .scene import draw_scene  # numba is slow to import, and a rerun that finds all done does not need it

        scene, clip_id = draw_scene(self.seed, index, self.mix), self.clip_id(index)
        clip = Clip(
            clip_id,
            source=f"generated/seed-{self.seed}",
            source_id=self.source_id,
            split=self.split or split_of(f"{self.seed}/{index}"),
            origin="generated",
            recipe=self.recipe,
            measurements={
                "layout": scene.layout,
                "crowd": scene.crowd,
                "people_per_m2": round((len(scene.cast.place) - 1) / scene.site.floor_m2, 4),
                "map_noise": round(scene.map_noise, 4),
            },
        )
        return clip, scene.episode(clip_id)


def add_batch(writer: DatasetWriter, batch: Batch) -> Iterator[bool]:
    """Add the episodes that the dataset lacks. Yields, for each of the batch, whether it is new."""
    writer.describe(sources={batch.source_id: {"origin": "generated", "seed": batch.seed, **batch.settings}})
    for index in range(batch.episodes):
        is_new = batch.clip_id(index) not in writer.clips
        if is_new:
            writer.add(*batch.draw(index))
        yield is_new
