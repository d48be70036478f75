"""A dataset in a few numbers, without opening a shard."""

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
    clips, seconds = dataset.catalogue, 0.0
    lengths = pa.table({"id": clips["source_id"], "s": pc.subtract(clips["end_s"], clips["start_s"])})
    for row in lengths.group_by("id").aggregate([("s", "sum")]).to_pylist():
        match dataset.manifest.sources.get(row["id"]):
            case {"first_s": _, "duration_s": float(whole_s), "facts": {"spans": [] | [[0, None]]}}:
                seconds += max(whole_s, row["s_sum"])
            case _:
                seconds += row["s_sum"]
    return seconds


def _sum(column: pa.ChunkedArray) -> float:
    return pc.sum(column, min_count=0).as_py()


def _counts(column: pa.ChunkedArray) -> dict[str, int]:
    """The commonest first."""
    rows = sorted(pc.value_counts(column).to_pylist(), key=lambda row: (-row["counts"], row["values"]))
    return {row["values"]: row["counts"] for row in rows}
