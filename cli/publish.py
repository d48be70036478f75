"""`publish` and `merge`."""

from dataclasses import dataclass, field

from tyro.conf import Positional

from ..publish import merging
from ..publish import release as releasing
from ..publish.release import Options
from ..schemas import open_dataset
from .progress import meter
from .terminal import UsageError, parse, printable


@dataclass(frozen=True)
class Publish:
    """Make the next release of a dataset's accepted episodes. The same command resumes, and sends only what is new."""

    dataset: Positional[str]
    """A path, or any URI that fsspec opens."""
    destination: Positional[str]
    """A folder, s3://BUCKET/NAME or hf://datasets/OWNER/NAME."""
    release: Options = field(default_factory=Options)


@dataclass(frozen=True)
class Merge:
    """Join and filter datasets into a new one. Every clip keeps its split. The same command resumes."""

    datasets: Positional[tuple[str, ...]]
    """Paths, or any URIs that fsspec opens."""
    out: str
    """The new dataset."""
    filter: merging.Filter = field(default_factory=merging.Filter)


def publish(arguments: list[str]) -> int:
    given = parse(Publish, "publish", arguments)
    dataset = open_dataset(given.dataset)
    with meter("Publishing", len(dataset)) as advance:
        done = releasing.publish(dataset, given.destination, given.release, advance)
    address = printable(f"{given.destination.rstrip('/')}@{done.number}")
    state = "Published" if done.is_new else "Nothing has changed since"
    print(f"{state} {address}: {done.episodes:,} episodes, {done.sent_bytes / 1e6:,.1f} MB sent. {done.notice}".strip())
    if rejected := len(dataset.clips) - len(dataset):
        print(f"Clips left out as rejected, excluded or unfinished: {rejected:,}.")
    if done.withdrawn_episodes:
        print(f"Episodes left out as withdrawn: {done.withdrawn_episodes:,}. Earlier releases do not change.")
    return 0


def merge(arguments: list[str]) -> int:
    given = parse(Merge, "merge", arguments)
    if not given.datasets:
        raise UsageError("name at least one dataset")
    datasets = [open_dataset(path) for path in given.datasets]
    with meter("Merging", sum(map(len, datasets))) as advance:
        rows = merging.merge(datasets, given.out, given.filter, advance)
    accepted, offered = sum(rows["accepted"].to_pylist()), sum(len(dataset.clips) for dataset in datasets)
    print(f"{printable(given.out)} has {len(rows):,} of the {offered:,} clips, with {accepted:,} episodes.")
    return 0
