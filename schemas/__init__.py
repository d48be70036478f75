"""What the data is: the episode's types, its tables and its manifest.

Reading and writing are `footfall.storage`'s work. They can be imported from here too, and load when first asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from footfall.errors import DatasetError, RefusedError
from footfall.schemas.clip import Clip, split_of
from footfall.schemas.episode import FRAME_RATE_HZ, Episode, People, Walker
from footfall.schemas.ground_map import CELL_M, Grid, GroundMap
from footfall.schemas.manifest import FORMAT_VERSION, Manifest

if TYPE_CHECKING:
    from footfall import Dataset, DatasetWriter, open_dataset, stats, verify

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


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("footfall"), name)
