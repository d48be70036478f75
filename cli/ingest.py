"""`ingest` and `judge`."""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

import yaml
from rich.console import Console
from tyro.conf import Positional

from ..perception import WeightsError
from ..pipeline.gates import NEEDS_INGEST, explain
from ..pipeline.ledger import SettingsError, recorded_settings, rejudge
from ..pipeline.settings import Settings, Stage
from ..pipeline.thresholds import Gates
from ..schemas import Clip, DatasetError, DatasetWriter, open_dataset
from ..workers import ingest as ingesting
from ..workers.job import Job, ResourceError
from .terminal import UsageError, complain, parse, print_table

MOST_LISTED = 40  # clips in the closing table; `ls` lists them all


@dataclass(frozen=True)
class Ingest:
    """Turn videos into a dataset of episodes. The same command resumes, and adds any new sources."""

    sources: Positional[tuple[str, ...]]
    """Video files, and folders to search for them."""
    out: str
    """The dataset: a path, or any URI that fsspec opens."""
    until: Stage = "shards"
    """Stop after this stage. A later run goes on from its cached results."""
    keep_rejected: bool = False
    """Run every stage on rejected clips too, and store what comes out."""
    workers: int | None = None
    """How many clips to work on at once. By default, as many as cores and memory allow."""
    address: str | None = None
    """A Ray cluster to join. By default a private one starts on this machine."""
    config: Path | None = None
    """A YAML or JSON file of settings, by the names of their flags. Flags override it."""
    settings: Settings = field(default_factory=Settings)


@dataclass(frozen=True)
class Judge:
    """Judge a dataset's clips again from their stored measurements. Thresholds that are not given stay as they are."""

    dataset: Positional[str]
    config: Path | None = None
    """A YAML or JSON file of thresholds."""
    gates: Gates = field(default_factory=Gates)


def ingest(arguments: list[str]) -> int:
    # The first reading only finds the file and the dataset, which give the defaults for the second.
    given = parse(Ingest, "ingest", arguments)
    defaults = Settings()
    with suppress(DatasetError):
        defaults = Settings(gates=recorded_settings(open_dataset(given.out).manifest).gates)
    given = parse(Ingest, "ingest", arguments, replace(given, settings=_configured(defaults, given.config)))
    if not given.sources or (given.workers is not None and given.workers < 1):
        raise UsageError("name at least one source" if not given.sources else "--workers must be at least 1")

    settings = _changed(Settings(), given.settings.flat(), "")
    job = Job(given.sources, given.out, settings, given.until, given.keep_rejected, given.workers, given.address)
    try:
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
        _print_verdicts(report.clips, settings.gates, len(report.failures))
    for failure in report.failures:
        complain(f"failed: {failure}")
    return int(bool(report.failures))


def judge(arguments: list[str]) -> int:
    given = parse(Judge, "judge", arguments)
    recorded = recorded_settings(open_dataset(given.dataset).manifest)
    given = parse(Judge, "judge", arguments, replace(given, gates=_configured(recorded, given.config).gates))
    gates = _changed(recorded, asdict(given.gates), "").gates
    with DatasetWriter(given.dataset) as writer:
        rejudge(writer, gates)
    _print_verdicts(list(writer.clips.values()), gates, 0)
    return 0


def _configured(settings: Settings, config: Path | None) -> Settings:
    if config is None:
        return settings
    try:
        values = yaml.safe_load(config.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"{config}: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise UsageError(f"{config}: expected lines such as `clip_seconds: 10`")
    named = {str(name).lower().lstrip("-").replace("-", "_"): value for name, value in values.items()}
    return _changed(settings, named, f"{config}: ")


def _changed(settings: Settings, values: dict[str, Any], origin: str) -> Settings:
    try:
        return settings.changed(values)
    except ValueError as error:
        raise UsageError(f"{origin}{error}") from error


def _print_verdicts(clips: list[Clip], gates: Gates, failed: int) -> None:
    if len(clips) > MOST_LISTED:
        print_table(("verdict", "clips"), Counter(", ".join(clip.reasons) or "kept" for clip in clips).most_common())
    elif clips:
        rows = [
            (PurePath(clip.source).name, f"{clip.start_s:g}-{clip.end_s:g}", _verdict(clip, gates)) for clip in clips
        ]
        print_table(("source", "seconds", "verdict"), rows)
    kept, waiting = sum(clip.accepted for clip in clips), sum(NEEDS_INGEST in clip.reasons for clip in clips)
    print(
        f"\n{kept} kept, {len(clips) - kept - waiting} rejected, {failed} failed"
        + f", {waiting} to finish" * bool(waiting)
    )


def _verdict(clip: Clip, gates: Gates) -> str:
    if NEEDS_INGEST in clip.reasons:
        return f"unfinished: as far as {clip.measurements['last_stage']}"
    if not clip.accepted:
        return f"rejected: {explain(clip, gates)}"
    if clip.origin != "video":
        return "kept"
    summary = (
        "kept: {path_m:.0f} m walked, {people_near:.0f} people near, scale from {scale_source} \xb1{scale_spread:.0%}"
    )
    return summary.format_map(clip.measurements)
