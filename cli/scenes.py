"""`generate` and `import`."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

from tyro.conf import Positional

from ..pipeline.importers.crowds import Imported, Options, find_recordings, import_recording
from ..pipeline.sources import SourceError
from ..report.processes import in_processes
from ..schemas import DatasetWriter
from ..sim.scenes.batch import Batch, add_batch
from ..sim.scenes.mix import Mix
from ..sim.scenes.suites import SUITES, SuiteName, add_suite
from .config import ConfigFile, parse_configured
from .progress import with_progress
from .terminal import UsageError, complain, print_table


@dataclass(frozen=True)
class Generate:
    """Add generated episodes to a dataset. The same command resumes, and a larger --episodes adds the rest."""

    out: str
    """The dataset: a path, or any URI that fsspec opens."""
    episodes: int | None = None
    """How many. Give this or --suite."""
    seed: int | None = None
    """0 by default. An episode depends only on the seed, its index and the mix."""
    suite: SuiteName | None = None
    """A frozen set of test episodes, the same for everybody."""
    config: ConfigFile = None
    mix: Mix = field(default_factory=Mix)


@dataclass(frozen=True)
class Import:
    """Add ETH/UCY-style recordings to a dataset, with an episode for each person who walks 5 m or more."""

    kind: Positional[Literal["crowds"]]
    files: Positional[tuple[str, ...]]
    """Text files with a row for each sighting: frame, id, and x and y in metres."""
    out: str
    """The dataset: a path, or any URI that fsspec opens."""
    config: ConfigFile = None
    recording: Options = field(default_factory=Options)


def generate(arguments: list[str]) -> int:
    given: Generate = parse_configured(Generate, "generate", arguments)
    batch = _batch(given)
    with DatasetWriter(given.out) as writer:
        adding = add_suite(writer, SUITES[given.suite]) if given.suite else add_batch(writer, batch, in_processes)
        new = sum(with_progress(adding, batch.episodes, "Generating"))
    print(f"{new:,} episodes generated, {batch.episodes - new:,} already there")
    return 0


def import_(arguments: list[str]) -> int:
    given: Import = parse_configured(Import, "import", arguments)
    if not given.files:
        raise UsageError("name at least one file")
    locations, results, failures = find_recordings(given.files), [], []
    with DatasetWriter(given.out) as writer:
        for location in with_progress(locations, len(locations), "Importing"):
            try:
                results.append(import_recording(writer, location, given.recording))
            except SourceError as error:
                failures.append(error)
    if results:
        print_table(("source", "fps", "walls", "split", "people", "episodes", "new"), map(_row, results))
    for failure in failures:
        complain(f"failed: {failure}")
    return int(bool(failures))


def _batch(given: Generate) -> Batch:
    if given.suite:
        if given != Generate(given.out, suite=given.suite, config=given.config):
            raise UsageError("a suite is frozen: --suite takes no other setting than --out")
        return SUITES[given.suite].batch
    if given.episodes is None:
        raise UsageError("give --episodes N, or --suite NAME")
    try:
        return Batch(given.episodes, given.seed or 0, given.mix)
    except ValueError as error:
        raise UsageError(str(error)) from error


def _row(result: Imported) -> tuple[object, ...]:
    source, counts = result.source, (result.people, result.episodes, result.new)
    return PurePath(result.location).name, f"{source.fps:g}", "yes" if source.walls else "no", source.split, *counts
