"""The steps that a clip goes through, and running them with the cache.

A step is a plain function. Its parameters' types say what it reads: the frames, a section of the settings, a network,
or the result of another step. Its cache key follows from the same list, so nothing is wired by hand.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from .cache import Cache, key_of
from .camera.stages import check_motion, solve_camera
from .frames import Frames
from .ground.stage import find_ground
from .lifting import lift_masks
from .mapping import fuse_map
from .people.detect import detect_people, glimpse_people
from .people.link import link_people
from .people.place import place_people
from .people.track import track_people
from .recipe import VERSION, WEIGHTS
from .results import Result
from .settings import Settings, Stage
from .video import Sampler
from .walkability import segment_ground

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Step:
    stage: Stage
    run: Callable[..., Result]

    @cached_property
    def reads(self) -> list[type]:
        return [kind for name, kind in get_type_hints(self.run).items() if name != "return"]

    @cached_property
    def gives(self) -> type[Result]:
        return get_type_hints(self.run)["return"]


# The cheap ones come first, so that a bad clip costs little.
STEPS = (
    Step("motion", check_motion),
    Step("people", glimpse_people),
    Step("people", detect_people),
    Step("geometry", solve_camera),
    Step("ground", link_people),
    Step("ground", find_ground),
    Step("walkability", segment_ground),
    Step("map", lift_masks),
    Step("map", fuse_map),
    Step("tracks", place_people),
    Step("tracks", track_people),
)


class ClipRun:
    """One clip's results. Each comes from the cache or is computed; frames are decoded only if one needs them."""

    def __init__(
        self, sampler: Sampler, ticks: range, settings: Settings, cache: Cache, network: Callable[[type], object]
    ) -> None:
        self._sampler, self._ticks, self._settings, self._cache, self._network = (
            sampler,
            ticks,
            settings,
            cache,
            network,
        )
        self.steps = STEPS
        self._steps = {step.gives: step for step in self.steps}
        self._at_hand: dict[type, Any] = {type(section): section for section in vars(settings).values()}

    @cached_property
    def frames(self) -> Frames:
        return self._sampler.frames(self._ticks, self._settings.decoding.frame_pixels)

    def cached(self, kind: type[R]) -> R | None:
        return self._cache.get(self._steps[kind].run.__name__, self._key(kind), kind)

    def result(self, kind: type[R]) -> R:
        if kind not in self._at_hand:
            step, result = self._steps[kind], self.cached(kind)
            self._at_hand[kind] = result or step.run(*map(self._argument, step.reads))
            if result is None:
                self._cache.put(step.run.__name__, self._key(kind), self._at_hand[kind])
        return self._at_hand[kind]

    def _argument(self, kind: type) -> object:
        if kind is Frames:
            return self.frames
        return self._network(kind) if kind in WEIGHTS else self.result(kind)

    def _key(self, kind: type) -> str:
        if kind is Frames:
            return key_of(self._sampler.video.source_id, self._ticks.start, self._ticks.stop, self._settings.decoding)
        if kind in self._steps:
            return key_of(VERSION, self._steps[kind].run.__name__, *map(self._key, self._steps[kind].reads))
        return key_of(WEIGHTS.get(kind) or self._at_hand[kind])
