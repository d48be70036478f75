"""Generated episodes as clips of a dataset."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from itertools import repeat

from footfall.errors import SetupError
from footfall.schemas import Clip, Episode, split_of
from footfall.sim.scenes.mix import Mix
from footfall.storage.writing.writer import DatasetWriter

GENERATOR_VERSION = 1
"""Goes up whenever the same seed and mix would give other episodes."""

SEEDS = 2**32
"""The seeds from here on belong to the suites, so that nobody trains on one by chance."""

AT_ONCE, WORTH_SPREADING = 8, 300  # episodes


@dataclass(frozen=True)
class Batch:
    """The first so many episodes of a seed. Those of a suite are all test episodes."""

    episodes: int
    seed: int
    mix: Mix = field(default_factory=Mix)
    suite: str | None = None

    def __post_init__(self) -> None:
        if self.episodes < 1:
            raise SetupError(f"episodes must be at least 1, not {self.episodes}")
        if not self.suite and not 0 <= self.seed < SEEDS:
            raise SetupError(f"seed must be from 0 to {SEEDS - 1}, not {self.seed}")

    @cached_property
    def recipe(self) -> str:
        return hashlib.sha256(json.dumps([GENERATOR_VERSION, asdict(self.mix)]).encode()).hexdigest()[:8]

    @property
    def name(self) -> str:
        return f"suite-{self.suite}" if self.suite else f"seed-{self.seed}-{self.recipe}"

    @property
    def sources(self) -> dict[str, dict[str, object]]:
        """Its entry in the manifest."""
        return {
            self.name: {"origin": "generated", "generator": GENERATOR_VERSION, "seed": self.seed, **asdict(self.mix)}
        }

    def clip_id(self, index: int) -> str:
        return f"{self.name}-{index:06d}"

    def draw(self, index: int) -> tuple[Clip, Episode]:
        from footfall.sim.scenes.scene import (
            draw_scene,  # numba is slow to import, and a rerun that finds all done does not need it
        )

        scene = draw_scene(self.seed, index, self.mix)
        clip = Clip(
            self.clip_id(index),
            source=f"generated/{self.name}",
            source_id=self.name,
            # Two mixes can draw the same scene from one seed and index, so the mix has no say in the split.
            split="test" if self.suite else split_of(f"{self.seed}/{index}"),
            origin="generated",
            recipe=self.recipe,
            measurements={
                "layout": scene.layout,
                "crowd": scene.crowd,
                "people_per_m2": round((len(scene.cast.place) - 1) / scene.site.floor_m2, 4),
                "map_noise": round(scene.map_noise, 4),
            },
        )
        return clip, scene.episode(clip.clip_id)


def add_batch(writer: DatasetWriter, batch: Batch, spread: Callable[..., Iterator] = map) -> Iterator[bool]:
    """Add the episodes that the dataset lacks. Yields, for each of the batch, whether it is new.

    spread: a `map` over several processes, which is used if there is enough to draw.
    """
    writer.describe(sources=batch.sources)
    missing = [index for index in range(batch.episodes) if writer.lacks(batch.clip_id(index))]
    yield from repeat(False, batch.episodes - len(missing))
    groups = [missing[start : start + AT_ONCE] for start in range(0, len(missing), AT_ONCE)]
    for drawn in (spread if len(missing) >= WORTH_SPREADING else map)(partial(_draw_each, batch), groups):
        for clip, episode in drawn:
            writer.restore(clip, episode)
            yield True


def _draw_each(batch: Batch, indices: list[int]) -> list[tuple[Clip, Episode]]:
    return [batch.draw(index) for index in indices]
