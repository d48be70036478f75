"""When each threshold and exclusion last changed, as far as one site's builds have seen.

A browser may sleep through any number of builds. By this it still tells a draft that was applied from one that waits.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec


class History(msgspec.Struct):
    """built: when the site was last written, in milliseconds, as are the times in `changed`."""

    dataset: str
    built: int = 0
    values: dict[str, float] = {}
    changed: dict[str, int] = {}


def note_build(path: Path, dataset: str, values: Mapping[str, float]) -> History:
    """values: each threshold under `limit:NAME`, and 1 under `clip:ID` for each clip that is excluded."""
    earlier = History(dataset, values=dict(values))
    with suppress(OSError, msgspec.DecodeError):
        if (found := msgspec.json.decode(path.read_bytes(), type=History)).dataset == dataset:
            earlier = found
    now = max(time.time_ns() // 10**6, earlier.built + 1)
    changed = {key: now for key, _ in values.items() ^ earlier.values.items()}
    history = History(dataset, now, dict(values), earlier.changed | changed)
    path.write_bytes(msgspec.json.encode(history))
    return history
