"""What one worker does: search a section for edits, or take a clip through the stages."""

from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from threading import Thread
from time import perf_counter

from footfall.perception.encoding import Encoding
from footfall.pipeline.cache import Cache, key_of
from footfall.pipeline.clips import SHOT_START, Edits, sound_spans, ticks_of
from footfall.pipeline.gates.verdicts import failed_gates, judge
from footfall.pipeline.ledger import record_seconds
from footfall.pipeline.recipe import VERSION
from footfall.pipeline.settings import Settings, Stage, comes_after
from footfall.pipeline.sources.videos import Video
from footfall.pipeline.steps.camera.cameras import Geometry
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.episodes import build_episode
from footfall.pipeline.steps.features import store_features
from footfall.pipeline.steps.ground.shot import Shot
from footfall.pipeline.steps.ground.stage import Ground
from footfall.pipeline.steps.map.fusion import Map
from footfall.pipeline.steps.networks import Networks
from footfall.pipeline.steps.people.track import Tracks
from footfall.pipeline.steps.results import Measurements
from footfall.pipeline.steps.wiring import ClipRun, Step
from footfall.pipeline.video.edits import find_edits
from footfall.pipeline.video.frames import Decoded
from footfall.pipeline.video.reel import Reel
from footfall.pipeline.video.sampling import Sampler
from footfall.schemas import Clip, Episode


class Processor:
    def __init__(self, dataset: str, settings: Settings, threads: int = 1, features: Encoding | None = None) -> None:
        self._cache, self._settings, self._threads = Cache(dataset), settings, threads
        self._networks, self._features = Networks(settings, threads), features
        self._decoder, self._reel = ThreadPoolExecutor(1), Reel()
        self._prepared: dict[str, tuple[ClipRun, Future[Decoded]]] = {}

    def warm_up(self) -> None:
        """Load the networks on a spare core, while the first frames are decoded."""
        Thread(target=self._networks.load_all, daemon=True).start()

    def scan(self, video: Video, section: range) -> Edits:
        """It keeps the frames, so the section's clips cost less here than on another worker."""
        key = key_of(VERSION, video.source_id, section.start, section.stop)
        edits = self._cache.get("find_edits", key, Edits)
        if edits is None:
            self._reel = Reel(video.source_id, section, self._settings.decoding.frame_pixels)
            edits = find_edits(Sampler(video, self._threads, self._reel), section)
            self._cache.put("find_edits", key, edits)
        return edits

    def open(self, video: Video, clip: Clip) -> ClipRun:
        facts = vars(video.facts_at(clip.start_s))
        settings = self._settings.changed(
            **{name: facts[name] for name in ("focal_px", "camera_height_m") if facts[name]}
        )
        shot = Shot.of(clip.measurements)
        sampler = Sampler(video, self._threads, self._reel)
        return ClipRun(sampler, ticks_of(clip), settings, self._cache, self._networks, shot)

    def prepare(self, video: Video, clip: Clip, *_: object) -> None:
        """Start decoding the clip that `process` will be given after the next, while the GPU is busy with that one."""
        run = self.open(video, clip)
        self._prepared[clip.clip_id] = run, self._decoder.submit(lambda: run.decoded)

    def process(self, video: Video, clip: Clip, until: Stage, keep_rejected: bool) -> tuple[Clip, Episode | None]:
        """The clip with its measurements and verdict, and its episode if that is to be stored."""
        run, decoded = self._prepared.pop(clip.clip_id, None) or (self.open(video, clip), None)
        if decoded:
            decoded.result()
        gates = self._settings.gates
        measurements: Measurements = {SHOT_START: clip.measurements.get(SHOT_START)}
        seconds = defaultdict[str, float](float)
        for step in run.steps:
            if comes_after(step.stage, until) or (failed_gates(measurements, gates) and not keep_rejected):
                break
            began = perf_counter()
            measurements |= run.result(step.gives).measurements | {"last_stage": step.stage}
            seconds[step.stage] += perf_counter() - began
        if not comes_after("tracks", until) and (keep_rejected or not failed_gates(measurements, gates)):
            measurements |= {
                each.threshold[4:]: float(run.call(Step("gates", each.code.load()))) for each in gates.added_gates
            }
        record_seconds(self._cache, clip.clip_id, seconds)

        rejected, episode = failed_gates(measurements, gates), None
        if until == "shards" and (keep_rejected or not rejected):
            measurements["last_stage"] = until
            # A rejected clip's geometry may be too wild for the format, and then there is nothing to keep.
            with suppress(ValueError) if rejected else nullcontext():
                parts = run.result(Detections), run.result(Ground), run.result(Map), run.result(Tracks)
                episode = build_episode(clip.clip_id, *parts)
            if self._features and not rejected:
                store_features(self._cache, clip, run.frames, self._features)
        return judge(replace(clip, measurements=measurements), gates, episode is not None), episode

    def find_sound_spans(self, video: Video, clip: Clip) -> list[range]:
        """Of a clip that was rejected for its worst moment: a zoom, a blockage, a stretch with no ground, or stairs."""
        run, gates = self.open(video, clip), self._settings.gates
        geometry = run.result(Geometry)
        if geometry.held is None or geometry.zooming is None:
            return []
        zoomed = float(geometry.measurements["zoom"] or 1) > gates.max_zoom
        if (sound := (geometry.held >= gates.min_corners) & ~(geometry.zooming & zoomed)).all():
            ground = run.result(Ground)
            assert ground.height_spread is not None and ground.grade_deg is not None
            sound = (ground.height_spread <= gates.max_height_spread) & (ground.grade_deg <= gates.max_slope_deg)
        return [] if sound.all() else sound_spans(ticks_of(clip), sound, self._settings.cutting)
