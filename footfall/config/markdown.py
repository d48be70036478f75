"""Markdown in which a user's text stays text."""

import json
import re
from collections.abc import Iterable, Sequence

# An underscore inside a word means nothing to Markdown.
_MARKUP = re.compile(r"[&<>|`\[\]*\\$~#{}]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")


def text(value: object) -> str:
    """On one line, with every sign that could be markup written as a character reference."""
    if value is None:
        return "unknown"
    plain = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    return _MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", _UNPRINTABLE.sub(" ", plain).strip())


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return lines(header, ([text(cell) for cell in row] for row in rows))


def lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose cells are Markdown already."""
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *rows))
