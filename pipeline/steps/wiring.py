"""The steps that a clip goes through, and running them with the cache.

A step is a plain function. Its parameters' types say what it reads: the frames, a section of the settings, a network,
a file that came with the video, or the result of another step. Its cache key follows from the same list, so nothing is
wired by hand, and a step runs as soon as another needs it. Only a `Result` is cached: anything else, such as dense
depth, is made again when a step that reads it has to run.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_type_hints

from footfall.errors import SourceError, WeightsError
from footfall.pipeline.cache import Cache, key_of
from footfall.pipeline.given.mot import GivenBoxes
from footfall.pipeline.given.paths import CameraPath
from footfall.pipeline.given.records import CACHE_FOLDER, Given, Stored
from footfall.pipeline.recipe import VERSION, models_of
from footfall.pipeline.settings import BackEnds, Settings, Stage
from footfall.pipeline.steps.camera.stages import check_motion, solve_camera, straighten_frames
from footfall.pipeline.steps.detection import detect_people, glimpse_people
from footfall.pipeline.steps.given.boxes import glimpse_boxes, take_boxes, take_links
from footfall.pipeline.steps.given.camera import follow_poses
from footfall.pipeline.steps.given.lens import Calibrated, rectify_frames
from footfall.pipeline.steps.ground.link import link_people
from footfall.pipeline.steps.ground.shot import Shot
from footfall.pipeline.steps.ground.stage import find_ground
from footfall.pipeline.steps.map.fusion import fuse_map
from footfall.pipeline.steps.map.lifting import lift_masks
from footfall.pipeline.steps.people.pace import measure_pace
from footfall.pipeline.steps.people.place import place_people
from footfall.pipeline.steps.people.track import track_people
from footfall.pipeline.steps.results import Result
from footfall.pipeline.steps.walkability import score_ground, segment_ground
from footfall.pipeline.video.frames import Decoded, Frames
from footfall.pipeline.video.sampling import Sampler


@dataclass(frozen=True)
class Step:
    stage: Stage
    run: Callable[..., object]

    @cached_property
    def reads(self) -> list[type]:
        return [kind for name, kind in get_type_hints(self.run).items() if name != "return"]

    @cached_property
    def gives(self) -> Any:
        return get_type_hints(self.run)["return"]


def steps_of(back_ends: BackEnds, given: Given) -> list[Step]:
    """In the order of the stages, where the cheap ones come first so that a bad clip costs little."""
    prompted = back_ends.walkability_model == "sam2"
    geometry: list[Callable[..., object]] = [follow_poses if given.poses else solve_camera]
    ground: Callable[..., object] = find_ground
    lift: Callable[..., object] = lift_masks
    place: Callable[..., object] = place_people
    if back_ends.geometry_model != "corners" and not given.poses:
        from footfall.pipeline.steps.dense import (  # they import torch, which `light` may never need
            cameras,
            depth,
            lifting,
            people,
        )
        from footfall.pipeline.steps.dense.ground import fit_ground, fit_ground_unaided

        geometry, place = [depth.estimate_depth, cameras.read_cameras], people.lift_people
        ground = fit_ground_unaided if prompted else fit_ground
        lift = lift_masks if back_ends.lifting_method == "rays" else lifting.lift_depth
    return [
        Step("motion", check_motion),
        Step("motion", rectify_frames if given.calibration else straighten_frames),
        Step("people", glimpse_boxes if given.boxes else glimpse_people),
        Step("people", take_boxes if given.boxes else detect_people),
        *(Step("geometry", each) for each in geometry),
        Step("ground", take_links if given.boxes else link_people),
        Step("ground", ground),
        Step("ground", place),
        Step("ground", measure_pace),
        Step("walkability", segment_ground if prompted else score_ground),
        Step("map", lift),
        Step("map", fuse_map),
        Step("tracks", track_people),
    ]


class ClipRun:
    """One clip's results. Each comes from the cache or is computed; frames are decoded only if one needs them."""

    def __init__(
        self,
        sampler: Sampler,
        ticks: range,
        settings: Settings,
        cache: Cache,
        network: Callable[[type], object],
        shot: Shot | None = None,
    ) -> None:
        self._sampler, self._ticks, self._cache, self._network = sampler, ticks, cache, network
        self._settings = settings
        self._models = {model.interface: model for model in models_of(settings).values()}
        given = sampler.video.given
        self._files: dict[type, Stored | None] = {CameraPath: given.poses, GivenBoxes: given.boxes}
        self._steps = {step.gives: step for step in steps_of(self._settings.back_ends, given)}
        self.steps = tuple(step for kind, step in self._steps.items() if issubclass(kind, Result))
        self._at_hand: dict[type, Any] = {type(section): section for section in vars(self._settings).values()}
        self._at_hand[Shot] = shot or Shot()
        if given.calibration:
            self._at_hand[Calibrated] = Calibrated(given.calibration, sampler.video.upright_size)

    @cached_property
    def decoded(self) -> Decoded:
        return self._sampler.frames(self._ticks, self._settings.decoding.frame_pixels)

    @property
    def frames(self) -> Frames:
        return self._argument(Frames)

    def cached[R: Result](self, kind: type[R]) -> R | None:
        try:
            return self._cache.get(self._steps[kind].run.__name__, self._key(kind), kind)
        except WeightsError:  # without the file, no entry can be told to be its work
            return None

    def result[R: Result](self, kind: type[R]) -> R:
        if kind not in self._at_hand:
            result = self.cached(kind)
            self._at_hand[kind] = result or self.call(self._steps[kind])
            if result is None:
                self._cache.put(self._steps[kind].run.__name__, self._key(kind), self._at_hand[kind])
        return self._at_hand[kind]

    def call(self, step: Step) -> Any:
        """Run it on what it reads, with no cache for its own result."""
        return step.run(*map(self._argument, step.reads))

    def _argument(self, kind: type) -> Any:
        if kind is Decoded:
            return self.decoded
        if kind in self._models:
            return self._network(kind)
        if issubclass(kind, Result):
            return self.result(kind)
        if file := self._files.get(kind):
            arrays: Any = self._cache.get(CACHE_FOLDER, file.digest, kind)
            if arrays is None:
                raise SourceError(file.location, f"what was read of {file.location} has left the cache; run again")
            return replace(arrays, location=file.location)
        if kind not in self._at_hand:
            self._at_hand[kind] = self.call(self._steps[kind])
        return self._at_hand[kind]

    def _key(self, kind: type) -> str:
        if kind is Decoded:
            return key_of(self._sampler.video.source_id, self._ticks.start, self._ticks.stop, self._settings.decoding)
        if kind in self._steps:
            return key_of(VERSION, self._steps[kind].run.__name__, *map(self._key, self._steps[kind].reads))
        if kind in self._models:
            return self._models[kind].key
        if file := self._files.get(kind):
            return file.digest
        return key_of(self._at_hand[kind])
