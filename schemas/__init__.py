"""The episode types, and reading and writing datasets of them.

Importing this costs only numpy. Arrow, zarr and fsspec load when a dataset is first touched.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .clip import Clip, split_of
from .dataset import Dataset, open_dataset
from .episode import FRAME_RATE_HZ, Episode, People, Walker
from .errors import DatasetError, RefusedError
from .ground_map import CELL_M, Grid, GroundMap
from .manifest import FORMAT_VERSION, Manifest

if TYPE_CHECKING:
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
_DEFERRED = {"stats": ".summary", "verify": ".verification", "DatasetWriter": ".writer"}


def __getattr__(name: str) -> Any:
    if name not in _DEFERRED:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_DEFERRED[name], __name__), name)
