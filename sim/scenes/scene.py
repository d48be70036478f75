"""One generated episode, which follows from its seed, its index and the mix alone."""

from dataclasses import dataclass

import numpy as np

from ...schemas import FRAME_RATE_HZ, Episode, GroundMap, People, Walker
from .cast import WALKER, Cast, draw_cast
from .layouts import LAYOUTS
from .mapping import reveal_map
from .mix import SHORTEST_S, Density, Layout, Mix
from .site import Site
from .walking import walk

START_FRAME = 2 * FRAME_RATE_HZ  # where evaluation begins
LEAST_PROGRESS_M = 12.0


@dataclass(frozen=True, eq=False)
class Scene:
    """The truth behind an episode, in the site's coordinates. The arrays are those that `walk` gives."""

    layout: Layout
    crowd: Density
    site: Site
    cast: Cast
    places: np.ndarray
    velocities: np.ndarray
    legs: np.ndarray
    yaw: np.ndarray
    map_noise: float
    map: GroundMap

    def episode(self, clip_id: str) -> Episode:
        frames, count = self.places.shape
        back = np.exp(-1j * self.yaw[0])
        xy, velocity = _pairs((self.places - self.places[0, WALKER]) * back), _pairs(self.velocities * back)
        yaw = np.angle(np.exp(1j * (self.yaw - self.yaw[0])))
        people = People(
            frame=np.repeat(np.arange(frames), count - 1),
            track_id=(np.arange(count) + count * self.legs)[:, 1:].ravel(),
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
        site = Site.of(LAYOUTS[layout](rng))
        cast = draw_cast(rng, site, crowd)
        places, velocities, legs, yaw = walk(cast, site.clearance_m, site.routes, mix.seconds * FRAME_RATE_HZ)
        trail = places[START_FRAME : SHORTEST_S * FRAME_RATE_HZ, WALKER]
        if np.abs(trail - trail[0]).max() >= LEAST_PROGRESS_M:
            ground = reveal_map(rng, site.clearance_m, places, yaw, noise)
            return Scene(layout, crowd, site, cast, places, velocities, legs, yaw, noise, ground)


def _pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _coarse(values: np.ndarray) -> np.ndarray:
    """Rounded to about a millimetre, in binary, which halves the size on disk. Adding zero unsigns a zero."""
    return np.rint(values * 1024) / 1024 + 0.0
