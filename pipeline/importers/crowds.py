"""Adding a crowd recording to a dataset, once."""

import hashlib
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from footfall.errors import SourceError
from footfall.pipeline.importers.episodes import FRAMES, LEAST_REACH_M, Recording, reach_m
from footfall.pipeline.importers.files import SUFFIXES, companions
from footfall.pipeline.importers.options import Options
from footfall.pipeline.importers.sightings import Sightings, read_sightings
from footfall.pipeline.importers.tracks import Track, check_pace, resample
from footfall.pipeline.importers.walls import Walls, read_walls
from footfall.schemas import FRAME_RATE_HZ, Clip, split_of
from footfall.schemas.catalogue import of_sources
from footfall.schemas.clip import usual_split
from footfall.schemas.rows import Rows
from footfall.storage.writing.writer import DatasetWriter

USUAL_FPS = 25.0


@dataclass(frozen=True)
class Source:
    """A recording's entry in the manifest. walls: a hash of its map."""

    location: str
    fps: float
    split: str
    licence: str | None = None
    walls: str | None = None
    origin: str = "crowds"

    @property
    def recipe(self) -> str:
        return hashlib.sha256(f"{self.fps} {self.walls}".encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Imported:
    """What became of one file. `new` counts the episodes that the dataset did not have."""

    location: str
    source: Source
    people: int
    episodes: int
    new: int


def import_recording(writer: DatasetWriter, location: str, options: Options) -> Imported:
    """Add an episode for each person who walks far enough. A SourceError leaves the dataset as it was."""
    if Path(location).is_dir():
        raise SourceError(location, f"this folder holds no recordings, whose names end in {', '.join(SUFFIXES)}")
    sightings = read_sightings(location, options)
    source_id = sightings.source_id
    known = Source(**writer.manifest.sources[source_id]) if source_id in writer.manifest.sources else None
    name, held = os.fsencode(location).decode(errors="replace"), writer.manifest.sources
    earlier = [
        key
        for key in held
        if key != source_id and (held[key].get("origin"), held[key].get("location")) == ("crowds", name)
    ]
    if earlier and not known and not options.replace:
        cause = "the dataset holds other rows from this path. If this is that recording, edited, pass --replace"
        raise SourceError(location, f"{cause}. If it is a new one, give it a name of its own")
    source = known or (Source(**held[earlier[0]]) if earlier else Source(name, USUAL_FPS, split_of(source_id)))
    fps = float(sightings.fps or source.fps)
    if not options.any_pace and not (known and known.fps == fps):
        check_pace(sightings, fps)
    recording = Recording(resample(sightings, fps), _walls(sightings, options))
    if not recording.walkers:
        cause = f"nobody gets {LEAST_REACH_M:g} m from where they are after 2 s, at {fps:g} frames a second"
        raise SourceError(location, f"{cause}; check the columns, --unit and --fps")

    walls = recording.walls.digest if recording.walls else None
    source = Source(
        source.location, fps, usual_split(options.split or source.split), options.licence or source.licence, walls
    )
    if known and known.recipe != source.recipe and not options.replace:
        how = "with other walls" if known.walls else "without walls"
        how = f"at {known.fps:g} frames a second, not {fps:g}" if known.fps != fps else how
        raise SourceError(location, f"the dataset holds this recording {how}; pass --replace to import it anew")
    writer.repair([source_id, *earlier])
    new = _store(writer, source_id, source, recording, earlier if options.replace else [])
    return Imported(location, source, len({track.person for track in recording.tracks}), len(recording.walkers), new)


def _store(writer: DatasetWriter, source_id: str, source: Source, recording: Recording, replaced: list[str]) -> int:
    """Returns how many episodes are new. Old rows change first, so that no commit on the way mixes splits or rates."""
    with writer.together():
        for key in replaced:
            writer.remove_source(key)
        writer.describe(sources={source_id: asdict(source)})
        for clip in Rows(of_sources(writer.catalogue, [source_id])).values():
            if clip.recipe == source.recipe:
                writer.update(replace(clip, split=source.split, licence=source.licence))
            else:
                writer.remove(clip.clip_id)
    new = 0
    for walker in recording.walkers:
        if writer.lacks((clip := _clip_of(walker, source_id, source)).clip_id):
            writer.restore(clip, recording.episode(clip.clip_id, walker))
            new += 1
    return new


def _clip_of(walker: Track, source_id: str, source: Source) -> Clip:
    return Clip(
        f"{source_id}-{walker.first_tick:06d}-{walker.person}",
        source=source.location,
        source_id=source_id,
        start_s=walker.first_tick / FRAME_RATE_HZ,
        end_s=(walker.first_tick + FRAMES) / FRAME_RATE_HZ,
        split=source.split,
        origin="crowds",
        licence=source.licence,
        recipe=source.recipe,
        measurements={
            "walker_id": walker.person,
            "walker_present_s": min(len(walker.xy), FRAMES) / FRAME_RATE_HZ,
            "walker_reach_m": reach_m(walker),
        },
    )


def _walls(sightings: Sightings, options: Options) -> Walls | None:
    """A homography that merely lies beside the recording asks for nothing."""
    picture, homography = companions(sightings.location)
    if options.map or options.homography or Path(picture).exists():
        return read_walls(os.fspath(options.map or picture), os.fspath(options.homography or homography), sightings.xy)
    return None
