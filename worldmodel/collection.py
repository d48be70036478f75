"""A collection: shards of transitions in a folder, or at any URI that fsspec opens.

collection.json                  the settings
SPLIT/simulated-*.parquet        rollouts behind the keep-out
SPLIT/footage-*.parquet          one real clip each
blocked/SPLIT/simulated-*.parquet    which steps were blocked. Training never opens these
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..perception.encoding import Encoding
from ..perception.weights import DINOV2
from ..schemas.folder import Folder
from ..schemas.parquet import read_parquet
from .folders import read_file, read_json
from .settings import Driving
from .transitions import Transitions, encode_table

MARKER = "collection.json"
SIMULATED, FOOTAGE = "simulated", "footage"


@dataclass(frozen=True)
class Collecting:
    encoding: Encoding
    driving: Driving
    seed: int
    encoder: str = f"{DINOV2.repository}@{DINOV2.revision}"


class Tally(NamedTuple):
    transitions: int  # simulated ones
    blocked: int
    real_clips: int


class Collection:
    def __init__(self, location: str) -> None:
        self.folder = Folder(location)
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
