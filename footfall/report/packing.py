"""Arrays as compact text, which web/app/data.js reads back."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from footfall.schemas import People

CENTI = 0.01

type Column = tuple[np.ndarray, float]
"""(N,) finite values, and the step to which they are rounded."""


def pack_bytes(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 1)).decode()


def pack_table(columns: Mapping[str, Column]) -> dict[str, Any]:
    """Each column holds the differences between its rows, in the narrowest integers that they fit."""
    layout, content = [], []
    for name, (values, step) in columns.items():
        changes = np.rint(values / step).astype(np.int32)
        changes[1:] -= changes[:-1].copy()
        largest = np.abs(changes).max(initial=0)
        width = 1 if largest < 2**7 else 2 if largest < 2**15 else 4
        layout.append((name, width, step))
        content.append(changes.astype(f"<i{width}").tobytes())
    return {"rows": len(changes), "columns": layout, "bytes": pack_bytes(b"".join(content))}


def pack_poses(xy: np.ndarray, yaw: np.ndarray) -> dict[str, Any]:
    return pack_table({"x": (xy[:, 0], CENTI), "y": (xy[:, 1], CENTI), "yaw": (yaw, CENTI)})


def pack_people(people: People) -> dict[str, Any]:
    """Those who have a place, track by track."""
    rows = _by_track(people, np.isfinite(people.xy + people.velocity).all(axis=1))
    (x, y), (vx, vy) = people.xy[rows].T, people.velocity[rows].T
    state = {"x": (x, CENTI), "y": (y, CENTI), "vx": (vx, 5 * CENTI), "vy": (vy, 5 * CENTI)}
    return pack_table(_keys(people, rows) | state)


def pack_boxes(people: People) -> dict[str, Any]:
    rows = _by_track(people, np.isfinite(people.box[:, 0]))
    edges = zip(("left", "top", "right", "bottom"), people.box[rows].T, strict=True)
    return pack_table(_keys(people, rows) | {name: (edge, 1) for name, edge in edges})


def _by_track(people: People, chosen: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(chosen)
    return rows[np.lexsort((people.frame[rows], people.track_id[rows]))]


def _keys(people: People, rows: np.ndarray) -> dict[str, Column]:
    return {"frame": (people.frame[rows], 1), "track": (people.track_id[rows], 1), "rider": (people.rider[rows], 1)}
