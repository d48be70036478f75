"""One generated episode, which follows from its seed, its index and the mix alone."""

from dataclasses import dataclass

import numpy as np

from footfall.schemas import FRAME_RATE_HZ, Episode, GroundMap, People, Walker
from footfall.sim.scenes.cast import WALKER, Cast, draw_cast
from footfall.sim.scenes.enclosed import ENCLOSED, survey_map
from footfall.sim.scenes.layouts import LAYOUTS
from footfall.sim.scenes.mapping import reveal_map
from footfall.sim.scenes.mix import SHORTEST_S, Density, Layout, Mix
from footfall.sim.scenes.site import Site
from footfall.sim.scenes.walking import Walk, walk_through

START_FRAME, GOAL_M = 2 * FRAME_RATE_HZ, 15.0  # where evaluation begins, and how far off its goal is
SPELL_FRAMES, LEAST_SPELL_M = SHORTEST_S * FRAME_RATE_HZ, 8.0


@dataclass(frozen=True, eq=False)
class Scene:
    """The truth behind an episode, and the map that was made of it."""

    layout: Layout
    crowd: Density
    site: Site
    cast: Cast
    walk: Walk
    map_noise: float
    map: GroundMap

    def episode(self, clip_id: str) -> Episode:
        walk, (frames, count) = self.walk, self.walk.place.shape
        back = np.exp(-1j * walk.yaw[0])
        xy, velocity = _pairs((walk.place - walk.place[0, WALKER]) * back), _pairs(walk.velocity * back)
        yaw = np.angle(np.exp(1j * walk.yaw) * back)
        people = People(
            frame=np.repeat(np.arange(frames), count - 1),
            track_id=(np.arange(count) + count * walk.turnover)[:, 1:].ravel(),
            xy=_coarse(xy[:, 1:].reshape(-1, 2)),
            velocity=_coarse(velocity[:, 1:].reshape(-1, 2)),
        )
        return Episode(clip_id, Walker(np.arange(frames) / FRAME_RATE_HZ, xy[:, WALKER], yaw), people, self.map)


def draw_scene(seed: int, index: int, mix: Mix) -> Scene:
    """Where the walker is held up, the scene is drawn again with the same kinds, so that the mix keeps its shares."""
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))
    layout, crowd = mix.layouts[rng.integers(len(mix.layouts))], mix.crowds[rng.integers(len(mix.crowds))]
    noise = mix.map_noise * rng.random()
    while True:
        site = Site.of((LAYOUTS | ENCLOSED)[layout](rng))
        cast = draw_cast(rng, site, crowd)
        walk = walk_through(cast, site, mix.seconds * FRAME_RATE_HZ)
        if _gets_on(walk.place[:, WALKER]):
            if layout in ENCLOSED:
                return Scene(layout, crowd, site, cast, walk, 0.0, survey_map(site.clearance_m, walk))
            return Scene(layout, crowd, site, cast, walk, noise, reveal_map(rng, site.clearance_m, walk, noise))


def _gets_on(trail: np.ndarray) -> bool:
    """Whether the first 20 s give a goal at the full distance, and no later 20 s are spent stuck."""
    covered_m = np.abs(np.diff(trail, prepend=trail[0])).cumsum()
    reach_m = np.abs(trail[START_FRAME:SPELL_FRAMES] - trail[START_FRAME]).max()
    return bool(reach_m > GOAL_M and (covered_m[SPELL_FRAMES:] - covered_m[:-SPELL_FRAMES] >= LEAST_SPELL_M).all())


def _pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _coarse(values: np.ndarray) -> np.ndarray:
    """Rounded to about a millimetre, in binary, which halves the size on disk. Adding zero unsigns a zero."""
    return np.rint(values * 1024) / 1024 + 0.0
