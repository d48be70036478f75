"""The three ways to make episodes: from videos, from recordings of crowds, and from generated scenes."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal

from footfall.api.results import unless_failed
from footfall.config.calls import call
from footfall.config.display import console, notify, table, with_progress
from footfall.config.extras import EXTRAS, require
from footfall.config.settings import Config
from footfall.config.values import Count, Location, Whole, Within, each_of
from footfall.errors import DatasetError, SetupError, SourceError
from footfall.perception.encoding import ENCODINGS
from footfall.pipeline.gates.thresholds import AddedGates, Gates
from footfall.pipeline.given.records import BOXES_SCALE, Attachments
from footfall.pipeline.importers.options import Options
from footfall.pipeline.settings import PROFILES, Profile, Settings, Stage
from footfall.pipeline.sources.downloads import Downloading
from footfall.schemas.clip import SPLITS
from footfall.sim.scenes.mix import Mix
from footfall.storage.dataset import Dataset
from footfall.workers.job import Job, Placement, stage_processor


@dataclass(frozen=True)
class Ingesting(Config):
    placement: Placement = field(default_factory=Placement)
    downloading: Downloading = field(default_factory=Downloading)
    settings: Settings = field(default_factory=Settings)


@call(Ingesting(), presets=PROFILES, extra="ingest", thresholds=True, resumes=True)
def ingest(
    sources: Sequence[Location],
    *,
    out: Location,
    profile: Profile = "light",
    until: Stage = "shards",
    keep_rejected: bool = False,
    gates: AddedGates | None = None,
    features: Literal["compact", "paper"] | None = None,
    replace: bool = False,
    unlisted: Literal["stop", "keep", "remove"] = "stop",
    poses: Location | None = None,
    metric_poses: bool = False,
    intrinsics: Location | None = None,
    boxes: Location | None = None,
    boxes_scale: Annotated[float, Within(*BOXES_SCALE)] | None = None,
    dry_run: bool = False,
    **settings: Any,
) -> Dataset:
    """Turn videos into a dataset of episodes. The same call resumes, and adds any new sources.

    sources: Videos, folders to search for them, URLs, and lists of any of these.
    out: The dataset.
    profile: Which models see the video, and how often.
    until: Stop after this stage. A later run goes on from its cached results.
    keep_rejected: Run every stage on rejected clips too, and store what comes out.
    gates: Your own gates. With an empty list, the dataset has them no longer.
    features: Also cache the image features of each clip that is kept, for that preset of `wm collect --footage`.
    replace: Where a file has changed since it was ingested, replace its clips.
    unlisted: What to do about a row or a stretch that was ingested before, and is no longer named.
    poses: The video's camera path: TUM or KITTI text, a COLMAP model, or the .npz of ViPE or Sekai.
    metric_poses: Those poses are in metres. Otherwise the scale is measured.
    intrinsics: The lens for those poses, as COLMAP's cameras.txt or KITTI's calib.txt.
    boxes: The video's people, as boxes or tracks in MOT format, in place of the detector.
    boxes_scale: The video's width over that of the copy in which those boxes were drawn.
    dry_run: Say how many clips there are to make, how long they will take and how much disk, and stop.
    """
    from footfall.api.verdicts import verdicts_of
    from footfall.pipeline.ledger import recorded_gates
    from footfall.workers import ingest as ingesting

    if not (names := [os.fspath(each) for each in each_of(sources)]):
        raise SetupError("name at least one source")
    dataset = None
    with suppress(DatasetError):
        dataset = Dataset(out)
    judging = _gates(Gates() if dataset is None else recorded_gates(dataset.manifest), gates, settings)
    others = {name: value for name, value in settings.items() if name not in judging.limits}
    given = Ingesting().changed(profile=profile, **PROFILES[profile] | others | judging.own())
    processor = partial(stage_processor, features=features and ENCODINGS[features])
    named = {"poses": poses, "intrinsics": intrinsics, "boxes": boxes}
    files = {name: str(Path(file).expanduser().absolute()) for name, file in named.items() if file is not None}
    job = Job(
        names,
        os.fspath(out),
        given.settings,
        until,
        keep_rejected,
        given.placement,
        given.downloading,
        processor,
        replace,
        unlisted,
        Attachments(metric_poses=metric_poses or None, boxes_scale=boxes_scale, **files),
    )
    require(*EXTRAS["ingest"])
    if dry_run:
        work, failures = ingesting.dry_run(job, dataset)
        return unless_failed(
            Dataset(out, work.describe(given.placement.workers or os.cpu_count() or 1), may_be_new=True), failures
        )
    report = ingesting.ingest(job, console())
    if until == "probe":
        rows = [(each.name, "{} x {}".format(*each.upright_size), f"{each.duration_s:.1f}") for each in report.videos]
        summary = table(("source", "pixels", "seconds"), rows)
    else:
        summary = verdicts_of(report.catalogue, judging, len(report.failures))
    return unless_failed(Dataset(out, summary), report.failures)


def _gates(recorded: Gates, added: AddedGates | None, settings: dict[str, Any]) -> Gates:
    """Thresholds stay with the dataset. Code does not, since a dataset may be anybody's."""
    if added is None and recorded.added_gates:
        names = " ".join(each.code.name for each in recorded.added_gates)
        raise SetupError(f"the dataset has gates of your own: give them again (--gates {names}), or none, to drop them")
    gates = recorded.changed(added_gates=added or ())
    kept = {name: limit for name, limit in recorded.limits.items() if name in gates.limits}
    return gates.with_limits(kept | {name: settings[name] for name in gates.limits.keys() & settings})


