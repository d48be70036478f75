"""Looking into datasets, changing them, joining them and publishing them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from footfall.api.results import Figures, Shown, Written
from footfall.config.calls import call
from footfall.config.display import meter, printable, table
from footfall.config.values import Location, each_of
from footfall.pipeline.gates.thresholds import Gates
from footfall.publish.options import Filter, Options
from footfall.schemas.clip import with_exclusion
from footfall.storage.dataset import Dataset, named_clips, open_dataset

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


@dataclass(frozen=True, repr=False)
class Listing(Shown):
    """Every clip of a dataset."""

    catalogue: pa.Table

    def to_json(self) -> list[dict[str, Any]]:
        return self.catalogue.to_pylist()

    def to_pandas(self) -> pd.DataFrame:
        return self.catalogue.to_pandas()

    def __str__(self) -> str:
        columns = ("clip_id", "source", "start_s", "end_s", "split", "tracks", "reasons")
        rows = zip(*(self.catalogue[name].to_pylist() for name in columns), strict=True)
        lines = [
            (clip, source.rpartition("/")[2], *rest, ", ".join(why) or "kept") for clip, source, *rest, why in rows
        ]
        return table((*columns[:-1], "verdict"), lines)


class Stats(Figures):
    """A dataset in a few numbers."""

    def __str__(self) -> str:
        def shown(value: Any) -> str:
            if isinstance(value, dict):
                return ", ".join(f"{name} {count:,}" for name, count in value.items()) or "none"
            return f"{value:,.3f}" if isinstance(value, float) else f"{value:,}"

        text = table(("figure", "value"), [(name, shown(value)) for name, value in self.items()])
        empty = ", ".join(split for split, clips in self["splits"].items() if not clips)
        return text + f"\n\nToo few sources to fill every split: {empty} has no episodes." * bool(empty)


class Problems(list[str]):
    """What is wrong with a dataset, each naming its file."""

    @property
    def failures(self) -> list[str]:
        return self

    def to_json(self) -> dict[str, Any]:
        return {"ok": not self, "problems": self}

    def __str__(self) -> str:
        return f"{len(self):,} problem{'s' * (len(self) > 1)}:" if self else "Every file is whole."


@call(as_json=True)
def ls(dataset: Location) -> Listing:
    """List a dataset's clips, accepted or not."""
    return Listing(open_dataset(dataset).catalogue)


@call(as_json=True)
def stats(dataset: Location) -> Stats:
    """Count a dataset's hours, rejections, splits and bytes, without opening a shard."""
    from footfall.storage.summary import summarise

    return Stats(summarise(open_dataset(dataset)))


@call(as_json=True)
def verify(dataset: Location, *, repair: bool = False) -> Problems:
    """Check every file and every episode.

    repair: First set damaged shards aside. The commands that made their episodes then make them again.
    """
    from footfall.storage.verification import problems_of
    from footfall.storage.writing.writer import DatasetWriter
    from footfall.workers.processes import in_processes

    if repair:
        with DatasetWriter(open_dataset(dataset)) as writer:
            writer.repair()
    return Problems(problems_of(dataset, in_processes))


@call(Gates(), thresholds=True)
def judge(
    dataset: Location, *, exclude: tuple[str, ...] = (), include: tuple[str, ...] = (), **thresholds: Any
) -> Dataset:
    """Judge a dataset's clips again from their stored measurements. What is not given stays as it is.

    exclude: Clip ids, or names of sources, to reject whatever the gates say. Their episodes stay stored.
    include: Clip ids, or names of sources, to exclude no longer. One that is named in both is included.
    """
    from footfall.api.verdicts import verdicts_of
    from footfall.pipeline.ledger import recorded_gates, rejudge
    from footfall.storage.writing.writer import DatasetWriter

    with DatasetWriter(open_dataset(dataset)) as writer, writer.together():
        gates = recorded_gates(writer.manifest).with_limits(thresholds)
        excluded = dict.fromkeys(named_clips(writer.catalogue, exclude, writer.path), True)
        excluded |= dict.fromkeys(named_clips(writer.catalogue, include, writer.path), False)
        for clip_id, is_excluded in excluded.items():
            writer.update(with_exclusion(writer.clips[clip_id], is_excluded))
        rejudge(writer, gates)
    return Dataset(writer.path, verdicts_of(writer.catalogue, gates, 0))


@call()
def remove(dataset: Location, sources: Sequence[Location]) -> Dataset:
    """Take sources out of a dataset, with all their clips and episodes. Their own files are left alone.

    sources: Ids, paths, URLs or file names.
    """
    from footfall.publish.selection import find_source, source_keys
    from footfall.storage.writing.writer import DatasetWriter

    with DatasetWriter(open_dataset(dataset)) as writer, writer.together():
        rows = writer.catalogue
        keys = {find_source(rows, os.fspath(name)) for name in each_of(sources)}
        clip_ids = [
            clip_id
            for clip_id, key in zip(rows["clip_id"].to_pylist(), source_keys(rows).to_pylist(), strict=True)
            if key in keys
        ]
        for clip_id in clip_ids:
            writer.remove(clip_id)
        for key in keys & writer.manifest.sources.keys():
            writer.remove_source(key)
    return Dataset(writer.path, f"{len(clip_ids):,} clips removed, {len(rows) - len(clip_ids):,} left")


@call(Filter(), resumes=True)
def merge(datasets: Sequence[Location], *, out: Location, **settings: Any) -> Dataset:
    """Join and filter datasets into a new one. Every clip keeps its split.

    out: The new dataset.
    """
    from footfall.publish import merging

    opened = [Dataset.pinned(each) for each in each_of(datasets)]
    with meter("Merging", sum(map(len, opened))) as advance:
        rows = merging.merge(opened, out, Filter(**settings), advance)
    accepted, offered = sum(rows["accepted"].to_pylist()), sum(len(dataset.clips) for dataset in opened)
    return Dataset(out, printable(f"{out} has {len(rows):,} of the {offered:,} clips, with {accepted:,} episodes."))


@call(Options(), resumes=True)
def publish_release(dataset: Location, destination: Location, **settings: Any) -> Written:
    """Make the next release of a dataset's accepted episodes. Only what is new is sent.

    destination: A folder, s3://BUCKET/NAME or hf://datasets/OWNER/NAME.
    """
    from footfall.publish.release import publish

    opened = Dataset.pinned(dataset)
    with meter("Publishing", len(opened)) as advance:
        done = publish(opened, destination, Options(**settings), advance)
    address, state = (
        f"{os.fspath(destination).rstrip('/')}@{done.number}",
        "Published" if done.is_new else "Nothing has changed since",
    )
    lines = [
        f"{state} {address}: {done.episodes:,} episodes, {done.sent_bytes / 1e6:,.1f} MB sent. {done.notice}".strip()
    ]
    if rejected := len(opened.clips) - len(opened):
        lines.append(f"Clips left out as rejected, excluded or unfinished: {rejected:,}.")
    if done.withdrawn_episodes:
        lines.append(f"Episodes left out as withdrawn: {done.withdrawn_episodes:,}. Earlier releases do not change.")
    return Written(address, "\n".join(lines))
