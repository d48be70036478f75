"""`generate` and `import`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal, TypeVar

from rich.console import Console
from rich.progress import track
from tyro.conf import Positional

from ..pipeline.importers.crowds import Imported, Options, find_recordings, import_recording
from ..pipeline.sources import SourceError
from ..schemas import DatasetWriter
from ..sim.scenes.batch import Batch, add_batch
from ..sim.scenes.mix import Mix
from .terminal import UsageError, complain, parse, print_table

T = TypeVar("T")


@dataclass(frozen=True)
class Generate:
    """Add generated episodes to a dataset. The same command resumes, and a larger --episodes adds the rest."""

    out: str
    """The dataset: a path, or any URI that fsspec opens."""
    episodes: int = 1000
    seed: int = 0
    mix: Mix = field(default_factory=Mix)


@dataclass(frozen=True)
class Import:
    """Add ETH/UCY-style recordings to a dataset, with an episode for each person who walks 5 m or more."""

    kind: Positional[Literal["crowds"]]
    files: Positional[tuple[str, ...]]
    """Text files with a row for each sighting: frame, id, and x and y in metres."""
    out: str
    """The dataset: a path, or any URI that fsspec opens."""
    options: Options = field(default_factory=Options)


def generate(arguments: list[str]) -> int:
    given = parse(Generate, "generate", arguments)
    try:
        batch = Batch(given.episodes, given.seed, given.mix)
    except ValueError as error:
        raise UsageError(str(error)) from error
    with DatasetWriter(given.out) as writer:
        new = sum(_with_progress(add_batch(writer, batch), batch.episodes, "Generating"))
    print(f"{new:,} episodes generated, {batch.episodes - new:,} already there")
    return 0


def import_(arguments: list[str]) -> int:
    given = parse(Import, "import", arguments)
    if not given.files:
        raise UsageError("name at least one file")
    locations, results, failures = find_recordings(given.files), [], []
    with DatasetWriter(given.out) as writer:
        for location in _with_progress(locations, len(locations), "Importing"):
            try:
                results.append(import_recording(writer, location, given.options))
            except SourceError as error:
                failures.append(error)
    if results:
        print_table(("source", "fps", "walls", "split", "people", "episodes", "new"), map(_row, results))
    for failure in failures:
        complain(f"failed: {failure}")
    return int(bool(failures))


def _row(result: Imported) -> tuple[object, ...]:
    source, counts = result.source, (result.people, result.episodes, result.new)
    return PurePath(result.location).name, f"{source.fps:g}", "yes" if source.walls else "no", source.split, *counts


def _with_progress(items: Iterable[T], total: int, doing: str) -> Iterable[T]:
    console = Console(stderr=True)
    return track(items, doing, total, console=console, transient=True, disable=not console.is_terminal)
