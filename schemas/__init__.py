"""The episode types, and reading and writing datasets of them."""

from .clip import Clip, split_of
from .dataset import Dataset, open_dataset
from .episode import FRAME_RATE_HZ, Episode, People, Walker
from .errors import DatasetError, RefusedError
from .ground_map import CELL_M, Grid, GroundMap
from .manifest import FORMAT_VERSION, Manifest
from .summary import stats
from .verification import verify
from .writer import DatasetWriter

__all__ = [
    "CELL_M",
    "FORMAT_VERSION",
    "FRAME_RATE_HZ",
    "Clip",
    "Dataset",
    "DatasetError",
    "DatasetWriter",
    "Episode",
    "Grid",
    "GroundMap",
    "Manifest",
    "People",
    "RefusedError",
    "Walker",
    "open_dataset",
    "split_of",
    "stats",
    "verify",
]
