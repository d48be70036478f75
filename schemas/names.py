"""Short names that tell things apart."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


def moment_name(source: str, start_s: float) -> str:
    """A clip by its source's file and its start, as in `tour.mp4@20`."""
    return f"{source.rpartition('/')[2]}@{start_s:g}"


def clip_names(catalogue: pa.Table) -> list[str]:
    """For each clip, the first that means it alone of: its source's file name, its `moment_name`, and its id."""
    columns = ("clip_id", "source", "start_s", "origin")
    ids, sources, starts_s, origins = (catalogue[name].to_pylist() for name in columns)
    files = [source.rpartition("/")[2] for source in sources]
    moments = list(map(moment_name, sources, starts_s, strict=True))
    uses = Counter([*ids, *files, *moments])
    return [
        next((name for name in (file, moment) if uses[name] == 1 and file and origin != "generated"), clip_id)
        for clip_id, file, moment, origin in zip(ids, files, moments, origins, strict=True)
    ]


def distinct_tails(paths: Sequence[str]) -> list[str]:
    """Each path's shortest ending that no other has. Repeats of one path are numbered."""
    parts = [tuple(path.rstrip("/").split("/")) for path in paths]
    names, seen = [], Counter[tuple[str, ...]]()
    for own in parts:
        others = set(parts) - {own}
        length = next((n for n in range(1, len(own)) if all(other[-n:] != own[-n:] for other in others)), len(own))
        seen[own] += 1
        names.append("/".join(own[-length:]) + f" ({seen[own]})" * (seen[own] > 1))
    return names
