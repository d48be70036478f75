"""`wm collect`."""

from dataclasses import dataclass, field

from tyro.conf import Positional

from ..perception.encoding import Encoding
from ..schemas import open_dataset
from ..sim.source import Source
from ..worldmodel.settings import PAPER, Checked, Driving, Preset, within
from .config import ConfigFile, parse_preset
from .progress import with_progress
from .terminal import UsageError, complain, print_table

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Arguments(Checked):
    """Drive through episodes behind the keep-out, and store what the camera sees as DINOv2 features.

    The same command resumes, and a larger --transitions adds the rest.
    """

    datasets: Positional[tuple[str, ...]]
    """Paths, or any URIs that fsspec opens."""
    out: str
    """The collection: a path, or any URI that fsspec opens."""
    transitions: int = within(200_000, 0)
    """For training, rounded up to whole shards. The splits val and test each get a twentieth as many."""
    footage: bool = False
    """Also make transitions of the real frames of clips from video. It needs the videos, or `ingest --features`."""
    preset: Preset = "compact"
    """The paper's encoder is all of DINOv2-small, at 224 pixels."""
    seed: int = within(0, 0)
    config: ConfigFile = None
    encoding: Encoding = field(default_factory=Encoding)
    driving: Driving = field(default_factory=Driving)


def collect(arguments: list[str]) -> int:
    given: Arguments = parse_preset(Arguments, "wm collect", arguments, {"paper": PAPER[Encoding]})
    if not given.datasets:
        raise UsageError("name at least one dataset")
    datasets = [open_dataset(location) for location in given.datasets]
    sources = _sources(Source(datasets))

    from ..pipeline.features import features_of
    from ..pipeline.sources import SourceError
    from ..worldmodel.collecting import footage_shards, simulated_shards
    from ..worldmodel.collection import MARKER, Collecting, Collection
    from ..worldmodel.folders import claimed

    with claimed(given.out, MARKER, Collecting(given.encoding, given.driving, given.seed)):
        collection, failures = Collection(given.out), []
        shards = list(simulated_shards(collection, sources, given.transitions))
        if given.footage:
            shards += [shard for dataset in datasets for shard in footage_shards(collection, dataset, features_of)]
        done = {shard for split in SPLITS for shard in collection.shards(split)}
        missing = [make for name, make in shards if name not in done]
        for make in with_progress(missing, len(missing), "Collecting"):
            try:
                make()
            except SourceError as error:
                failures.append(error)
    print(f"{len(missing) - len(failures):,} shards collected, {len(shards) - len(missing):,} already there\n")
    tallies = {split: collection.tally(split) for split in SPLITS}
    rows = [
        (split, f"{transitions:,}", f"{blocked / transitions:.1%}" if transitions else "-", real_clips)
        for split, (transitions, blocked, real_clips) in tallies.items()
    ]
    print_table(("split", "transitions", "blocked", "real clips"), rows)
    for failure in failures:
        complain(f"failed: {failure}")
    return int(bool(failures))


def _sources(everything: Source) -> dict[str, Source]:
    entries = {split: [entry for entry in everything.clips if entry.split == split] for split in SPLITS}
    if empty := [split for split in SPLITS if not entries[split]]:
        complain(f"no episode is in the split {' or '.join(empty)}, so nothing is collected for it")
    return {split: Source.of(some) for split, some in entries.items() if some}
