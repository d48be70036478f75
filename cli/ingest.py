"""`ingest` and `judge`."""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain
from typing import Annotated, Any, Literal

from rich.console import Console
from tyro.conf import Positional, UseAppendAction, arg

from ..perception import WeightsError
from ..perception.encoding import ENCODINGS
from ..pipeline.downloads import Downloading
from ..pipeline.gates import with_exclusion
from ..pipeline.ledger import SettingsError, recorded_gates, rejudge
from ..pipeline.settings import Settings, Stage
from ..pipeline.sources import SourceError
from ..pipeline.thresholds import Gates
from ..schemas import Dataset, DatasetError, DatasetWriter, open_dataset
from ..workers import ingest as ingesting
from ..workers.job import Job, Placement, ResourceError, stage_processor
from .config import ConfigFile, parse_configured
from .extras import EXTRAS, require
from .terminal import UsageError, complain, parse, print_table
from .verdicts import named_clips, print_verdicts

# Several may follow the flag, and the flag may be repeated.
Names = Annotated[list[list[str]], UseAppendAction, arg(metavar="NAME [NAME ...]", help_behavior_hint="")]


@dataclass(frozen=True)
class Ingest:
    """Turn videos into a dataset of episodes. The same command resumes, and adds any new sources."""

    sources: Positional[tuple[str, ...]]
    """Videos, folders to search for them, URLs, and lists of any of these."""
    out: str
    """The dataset: a path, or any URI that fsspec opens."""
    until: Stage = "shards"
    """Stop after this stage. A later run goes on from its cached results."""
    keep_rejected: bool = False
    """Run every stage on rejected clips too, and store what comes out."""
    features: Literal["compact", "paper"] | None = None
    """Also cache the image features of each clip that this run keeps, for that preset of `wm collect --footage`."""
    dry_run: bool = False
    """Say how many clips there are to make, how long they will take and how much disk, and stop."""
    config: ConfigFile = None
    placement: Placement = field(default_factory=Placement)
    downloading: Downloading = field(default_factory=Downloading)
    settings: Settings = field(default_factory=Settings)


@dataclass(frozen=True)
class Judge:
    """Judge a dataset's clips again from their stored measurements. What is not given stays as it is."""

    dataset: Positional[str]
    exclude: Names = field(default_factory=list)
    """Clip ids, or names of sources, to reject whatever the gates say. Their episodes stay stored."""
    include: Names = field(default_factory=list)
    """Clip ids, or names of sources, to exclude no longer. One named in both flags is included."""
    config: ConfigFile = None
    gates: Gates = field(default_factory=Gates)


def ingest(arguments: list[str]) -> int:
    dataset, thresholds = None, {}
    with suppress(DatasetError):
        dataset = open_dataset(parse(Ingest, "ingest", arguments).out)
        thresholds = _own_thresholds(dataset)
    given: Ingest = parse_configured(Ingest, "ingest", arguments, thresholds)
    job = _job(given)
    require(*EXTRAS["ingest"])
    try:
        if given.dry_run:
            work, failures = ingesting.dry_run(job, dataset)
            print(work.describe(job.placement.workers or os.cpu_count() or 1))
            return _report_failures(failures)
        report = ingesting.ingest(job, Console(stderr=True, markup=False, highlight=False, soft_wrap=True))
    except (SettingsError, ResourceError) as error:
        raise UsageError(str(error)) from error
    except WeightsError as error:
        complain(str(error))
        return 1

    if given.until == "probe":
        rows = [
            (video.name, "{} x {}".format(*video.upright_size), f"{video.duration_s:.1f}") for video in report.videos
        ]
        print_table(("source", "pixels", "seconds"), rows)
    else:
        print_verdicts(report.catalogue, job.settings.gates, len(report.failures))
    return _report_failures(report.failures)


def judge(arguments: list[str]) -> int:
    thresholds = _own_thresholds(open_dataset(parse(Judge, "judge", arguments).dataset))
    given: Judge = parse_configured(Judge, "judge", arguments, thresholds)
    gates = _changed(Settings(), asdict(given.gates)).gates
    with DatasetWriter(given.dataset) as writer, writer.together():
        before = writer.catalogue
        excluded = dict.fromkeys(named_clips(before, [*chain(*given.exclude)], given.dataset), True)
        excluded |= dict.fromkeys(named_clips(before, [*chain(*given.include)], given.dataset), False)
        for clip_id, is_excluded in excluded.items():
            writer.update(with_exclusion(writer.clips[clip_id], is_excluded))
        rejudge(writer, gates)
    print_verdicts(writer.catalogue, gates, 0)
    return 0


def _own_thresholds(dataset: Dataset) -> dict[str, float]:
    return dict(asdict(recorded_gates(dataset.manifest)).items() - asdict(Gates()).items())


def _job(given: Ingest) -> Job:
    placement = given.placement
    if not given.sources:
        raise UsageError("name at least one source")
    for name in ("workers", "cpus_per_worker", "patience_s"):
        if getattr(placement, name) is not None and not getattr(placement, name) > 0:
            raise UsageError(f"--{name.replace('_', '-')} must be more than 0")
    if not 0 <= (placement.gpus_per_worker or 0) <= 1:
        raise UsageError("--gpus-per-worker must be from 0 to 1: a worker uses one GPU, or a share of one")
    settings = _changed(Settings(), given.settings.flat())
    processor = partial(stage_processor, features=given.features and ENCODINGS[given.features])
    return Job(
        given.sources, given.out, settings, given.until, given.keep_rejected, placement, given.downloading, processor
    )


def _report_failures(failures: list[SourceError]) -> int:
    for failure in failures:
        complain(f"failed: {failure}")
    return int(bool(failures))


def _changed(settings: Settings, values: dict[str, Any]) -> Settings:
    try:
        return settings.changed(values)
    except ValueError as error:
        raise UsageError(str(error)) from error
