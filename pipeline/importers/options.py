"""What a user may have to say about a recording of a crowd."""

from dataclasses import dataclass

from footfall.config.settings import Config
from footfall.config.values import Location, Positive
from footfall.errors import SetupError
from footfall.schemas.clip import SPLITS, usual_split


@dataclass(frozen=True)
class Options(Config):
    fps: Positive | None = None
    """Frame numbers a second. By default 25, or the rate at which the dataset already holds the recording."""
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
