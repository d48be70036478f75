"""Choosing rows of a catalogue: by their source, and by conditions on their columns."""

import hashlib
import re
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from footfall.errors import RefusedError
from footfall.publish.privacy import public_place
from footfall.schemas.clip import splits_called, usual_split
from footfall.schemas.texts import among

_COMPARISONS = {
    "<=": pc.less_equal,
    ">=": pc.greater_equal,
    "!=": pc.not_equal,
    "==": pc.equal,
    "=": pc.equal,
    "<": pc.less,
    ">": pc.greater,
}
_CONDITION = re.compile(rf"\s*(.+?)\s*({'|'.join(_COMPARISONS)})\s*(.*?)\s*", re.DOTALL)


def source_keys(catalogue: pa.Table) -> pa.ChunkedArray:
    """What tells each clip's source from the others: its id, or its name if it has none."""
    return pc.if_else(among(catalogue["source_id"], [""]), catalogue["source"], catalogue["source_id"])


def withdrawal_mark(source_key: str) -> str:
    """Lets a release remember a withdrawn source without naming it."""
    return hashlib.sha256(source_key.encode()).hexdigest()[:16]


def find_source(catalogue: pa.Table, name: str) -> str:
    """The key of the one source with this id, path, URL or file name."""
    path = str(Path(name).absolute())
    sources = set(zip(source_keys(catalogue).to_pylist(), catalogue["source"].to_pylist(), strict=True))
    keys = {
        key for key, source in sources if {name, path} & {key, source, public_place(source), source.rpartition("/")[2]}
    }
    if not keys:
        raise RefusedError(f"there is no source called {name}; `footfall ls` lists them")
    if len(keys) > 1:
        raise RefusedError(f"{len(keys)} sources are called {name}; give one of {sorted(keys)[:5]}")
    return keys.pop()


def where(catalogue: pa.Table, condition: str) -> pa.Table:
    """The rows that meet `COLUMN OPERATOR VALUE`. The value is only ever data, and a null meets no condition."""
    if not (match := _CONDITION.fullmatch(condition)):
        raise RefusedError(f"{condition!r} is no condition: write a column, one of = != < <= > >=, and a value")
    name, operator, value = match.groups()
    if name not in catalogue.column_names:
        raise RefusedError(f"{condition!r}: there is no column {name}, only {', '.join(catalogue.column_names)}")
    if name == "split" and usual_split(value) != "all":
        value = min(splits_called(value, pc.unique(catalogue[name]).to_pylist()), default=value)
    try:
        wanted = pa.scalar(value).cast(catalogue[name].type)
    except pa.ArrowException as error:
        raise RefusedError(f"{condition!r}: {name} holds {catalogue[name].type}, which {value!r} is not") from error
    return catalogue.filter(_COMPARISONS[operator](catalogue[name], wanted))


def check_splits(rows: pa.Table, remedy: str) -> None:
    """Refuse what would leak from one split into another: a recording, a moment of video, or a copy of an episode."""
    rows = rows.append_column("key", source_keys(rows))
    recorded = rows.filter(among(rows["origin"], ["video", "crowds"])).sort_by("start_s")
    latest: dict[str, dict[str, Any]] = {}
    for row in recorded.select(["key", "origin", "split", "start_s", "end_s"]).to_pylist():
        before = latest.setdefault(row["key"], row)
        if before["split"] != row["split"] and (row["origin"] == "crowds" or row["start_s"] < before["end_s"]):
            raise RefusedError(f"source {row['key']} would be in both {before['split']} and {row['split']}; {remedy}")
        latest[row["key"]] = max(before, row, key=lambda each: each["end_s"])

    # Clips whose geometry failed all hold the same empty episode, and are no copies.
    copies: dict[str, dict[str, Any]] = {}
    for row in rows.filter(rows["complete"]).select(["clip_id", "key", "source", "split", "digest"]).to_pylist():
        if (first := copies.setdefault(row["digest"], row))["split"] != row["split"]:
            one, other = map(_named, (first, row))
            raise RefusedError(f"{one} and {other} hold copies of one episode; {remedy}")


def _named(row: dict[str, Any]) -> str:
    """Two sources may have had one path, and a user's own clip may have no source."""
    name = f"{row['source']} (source {row['key']})" if row["source"] else f"clip {row['clip_id']}"
    return f"{name} in {row['split']}"
