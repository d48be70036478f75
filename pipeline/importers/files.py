"""From the files and folders that a user names to recordings."""

import re
from collections.abc import Iterable
from pathlib import Path

SUFFIXES = (".txt", ".csv", ".tsv", ".dat")
WALL_SUFFIXES = (".map.png", ".H.txt")
# What recordings are shipped with. ETH's come with H, groups, destinations and info.
_ABOUT = re.compile(
    r"(.*[\W_])?(read.?me|licen[cs]e|copying|citation|changelog|homography).*"
    r"|(.*\.)?h|notes?|info|groups|destinations|requirements|.*meta(data)?",
    re.IGNORECASE,
)


def find_recordings(names: Iterable[str]) -> list[str]:
    """The files, and those anywhere in the folders. A folder that has none stays, to fail by its name.

    The wall maps and homographies of others among them, which a glob picks up too, are left out.
    """
    named = [Path(name).expanduser().absolute() for name in names]
    paths = dict.fromkeys(str(path) for each in named for path in _inside(each) or [each])
    beside = {companion for path in paths for companion in companions(path)}
    return [path for path in paths if path not in beside]


def companions(location: str) -> list[str]:
    """Where a recording's picture of the walls and its homography would be."""
    path = Path(location)
    return [str(path.parent / (path.stem + suffix)) for suffix in WALL_SUFFIXES]


def _inside(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and not (path.is_dir() or _ABOUT.fullmatch(path.stem))
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
