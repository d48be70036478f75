"""Adding a crowd recording to a dataset, once."""

import hashlib
import math
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ...schemas import FRAME_RATE_HZ, Clip, DatasetWriter, split_of
from ...schemas.rows import Rows
from ..ledger import of_sources
from ..sources import SourceError
from .episodes import FRAMES, LEAST_REACH_M, Recording, reach_m
from .sightings import Sightings, read_sightings
from .tracks import Track, check_pace, resample
from .walls import Walls, read_walls

USUAL_FPS = 25.0
WALL_SUFFIXES = (".map.png", ".H.txt")


@dataclass(frozen=True)
class Options:
    fps: float | None = None
    """Frame numbers a second. By default 25, or the rate at which the dataset already holds the recording."""
    split: str | None = None
    """The split of every episode. By default a recording keeps its split, and a new one gets that of its hash."""
    map: str | None = None
    """A picture of the walls, white on black. By default NAME.map.png beside NAME.txt, if it is there."""
    homography: str | None = None
    """A 3 x 3 matrix from the picture's (row, column, 1) to metres. By default NAME.H.txt."""
    licence: str | None = None
    """The recordings' licence, for the catalogue."""
    any_pace: bool = False
    """Accept a recording whose people really do run or crawl."""
    replace: bool = False
    """Replace a recording that the dataset holds at another frame rate, or with other walls."""

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise ValueError(f"--fps must be a number above 0, not {self.fps:g}")
        if self.split is not None and self.split.strip() in ("", "all"):
            raise ValueError(f"--split must be a name such as train, val or test, not {self.split!r}")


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


def find_recordings(names: Iterable[str]) -> list[str]:
    """The files, less the wall maps and homographies of others among them, which a glob picks up too."""
    paths = dict.fromkeys(str(Path(name).expanduser().absolute()) for name in names)
    companions = {companion for path in paths for companion in _companions(path)}
    return [path for path in paths if path not in companions]


def import_recording(writer: DatasetWriter, location: str, options: Options) -> Imported:
    """Add an episode for each person who walks far enough. A SourceError leaves the dataset as it was."""
    sightings = read_sightings(location)
    source_id = sightings.source_id
    known = Source(**writer.manifest.sources[source_id]) if source_id in writer.manifest.sources else None
    source = known or Source(os.fsencode(location).decode(errors="replace"), USUAL_FPS, split_of(source_id))
    fps = float(options.fps or source.fps)
    if not options.any_pace and not (known and known.fps == fps):
        check_pace(sightings, fps)
    recording = Recording(resample(sightings, fps), _walls(sightings, options))
    if not recording.walkers:
        cause = f"nobody gets {LEAST_REACH_M:g} m from where they are after 2 s, at {fps:g} frames a second"
        raise SourceError(location, f"{cause}; the columns must be frame, id, x, y, in metres")

    walls = recording.walls.digest if recording.walls else None
    source = Source(source.location, fps, options.split or source.split, options.licence or source.licence, walls)
    if known and known.recipe != source.recipe and not options.replace:
        held = "with other walls" if known.walls else "without walls"
        held = f"at {known.fps:g} frames a second, not {fps:g}" if known.fps != fps else held
        raise SourceError(location, f"the dataset holds this recording {held}; pass --replace to import it anew")
    new = _store(writer, source_id, source, recording)
    return Imported(location, source, len({track.person for track in recording.tracks}), len(recording.walkers), new)


def _store(writer: DatasetWriter, source_id: str, source: Source, recording: Recording) -> int:
    """Returns how many episodes are new. Old rows change first, so that no commit on the way mixes splits or rates."""
    with writer.together():
        writer.describe(sources={source_id: asdict(source)})
        for clip in Rows(of_sources(writer.catalogue, [source_id])).values():
            if clip.recipe == source.recipe:
                writer.update(replace(clip, split=source.split, licence=source.licence))
            else:
                writer.remove(clip.clip_id)
    before = len(writer.clips)
    for walker in recording.walkers:
        if (clip := _clip_of(walker, source_id, source)).clip_id not in writer.clips:
            writer.add(clip, recording.episode(clip.clip_id, walker))
    return len(writer.clips) - before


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


def _companions(location: str) -> list[str]:
    path = Path(location)
    return [str(path.parent / (path.stem + suffix)) for suffix in WALL_SUFFIXES]


def _walls(sightings: Sightings, options: Options) -> Walls | None:
    """A homography that merely lies beside the recording asks for nothing."""
    picture, homography = _companions(sightings.location)
    if options.map or options.homography or Path(picture).exists():
        return read_walls(options.map or picture, options.homography or homography, sightings.xy)
    return None
