"""Adding a crowd recording to a dataset, once."""

import hashlib
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...schemas import FRAME_RATE_HZ, Clip, DatasetWriter, split_of
from ..sources import SourceError
from .episodes import FRAMES, LEAST_REACH_M, episode_of, reach_m
from .sightings import read_sightings
from .tracks import check_pace, resample
from .walls import read_walls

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
class Imported:
    """What became of one recording. `new` counts the episodes that the dataset did not have."""

    source: str
    fps: float
    people: int
    episodes: int
    new: int
    split: str
    walls: bool


def find_recordings(names: Iterable[str]) -> list[str]:
    """The files, less the wall maps and homographies of others among them, which a glob picks up too."""
    paths = dict.fromkeys(str(Path(name).expanduser().absolute()) for name in names)
    companions = {companion for path in paths for companion in _companions(path)}
    return [path for path in paths if path not in companions]


def import_recording(writer: DatasetWriter, location: str, options: Options) -> Imported:
    """Add an episode for each person who walks far enough. A SourceError leaves the dataset as it was."""
    sightings = read_sightings(location)
    source_id = sightings.source_id
    known = writer.manifest.sources.get(source_id, {})
    fps = options.fps or known.get("fps", USUAL_FPS)
    if not options.any_pace and fps != known.get("fps"):
        check_pace(sightings, fps)
    tracks = resample(sightings, fps)
    walkers = [track for track in tracks if reach_m(track) >= LEAST_REACH_M]
    if not walkers:
        cause = f"nobody gets {LEAST_REACH_M:g} m from where they are after 2 s, at {fps:g} frames a second"
        raise SourceError(location, f"{cause}; the columns must be frame, id, x, y, in metres")
    wall_files = _wall_files(location, options)
    walls = read_walls(*wall_files, sightings.xy) if wall_files else None

    made_with = {"fps": float(fps), "walls": walls.digest if walls else None}
    recipe = hashlib.sha256(repr(made_with).encode()).hexdigest()[:16]
    stale = [clip for clip in writer.clips.values() if clip.source_id == source_id and clip.recipe != recipe]
    if stale and not options.replace:
        held = "other walls" if known["walls"] else "no walls"
        held = f"at {known['fps']:g} frames a second, not {fps:g}" if known["fps"] != fps else f"with {held}"
        raise SourceError(location, f"the dataset holds this recording {held}; pass --replace to import it anew")
    for clip in stale:
        writer.remove(clip.clip_id)

    source = known.get("location", os.fsencode(location).decode(errors="replace"))
    split, licence = options.split or known.get("split", split_of(source_id)), options.licence or known.get("licence")
    record = {"origin": "crowds", "location": source, "split": split, "licence": licence, **made_with}
    writer.describe(sources={source_id: record})
    # The rows move first and together, so that no commit on the way leaves the recording in two splits.
    for clip in [clip for clip in writer.clips.values() if clip.source_id == source_id]:
        writer.update(replace(clip, split=split, licence=licence))
    before = len(writer.clips)
    for walker in walkers:
        clip_id = f"{source_id}-{walker.first_tick:06d}-{walker.person}"
        if clip_id not in writer.clips:
            start_s, end_s = walker.first_tick / FRAME_RATE_HZ, (walker.first_tick + FRAMES) / FRAME_RATE_HZ
            measurements = {
                "walker_id": walker.person,
                "walker_present_s": min(len(walker.xy), FRAMES) / FRAME_RATE_HZ,
                "walker_reach_m": reach_m(walker),
            }
            clip = Clip(clip_id, source, source_id, start_s, end_s, split=split, origin="crowds", licence=licence)
            clip = replace(clip, recipe=recipe, measurements=measurements)
            writer.add(clip, episode_of(clip_id, walker, tracks, walls))
    people = len({track.person for track in tracks})
    return Imported(location, fps, people, len(walkers), len(writer.clips) - before, split, walls is not None)


def _companions(location: str) -> list[str]:
    path = Path(location)
    return [str(path.parent / (path.stem + suffix)) for suffix in WALL_SUFFIXES]


def _wall_files(location: str, options: Options) -> tuple[str, str] | None:
    """The picture and its homography. A homography that merely lies beside the recording asks for nothing."""
    picture, homography = _companions(location)
    if options.map or options.homography or Path(picture).exists():
        return options.map or picture, options.homography or homography
    return None
