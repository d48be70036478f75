"""The books of an ingest: which sources a dataset has, under which settings, and what is left to do.

The catalogue is the only record. A clip is listed as soon as it is cut, as needing ingest, so that resuming is just
doing what the catalogue still asks for.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import takewhile
from typing import Any, get_args

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from footfall.config.extensions import RECORDED
from footfall.errors import DatasetError, SetupError
from footfall.pipeline.cache import Cache
from footfall.pipeline.clips import SHOT_START, Edits, cut_clips, find_shots, labelled, sections, split_clip, ticks_of
from footfall.pipeline.gates.thresholds import Gates
from footfall.pipeline.gates.verdicts import NEEDS_INGEST, TOO_SHORT, failed_gates, judge
from footfall.pipeline.recipe import describe_models, recipe_of
from footfall.pipeline.settings import Settings, Stage, comes_after
from footfall.pipeline.sources.videos import Video
from footfall.pipeline.steps.ground.shot import Shot
from footfall.schemas import FRAME_RATE_HZ, Clip, Manifest
from footfall.schemas.catalogue import of_sources
from footfall.schemas.clip import EXCLUDED, LOST, with_exclusion
from footfall.schemas.manifest import MANIFEST
from footfall.schemas.rows import Rows
from footfall.storage.writing.writer import DatasetWriter

# The manifest holds this setting only while a video waits to be cut again: the spans that were excluded, by source.
EXCLUDED_SPANS = "excluded_spans"


def recorded_settings(manifest: Manifest) -> Settings:
    return _recorded(manifest, Settings().flat())


def recorded_gates(manifest: Manifest) -> Gates:
    """The other settings are left unread: in a dataset of the user's own they may mean anything."""
    return _recorded(manifest, Gates().own()).gates


def _recorded(manifest: Manifest, names: Container[str]) -> Settings:
    try:
        return Settings().changed(
            **{name: _recorded_value(name, value) for name, value in manifest.settings.items() if name in names}
        )
    except (ValueError, TypeError, LookupError) as error:
        raise DatasetError(f"{MANIFEST}: has an impossible setting, {error}") from error


def _recorded_value(name: str, value: Any) -> Any:
    """A dataset may be anybody's, so code that it names is never imported."""
    codes = [value] if name == "people_model" and value not in ("detr", "yolo11") else []
    for code in codes + ([each[-1] for each in value] if name == "added_gates" else []):
        if not re.fullmatch(RECORDED, str(code)):
            raise ValueError(f"{name}: {code!r:.80} is not a record of an extension")
    return value


def recorded_seconds(cache: Cache, clip_id: str) -> dict[str, float]:
    """How long each stage took on a clip. That differs from run to run, so it is kept out of the catalogue."""
    return cache.get("seconds", clip_id, dict[str, float]) or {}


def record_seconds(cache: Cache, clip_id: str, seconds: Mapping[str, float]) -> None:
    """A stage that was read from the cache keeps the time that it took to compute."""
    old = recorded_seconds(cache, clip_id)
    cache.put("seconds", clip_id, old | {stage: max(new, old.get(stage, 0)) for stage, new in seconds.items()})


def recorded_videos(manifest: Manifest) -> dict[str, Video]:
    """A dataset may have sources of other kinds too."""
    try:
        return {key: msgspec.convert(each, Video) for key, each in manifest.sources.items() if "first_s" in each}
    except msgspec.ValidationError as error:
        raise DatasetError(f"{MANIFEST}: describes a video wrongly: {error}") from error


def rejudge(writer: DatasetWriter, gates: Gates) -> None:
    """Record the thresholds, and give every clip the verdict that follows from them."""
    for clip in writer.clips.values():
        if (judged := judge(clip, gates, clip.complete)).reasons != clip.reasons:
            writer.update(judged)
    if gates != recorded_gates(writer.manifest):
        writer.describe(settings=writer.manifest.settings | gates.record())


