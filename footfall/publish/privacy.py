"""What may leave the publisher's machine. Every rule errs towards leaving too much out."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.compute as pc

from footfall.errors import RefusedError
from footfall.schemas.clip import COLUMNS
from footfall.schemas.texts import translated

REMOVED = "[removed]"

_SECRET = r"token|secret|passw|cookie|credential|signature|authorization|session|(?:api|access|private).?key"
_PRIVATE_NAME = re.compile(
    rf"{_SECRET}|(?:^|[\W_])(?:error|exception|traceback|failure|stderr|stdout|log|auth|key|proxy|header|download"
    r"|user|username|host|hostname|email|address|endpoint|excluded|listed)s?(?:$|[\W_])",
    re.IGNORECASE,
)
_URI = r"\b[A-Za-z][A-Za-z0-9+.:-]{0,30}://[^\s\"<>]*"
# A path may hold spaces, so it is taken to run to the line's last separator.
_PATH = r"(?<![\w</\\])(?:~\w*/|\.\.?[/\\]|/(?=[^\s/>])|[A-Za-z]:[/\\]|\\\\)(?:[^\n]*[/\\])?[^\s\"']*"
_CREDENTIAL = (
    rf"(?i:(?:{_SECRET})\w{{0,20}}[\"']?\s?[=:][^\n]*|\bbearer\s+\S+)"
    r"|\b(?:hf_|gh[pous]_|sk-|A[KS]IA|eyJ)[\w.-]{16,}"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+\.(?!(?i:mp4|mov|mkv|webm|avi|txt)\b)[A-Za-z][\w.-]+"
)
_SUSPECT = re.compile(f"(?P<uri>{_URI})|{_PATH}|{_CREDENTIAL}")
_PUBLIC_HOST = re.compile(r"([\w-]+\.)+(?!(?:local|localhost|internal|lan|corp|home|arpa|intranet)$)[a-z][a-z0-9-]+")
_NAMING_PARAMETER = re.compile(r"(v|id|list)=[\w-]{1,64}")


def public_place(location: str) -> str:
    """A page on the open web, with only the parameters that name a video; of anything else, the file's name."""
    if "://" not in location:
        return public_text(_last_name(location))
    return _public_page(location) or public_text(_last_name(re.sub(r"(?s)[?#;].*", "", location).rpartition("@")[2]))


def public_text(text: str) -> str:
    """With no path, private address, signed link, credential or e-mail address."""
    return _SUSPECT.sub(lambda found: _public_page(found["uri"] or "") or REMOVED, text)


def public_record(value: Any, name: str = "") -> Any:
    """Plain JSON, such as the settings, without the entries that are private by their names or their values."""
    if isinstance(value, Mapping):
        kept = {key: each for key, each in value.items() if not _PRIVATE_NAME.search(key)}
        return {public_text(key): public_record(each, key) for key, each in kept.items()}
    if isinstance(value, list):
        return [public_record(each, name) for each in value]
    return _rule_for(name)(value) if isinstance(value, str) else value


def public_catalogue(table: pa.Table) -> pa.Table:
    """A new table, so that no metadata of the old one comes along. Columns of private text are left out."""
    kept = [
        name
        for name, kind in zip(table.column_names, table.schema.types, strict=True)
        if name in COLUMNS or kind == pa.float64() or (kind == pa.string() and not _PRIVATE_NAME.search(name))
    ]
    return pa.table({public_text(name): _public_column(name, table[name]) for name in kept})


def _public_column(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type != pa.string():
        return column
    # Every rule needs one of these to change anything, and most columns have none.
    distinct = pc.unique(column)
    suspects = distinct.filter(pc.match_substring_regex(distinct, r"[^0-9a-z-]|sk-")).to_pylist()
    changes = {text: public for text in suspects if (public := _rule_for(name)(text)) != text}
    if not changes:
        return column
    if name == "clip_id":
        raise RefusedError(f"the id of clip {next(iter(changes))!r} looks private, and ids are published as they are")
    return pc.coalesce(translated(column, changes), column)


def _rule_for(name: str) -> Callable[[str], str]:
    is_place = re.search(r"(?:^|_)(?:source|location|url|uri|path|file|dir|folder|weights|cache)$", name, re.IGNORECASE)
    return public_place if is_place else public_text


def _public_page(uri: str) -> str | None:
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not _PUBLIC_HOST.fullmatch(parts.hostname or ""):
        return None
    query = "&".join(each for each in parts.query.split("&") if _NAMING_PARAMETER.fullmatch(each))
    return f"{parts.scheme}://{parts.hostname}{parts.path.partition(';')[0]}{'?' * bool(query)}{query}"


def _last_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]
