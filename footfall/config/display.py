"""Text for people: tables, notices and progress bars."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

LOG = logging.getLogger("footfall")


def printable(text: str) -> str:
    """A file's name may hold control codes, which a terminal would obey."""
    if text.isprintable():
        return text
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def notify(message: str) -> None:
    """Of a choice that was made for the user."""
    LOG.warning("%s", printable(message))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns that are never wrapped or cut, so that grep and a pager work on them."""
    lines = [header, *([printable(str(cell)) for cell in row] for row in rows)]
    layout = "  ".join(f"{{:{max(map(len, column))}}}" for column in zip(*lines, strict=True))
    return "\n".join(layout.format(*line).rstrip() for line in lines)


def console() -> Console:
    """For the running commentary of a long job."""
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def meter(doing: str, total: float) -> Iterator[Callable[[float], None]]:
    """A bar that a job advances by a plain function. It shows only on a terminal or in a notebook."""
    if not (sys.stderr.isatty() or {"ipykernel", "ipywidgets"} <= sys.modules.keys()):
        yield lambda done: None
        return
    from rich.progress import Progress

    with Progress(console=console(), transient=True) as progress:
        yield partial(progress.advance, progress.add_task(doing, total=total))


def with_progress[T](items: Iterable[T], total: int, doing: str) -> Iterator[T]:
    with meter(doing, total) as advance:
        for item in items:
            yield item
            advance(1)