def unfinished(catalogue: pa.Table, until: Stage, keep_rejected: bool) -> pa.Table:
    """The rows of the clips that have farther to go."""
    if "last_stage" not in catalogue.column_names:
        return catalogue[:0]
    behind = [stage for stage in get_args(Stage) if comes_after("tracks" if until == "gates" else until, stage)]
    verdict = pc.binary_join(catalogue["reasons"], "")
    wanted = pc.invert(pc.starts_with(verdict, TOO_SHORT)) if keep_rejected else pc.equal(verdict, NEEDS_INGEST)
    is_behind = pc.is_in(catalogue["last_stage"], pa.array(behind, pa.string()))
    if until == "shards":  # a gate that was added since may ask more of a clip that has been through every stage
        is_behind = pc.or_(is_behind, pc.equal(verdict, NEEDS_INGEST))
    return catalogue.filter(pc.and_(wanted, is_behind))


class Ledger:
    def __init__(self, writer: DatasetWriter, settings: Settings) -> None:
        self.writer, self.settings, self.recipe = writer, settings, recipe_of(settings)
        self.known = recorded_videos(writer.manifest)

    def adopt_settings(self, named: Mapping[str, Video], gone: Collection[str] = ()) -> str:
        """Make these the dataset's settings, and say which changed. Clips that other settings made are cut again.

        gone: videos to remove, which need not be named.
        """
        old, new = self.writer.manifest.settings, self.settings.record()
        changed = [name for name in new if old.get(name, new[name]) != new[name] and name != "added_gates"]
        changes = ", ".join(f"{name} {old[name]} (now {new[name]})" for name in changed)
        gates, before = self.settings.gates, recorded_gates(self.writer.manifest)
        codes = {each.code for each in before.added_gates}
        unmeasured = {each.threshold[4:]: None for each in gates.added_gates if each.code not in codes}
        rows = of_sources(self.writer.catalogue, self.known.keys() - gone)
        stale = rows.filter(pc.not_equal(rows["recipe"], self.recipe))
        affected = set((rows if unmeasured else stale)["source_id"].to_pylist())
        if absent := sorted(self.known[each].name for each in affected - named.keys()):
            raise SetupError(
                f"The dataset was made with {changes or 'other weights or gates, or another version of Footfall'}, and "
                f"two kinds of clip must not mix. Keep to its settings, write another dataset, or name all of its "
                f"sources so that all are made again. Not named: {', '.join(absent[:3])}{', ...' * (len(absent) > 3)}"
            )
        self.writer.repair([*named, *gone])
        for source_id in gone:
            self.writer.remove_source(source_id)
            del self.known[source_id]
        self._forget_clips(set(stale["source_id"].to_pylist()))
        with self.writer.together():
            for clip in Rows(of_sources(self.writer.catalogue, self.known)).values() if unmeasured else ():
                self.writer.update(replace(clip, measurements={**clip.measurements, **unmeasured}))
            if gates != before or LOST in pc.unique(pc.list_flatten(self.writer.catalogue["reasons"])).to_pylist():
                rejudge(self.writer, gates)
        manifest = self.writer.manifest
        self.writer.describe(settings=manifest.settings | new, models=manifest.models | describe_models(self.settings))
        return changes

    def record(self, videos: Iterable[Video]) -> None:
        """Note where each video now is and what is known of it, and bring its clips into line with that."""
        news = {video.source_id: video for video in videos}
        old = {source_id: self.known[source_id] for source_id in news.keys() & self.known.keys()}
        self._forget_clips({source_id for source_id in old if _makings(old[source_id]) != _makings(news[source_id])})
        relabelled = [key for key in old if (old[key].name, old[key].facts) != (news[key].name, news[key].facts)]
        for clip in Rows(of_sources(self.writer.catalogue, relabelled)).values():
            self.writer.update(labelled(clip, news[clip.source_id]))
        self._describe(replace(video, cut_for=self.known.get(key, video).cut_for) for key, video in news.items())

    def uncut(self, source_ids: Iterable[str]) -> list[Video]:
        return [self.known[each] for each in source_ids if self.known[each].cut_for != self.recipe]

    def cut(self, video: Video, edits: Mapping[range, Edits]) -> list[Clip]:
        """List the clips that the sections searched so far settle, and return the new ones.

        A new clip is excluded if it shows any part of one that was.
        """
        searched = {section: edits[section] for section in takewhile(edits.__contains__, sections(video))}
        clips = cut_clips(video, find_shots(video, searched), self.settings.cutting, self.recipe) if searched else []
        if not (whole := len(searched) == len(sections(video))):
            # The last shot may go on, and then its last clip will be another.
            reached = max((section.stop for section in searched), default=0)
            clips = [each for each in clips if each.reasons == (NEEDS_INGEST,) and ticks_of(each).stop < reached]
        excluded = self._excluded_spans()
        spans = excluded.pop(video.source_id, [])
        new = [
            with_exclusion(clip, any(start < clip.end_s and clip.start_s < end for start, end in spans))
            for clip in clips
            if clip.clip_id not in self.writer.clips
        ]
        for clip in new:
            self.writer.add(clip)
        if whole:
            self._describe([replace(video, cut_for=self.recipe)])
            self._note_excluded_spans(excluded)
        return new

    def split(self, clip: Clip, spans: Sequence[range]) -> list[Clip]:
        """Put the sound parts of a rejected clip in its place, and return those that wait."""
        parts = split_clip(self.known[clip.source_id], clip, spans)
        with self.writer.together():
            self.writer.remove(clip.clip_id)
            for part in parts:
                self.writer.add(part)
        return [part for part in parts if part.reasons == (NEEDS_INGEST,)]

    def loans(self, unsure: Sequence[Clip]) -> list[Shot]:
        """For each, what the sound clips of its shot can lend."""
        lenders = defaultdict(list)
        for clip in Rows(of_sources(self.writer.catalogue, {each.source_id for each in unsure})).values():
            if failed_gates(clip.measurements, self.settings.gates) == []:
                lenders[clip.source_id, clip.measurements.get(SHOT_START)].append(clip.measurements)
        return [Shot.lent_by(lenders[clip.source_id, clip.measurements.get(SHOT_START)]) for clip in unsure]

    def waiting(self, source_ids: Iterable[str], until: Stage, keep_rejected: bool) -> pa.Table:
        return unfinished(of_sources(self.writer.catalogue, source_ids), until, keep_rejected)

    def _describe(self, videos: Iterable[Video]) -> None:
        news = {video.source_id: video for video in videos if self.known.get(video.source_id) != video}
        self.known |= news
        self.writer.describe(sources={source_id: asdict(video) for source_id, video in news.items()})

    def _forget_clips(self, source_ids: set[str]) -> None:
        """The writer may commit at any step, so a video is marked as uncut before it loses a clip."""
        self._describe([replace(self.known[each], cut_for="") for each in source_ids])
        clips, excluded = Rows(of_sources(self.writer.catalogue, source_ids)), self._excluded_spans()
        for clip in clips.values():
            if EXCLUDED in clip.reasons:
                excluded[clip.source_id] = [*excluded.get(clip.source_id, []), (clip.start_s, clip.end_s)]
        self._note_excluded_spans(excluded)
        for clip_id in clips:
            self.writer.remove(clip_id)

    def _excluded_spans(self) -> dict[str, list[tuple[float, float]]]:
        return dict(self.writer.manifest.settings.get(EXCLUDED_SPANS, {}))

    def _note_excluded_spans(self, spans: Mapping[str, object]) -> None:
        others = {name: value for name, value in self.writer.manifest.settings.items() if name != EXCLUDED_SPANS}
        self.writer.describe(settings=others | ({EXCLUDED_SPANS: spans} if spans else {}))


def _makings(video: Video) -> tuple[Any, ...]:
    """The facts that decide which clips a video gives, and what they become."""
    facts = [video.facts_at(run.start / FRAME_RATE_HZ) for run in video.wanted]
    return video.wanted, video.given.content, [(each.focal_px, each.camera_height_m) for each in facts]
