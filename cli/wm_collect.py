"""`wm collect`."""

from dataclasses import dataclass, field

import numpy as np
from tyro.conf import Positional

from ..schemas import Clip, Dataset, open_dataset
from ..sim.source import Source
from ..worldmodel.settings import Checked, Driving, Encoding, Preset, within
from .config import ConfigFile
from .progress import with_progress
from .terminal import UsageError, complain, print_table
from .wm import parse_preset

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
    """Also make transitions of the real frames of clips from video. The videos must be where they were ingested."""
    preset: Preset = "compact"
    """The paper's encoder is all of DINOv2-small, at 224 pixels."""
    seed: int = within(0, 0)
    config: ConfigFile = None
    encoding: Encoding = field(default_factory=Encoding)
    driving: Driving = field(default_factory=Driving)


def collect(arguments: list[str]) -> int:
    given: Arguments = parse_preset(Arguments, "collect", arguments, Encoding)
    if not given.datasets:
        raise UsageError("name at least one dataset")
    datasets = [open_dataset(location) for location in given.datasets]
    sources = _sources(Source(datasets))

    from ..pipeline.sources import SourceError
    from ..worldmodel.collecting import footage_shards, simulated_shards
    from ..worldmodel.collection import MARKER, Collecting, Collection
    from ..worldmodel.folders import claimed

    with claimed(given.out, MARKER, Collecting(given.encoding, given.driving, given.seed)):
        collection, failures = Collection(given.out), []
        shards = list(simulated_shards(collection, sources, given.transitions))
        if given.footage:
            shards += [shard for dataset in datasets for shard in footage_shards(collection, dataset, _frames_of)]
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


def _frames_of(dataset: Dataset, clip: Clip) -> np.ndarray:
    from ..pipeline.clips import ticks_of
    from ..pipeline.ledger import recorded_videos
    from ..pipeline.sources import SourceError, identify
    from ..pipeline.video import Sampler

    video = recorded_videos(dataset.manifest).get(clip.source_id)
    if video is None or identify(video.location) != clip.source_id:
        raise SourceError(video.location if video else clip.source, "it is no longer the video that was ingested")
    return Sampler(video).frames(ticks_of(clip), 640 * 360).rgb
