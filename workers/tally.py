"""Showing how far a job has got: a bar on a terminal, and a line now and then in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


@contextmanager
def tally(console: Console, what: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call for each one that is done. The total may be an estimate."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    progress = Progress(*columns, console=console, transient=True, speed_estimate_period=3600)
    progress.add_task(what.capitalize(), total=total)
    [bar] = progress.tasks

    def advance() -> None:
        done = int(bar.completed) + 1
        progress.update(bar.id, advance=1, total=max(total, done))
        if not console.is_terminal and (left := bar.time_remaining) and done % (total // 100 + 1) == 0:
            console.print(f"{done}/{total} {what}, {timedelta(seconds=left)} left")

    with progress if console.is_terminal else nullcontext():
        yield advance
