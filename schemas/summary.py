"""A dataset in a few numbers, without opening a shard."""

from collections import Counter
from itertools import chain, compress
from typing import Any

from .dataset import Dataset
from .episode import FRAME_RATE_HZ


def stats(dataset: Dataset) -> dict[str, Any]:
    """Counts, ready for JSON.

    `splits`, `origins`, `frames` and `tracks` count kept clips only. A clip counts once under each of its reasons.
    `bytes` is the size of the shards, and `stored` the number of episodes in them, rejected ones included.
    """

    def column(name: str) -> list[Any]:
        return dataset.catalogue[name].to_pylist()

    accepted = column("accepted")

    def kept(name: str) -> list[Any]:
        return list(compress(column(name), accepted))

    shards = dataset.manifest.shards.values()
    stored = sum(shard.episodes for shard in shards)
    size = sum(file.size for shard in shards for file in shard.files.values())
    frames = sum(kept("frames"))
    sources = {source_id or source for source_id, source in zip(column("source_id"), column("source"), strict=True)}
    return {
        "clips": len(accepted),
        "kept": sum(accepted),
        "rejected": len(accepted) - sum(accepted),
        "hours": (sum(column("end_s")) - sum(column("start_s"))) / 3600,
        "hours_kept": frames / FRAME_RATE_HZ / 3600,
        "rejections": dict(Counter(chain.from_iterable(column("reasons"))).most_common()),
        "splits": {"train": 0, "val": 0, "test": 0} | dict(Counter(kept("split"))),
        "origins": dict(Counter(kept("origin"))),
        "sources": len(sources - {""}),
        "frames": frames,
        "tracks": sum(kept("tracks")),
        "shards": len(shards),
        "stored": stored,
        "bytes": size,
        "bytes_per_episode": round(size / stored) if stored else 0,
    }