@call(Mix(), resumes=True)
def generate(
    *,
    out: Location,
    episodes: Count | None = None,
    seed: Whole | None = None,
    suite: Literal["v1"] | None = None,
    **settings: Any,
) -> Dataset:
    """Add generated episodes to a dataset. The same call resumes, and more episodes add the rest.

    out: The dataset.
    episodes: How many. Give this or a suite.
    seed: 0 by default. An episode depends only on the seed, its index and the mix.
    suite: A frozen set of test episodes, the same for everybody.
    """
    from footfall.sim.scenes.batch import Batch, add_batch
    from footfall.sim.scenes.suites import SUITES, add_suite
    from footfall.storage.writing.writer import DatasetWriter
    from footfall.workers.processes import in_processes

    if suite and (episodes or seed is not None or Mix(**settings) != Mix()):
        raise SetupError("a suite is frozen: --suite takes no other setting than --out")
    if not (suite or episodes):
        raise SetupError("give --episodes N, or --suite NAME")
    batch = SUITES[suite].batch if suite else Batch(episodes or 0, seed or 0, Mix(**settings))
    with DatasetWriter(out) as writer:
        writer.repair([batch.name])
        adding = add_suite(writer, SUITES[suite]) if suite else add_batch(writer, batch, in_processes)
        new = sum(with_progress(adding, batch.episodes, "Generating"))
    return Dataset(out, f"{new:,} episodes generated, {batch.episodes - new:,} already there")


@call(Options(), resumes=True)
def import_crowds(files: Sequence[Location], *, out: Location, **settings: Any) -> Dataset:
    """Add recordings of crowds to a dataset, with an episode for each person who walks 5 m or more.

    files: Text files with a row for each sighting (frame, id, x and y), or folders of them.
    out: The dataset.
    """
    from footfall.pipeline.importers.crowds import import_recording
    from footfall.pipeline.importers.files import find_recordings
    from footfall.storage.writing.writer import DatasetWriter

    options, locations, rows, failures = Options(**settings), find_recordings(map(os.fspath, each_of(files))), [], []
    with DatasetWriter(out) as writer:
        for location in with_progress(locations, len(locations), "Importing"):
            try:
                done = import_recording(writer, location, options)
            except SourceError as error:
                failures.append(error)
                continue
            facts = f"{done.source.fps:g}", "yes" if done.source.walls else "no", done.source.split
            rows.append((PurePath(location).name, *facts, done.people, done.episodes, done.new))
    dataset = Dataset(out, table(("source", "fps", "walls", "split", "people", "episodes", "new"), rows))
    filled = dataset.catalogue.filter(dataset.catalogue["accepted"])["split"].unique().to_pylist()
    if rows and (empty := [split for split in SPLITS if split not in filled]):
        notify(
            f"{out} has no episodes in {' or '.join(empty)}. A recording goes whole into one split: --split chooses it"
        )
    return unless_failed(dataset, failures)
