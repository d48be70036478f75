"""A dataset in a few numbers, without opening a shard."""

from collections import defaultdict
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from footfall.schemas.episode import FRAME_RATE_HZ
from footfall.storage.dataset import Dataset


def summarise(dataset: Dataset) -> dict[str, Any]:
    """Counts, ready for JSON.

    `splits`, `origins`, `frames` and `tracks` count kept clips only. A clip counts once under each of its reasons.
    `hours` is the sources' whole length, with their edits and whatever else is in no clip.
    `bytes` is the size of the shards, and `stored` the number of episodes in them, rejected ones included.
    """
    clips = dataset.catalogue
    kept = clips.select(["split", "origin", "frames", "tracks"]).filter(clips["accepted"])
    has_id = pc.cast(pc.binary_length(clips["source_id"]), pa.bool_())
    sources = _counts(pc.if_else(has_id, clips["source_id"], clips["source"])).keys() - {""}
    shards = dataset.manifest.shards.values()
    stored = sum(shard.episodes for shard in shards)
    size = sum(file.size for shard in shards for file in shard.files.values())
    return {
        "clips": len(clips),
        "kept": len(kept),
        "rejected": len(clips) - len(kept),
        "hours": _source_seconds(dataset) / 3600,
        "hours_kept": _sum(kept["frames"]) / FRAME_RATE_HZ / 3600,
        "rejections": _counts(pc.list_flatten(clips["reasons"])),
        "splits": {"train": 0, "val": 0, "test": 0} | _counts(kept["split"]),
        "origins": _counts(kept["origin"]),
        "sources": len(sources),
        "frames": _sum(kept["frames"]),
        "tracks": _sum(kept["tracks"]),
        "shards": len(shards),
        "stored": stored,
        "bytes": size,
        "bytes_per_episode": round(size / stored) if stored else 0,
    }


def _source_seconds(dataset: Dataset) -> float:
    """Of a video of which only stretches were asked for, just its clips count."""
    clips, seconds = dataset.catalogue, defaultdict[str, float](float)
    lengths_s = pc.subtract(clips["end_s"], clips["start_s"]).to_pylist()
    for source_id, length_s in zip(clips["source_id"].to_pylist(), lengths_s, strict=True):
        seconds[source_id] += length_s
    for source_id in seconds:
        match dataset.manifest.sources.get(source_id):
            case {"first_s": _, "duration_s": float(whole_s), "facts": {"spans": [] | [[0, None]]}}:
                seconds[source_id] = max(whole_s, seconds[source_id])
    return sum(seconds.values())


def _sum(column: pa.ChunkedArray) -> float:
    return pc.sum(column, min_count=0).as_py()


def _counts(column: pa.ChunkedArray) -> dict[str, int]:
    """The commonest first."""
    rows = sorted(pc.value_counts(column).to_pylist(), key=lambda row: (-row["counts"], row["values"]))
    return {row["values"]: row["counts"] for row in rows}
