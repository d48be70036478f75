"""The episode types, and reading and writing datasets of them."""

from .clip import Clip, split_of
from .episode import FRAME_RATE_HZ, Episode, People, Walker
from .errors import DatasetError
from .ground_map import CELL_M, Grid, GroundMap

__all__ = [
    "CELL_M",
    "FRAME_RATE_HZ",
    "Clip",
    "DatasetError",
    "Episode",
    "Grid",
    "GroundMap",
    "People",
    "Walker",
    "split_of",
]
