"""A collection: shards of transitions in a folder, or at any URI that fsspec opens.

collection.json                  the settings
SPLIT/simulated-*.parquet        rollouts behind the keep-out
SPLIT/footage-*.parquet          one real clip each
blocked/SPLIT/simulated-*.parquet    which steps were blocked. Training never opens these
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from footfall.config.values import Location
from footfall.runs.records import read_file, read_json
from footfall.schemas.parquet import read_parquet
from footfall.storage.folder import Folder
from footfall.worldmodel.data.transitions import Transitions, encode_table
from footfall.worldmodel.settings import Collecting

MARKER = "collection.json"
SIMULATED, FOOTAGE = "simulated", "footage"


class Tally(NamedTuple):
    transitions: int  # simulated ones
    blocked: int
    real_clips: int


class Collection:
    def __init__(self, location: Location | Folder) -> None:
        self.folder = location if isinstance(location, Folder) else Folder(location)
        self.settings = read_json(self.folder, MARKER, Collecting)

    def shards(self, split: str, kind: str = "") -> list[str]:
        names = self.folder.names(split)
        return [f"{split}/{name}" for name in names if name.startswith(kind) and name.endswith(".parquet")]

    def read(self, shard: str) -> Transitions:
        with self.folder.blaming(shard, pa.ArrowException, OSError, KeyError, ValueError):
            return Transitions.decode(read_file(self.folder, shard))

    def blocked(self, shard: str) -> np.ndarray:
        """(F,) whether the step from each frame was blocked."""
        with self.folder.blaming(f"blocked/{shard}", pa.ArrowException, OSError, KeyError, ValueError):
            return read_parquet(read_file(self.folder, f"blocked/{shard}"))["blocked"].to_numpy()

    def tally(self, split: str) -> Tally:
        flags, driving = [self.blocked(shard) for shard in self.shards(split, SIMULATED)], self.settings.driving
        transitions = len(flags) * driving.shard_rollouts * driving.rollout_steps
        return Tally(transitions, int(sum(each.sum() for each in flags)), len(self.shards(split, FOOTAGE)))

    def write(self, shard: str, transitions: Transitions, blocked: np.ndarray | None = None) -> None:
        """The shard's own file comes last, and says that it is done."""
        if blocked is not None:
            self.folder.write(f"blocked/{shard}", encode_table({"blocked": blocked}))
        self.folder.write(shard, transitions.encode())
