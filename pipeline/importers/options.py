"""What a user may have to say about a recording of a crowd."""

from dataclasses import dataclass
from typing import Literal

from footfall.config.settings import Config
from footfall.config.values import Location, Positive
from footfall.errors import SetupError
from footfall.schemas.clip import SPLITS, usual_split


@dataclass(frozen=True)
class Options(Config):
    fps: Positive | None = None
    """Frame numbers a second. By default what the file states, else the rate at which the dataset holds it, else 25."""
    unit: Literal["m", "dm", "cm", "mm", "ft", "inch"] | None = None
    """Of x and y. By default what the file states, else metres."""
    frame_column: str | None = None
    """The column of frame numbers: its name in the header, or its number from 1. By default the header tells."""
    time_column: str | None = None
    """Likewise, a column of times in place of frames: in seconds, unless its name has another unit."""
    id_column: str | None = None
    """Likewise, the column that tells people apart."""
    x_column: str | None = None
    """Likewise."""
    y_column: str | None = None
    """Likewise."""
    split: str | None = None
    """The split of every episode. By default a recording keeps its split, and a new one gets that of its hash."""
    map: Location | None = None
    """A picture of the walls, white on black. By default NAME.map.png beside NAME.txt, if it is there."""
    homography: Location | None = None
    """A 3 x 3 matrix from the picture's (row, column, 1) to metres. By default NAME.H.txt."""
    licence: str | None = None
    """The recordings' licence, for the catalogue."""
    any_pace: bool = False
    """Accept a recording whose people really do run or crawl."""
    replace: bool = False
    """Replace a recording that the dataset holds with other rows, at another frame rate, or with other walls."""

    def check(self) -> None:
        if self.split is not None and usual_split(self.split) not in SPLITS:
            raise SetupError(f"split must be train, val or test, not {self.split!r}")
