"""Choosing rows of a catalogue: by their source, and by conditions on their columns."""

import hashlib
import re

import pyarrow as pa
import pyarrow.compute as pc

from ..schemas import RefusedError
from .privacy import public_place
from .texts import among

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


def mark_of(source_key: str) -> str:
    """Lets a release remember a withdrawn source without naming it."""
    return hashlib.sha256(source_key.encode()).hexdigest()[:16]


def find_source(catalogue: pa.Table, name: str) -> str:
    """The key of the one source with this id, path, URL or file name."""
    sources = set(zip(source_keys(catalogue).to_pylist(), catalogue["source"].to_pylist(), strict=True))
    keys = {key for key, source in sources if name in (key, source, public_place(source), source.rpartition("/")[2])}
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
    try:
        wanted = pa.scalar(value).cast(catalogue[name].type)
    except pa.ArrowException as error:
        raise RefusedError(f"{condition!r}: {name} holds {catalogue[name].type}, which {value!r} is not") from error
    return catalogue.filter(_COMPARISONS[operator](catalogue[name], wanted))
