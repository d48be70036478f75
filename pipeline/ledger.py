"""The books of an ingest: which sources a dataset has, what is left to do, and recording what comes back.

The catalogue is the only record. A clip is listed as soon as it is cut, as needing ingest, so that resuming is just
doing what the catalogue still asks for.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from ..schemas import Clip, DatasetWriter, Manifest
from .clips import Edits, cut_clips, find_shots
from .gates import NEEDS_INGEST, TOO_SHORT, judge
from .recipe import describe_models, recipe_of
from .settings import Settings, Stage, comes_after
from .sources import SourceError, Video, find_videos, identify
from .thresholds import Gates


class SettingsError(Exception):
    """The settings cannot be applied to this dataset."""


def recorded_settings(manifest: Manifest) -> Settings:
    known = Settings().flat()
    return Settings().changed({name: value for name, value in manifest.settings.items() if name in known})


def recorded_video(manifest: Manifest, source_id: str) -> Video:
    return Video(**manifest.sources[source_id])


def rejudge(writer: DatasetWriter, gates: Gates) -> None:
    """Record the thresholds, and give every clip the verdict that follows from them."""
    writer.describe(settings=writer.manifest.settings | asdict(gates))
    for clip in list(writer.clips.values()):
        if (judged := judge(clip, gates, clip.complete)).reasons != clip.reasons:
            writer.update(judged)


class Ledger:
    """videos: the sources of this run by id. failures: what could not be read or processed."""

    def __init__(self, writer: DatasetWriter, names: Iterable[str], settings: Settings) -> None:
        self.writer, self.settings, self._recipe = writer, settings, recipe_of(settings)
        self.videos: dict[str, Video] = {}
        self.failures: list[SourceError] = []
        for found in find_videos(names):
            try:
                self._admit(found)
            except SourceError as error:
                self.failures.append(error)
        self.changes = self._adopt_settings()

    @property
    def clips(self) -> list[Clip]:
        """Those of this run's sources."""
        return [clip for clip in self.writer.clips.values() if clip.source_id in self.videos]

    def uncut(self) -> list[Video]:
        cut = {clip.source_id for clip in self.clips}
        return [video for video in self.videos.values() if video.source_id not in cut]

    def cut(self, video: Video, edits: Sequence[Edits]) -> None:
        self._record(video)
        for clip in cut_clips(video, find_shots(edits), self.settings.cutting, self._recipe):
            self.writer.add(clip)

    def unfinished(self, until: Stage, keep_rejected: bool) -> list[Clip]:
        """The clips that have farther to go."""
        goal = "tracks" if until == "gates" else until
        return [
            clip
            for clip in self.clips
            if TOO_SHORT not in clip.reasons
            and (keep_rejected or NEEDS_INGEST in clip.reasons)
            and comes_after(goal, str(clip.measurements["last_stage"]))
        ]

    def _admit(self, found: str | SourceError) -> None:
        if isinstance(found, SourceError):
            raise found
        source_id = identify(found)
        if source_id in self.videos:
            return
        if source_id in self.writer.manifest.sources:
            self.videos[source_id] = replace(recorded_video(self.writer.manifest, source_id), location=found)
        else:
            from .video import probe  # a rerun that finds nothing new need not load a decoder

            self.videos[source_id] = probe(found, source_id)

    def _record(self, video: Video) -> None:
        self.writer.describe(sources={video.source_id: asdict(video)})

    def _adopt_settings(self) -> dict[str, tuple[Any, Any]]:
        """Make these the dataset's settings, and return those that changed. Clips that others made are cut again."""
        old, new = self.writer.manifest.settings, self.settings.flat()
        changes = {name: (old[name], value) for name, value in new.items() if old.get(name, value) != value}
        stale = [clip for clip in self.writer.clips.values() if clip.origin == "video" and clip.recipe != self._recipe]
        if absent := sorted({clip.source for clip in stale if clip.source_id not in self.videos}):
            raise SettingsError(
                f"The dataset was made with {describe_changes(changes) or 'another version of Footfall'}, and two kinds "
                f"of clip must not mix. Keep to its settings, write another dataset, or name all of its sources so "
                f"that all are made again. Not named: {', '.join(absent[:3])}{', ...' * (len(absent) > 3)}"
            )
        for clip in stale:
            self.writer.remove(clip.clip_id)
        for video in self.videos.values():
            if video.source_id in self.writer.manifest.sources:
                self._record(video)
        self.writer.describe(settings=old | new, models=self.writer.manifest.models | describe_models(self.settings))
        rejudge(self.writer, self.settings.gates)
        return changes


def describe_changes(changes: Mapping[str, tuple[Any, Any]]) -> str:
    return ", ".join(f"{name} {old} (now {new})" for name, (old, new) in changes.items())
