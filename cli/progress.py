"""Progress bars, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial


@contextmanager
def meter(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar that a job advances by a plain function."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        yield partial(progress.advance, progress.add_task(doing, total=total))


def with_progress[T](items: Iterable[T], total: int, doing: str) -> Iterator[T]:
    with meter(doing, total) as advance:
        for item in items:
            yield item
            advance(1)
