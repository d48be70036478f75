"""Collecting for, training and scoring the world model."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from footfall.api.contest import chosen_split
from footfall.api.results import Written, unless_failed
from footfall.api.scores import Report, with_interval
from footfall.config.calls import call
from footfall.config.display import console, notify, printable, table, with_progress
from footfall.config.environment import torch_threads
from footfall.config.values import Location, Whole, each_of
from footfall.errors import SetupError, SourceError
from footfall.perception.encoding import ENCODINGS
from footfall.schemas.clip import SPLITS
from footfall.sim.source import Source
from footfall.storage.dataset import open_dataset
from footfall.storage.outputs import replacing
from footfall.worldmodel.settings import AXES, PAPER_PLANNING, PAPER_TRAINING, Collecting, Preset, Scoring, Training

ENCODERS = {name: encoding.flat() for name, encoding in ENCODINGS.items()}
TRAININGS: dict[str, dict[str, Any]] = {"compact": {}, "paper": PAPER_TRAINING}
PLANNERS: dict[str, dict[str, Any]] = {"compact": {}, "paper": PAPER_PLANNING}
LOSSES = ("one_step", "open_loop", "inverse", "imagined", "branches")
COLUMNS = {"success": "SR", "spl": "SPL", "psc": "PSC", "person_collision": "H-Coll", "timeout": "timeout"}


@call(Collecting(), presets=ENCODERS, extra="train", resumes=True)
def collect_transitions(
    datasets: Sequence[Location],
    *,
    out: Location,
    transitions: Whole = 200_000,
    footage: bool = False,
    preset: Preset = "compact",
    **settings: Any,
) -> Written:
    """Drive through episodes behind the keep-out, and store what the camera sees as DINOv2 features.

    out: The collection. The same call resumes, and more transitions add the rest.
    transitions: For training, rounded up to whole shards. The splits val and test each get a twentieth as many.
    footage: Also make transitions of the real frames of clips from video. It needs the videos, or `ingest --features`.
    preset: The paper's encoder is all of DINOv2-small, at 224 pixels.
    """
    from footfall.pipeline.steps.features import features_of
    from footfall.runs.records import claimed
    from footfall.worldmodel.data.collecting import footage_shards, simulated_shards
    from footfall.worldmodel.data.collection import MARKER, Collection

    given, opened = (
        Collecting().changed(**ENCODERS[preset] | settings),
        [open_dataset(each) for each in each_of(datasets)],
    )
    everything = Source(opened).clips
    entries = {split: [entry for entry in everything if entry.split == split] for split in SPLITS}
    if empty := [split for split in SPLITS if not entries[split]]:
        notify(f"no episode is in the split {' or '.join(empty)}, so nothing is collected for it")
    with claimed(out, MARKER, given, Collecting.record) as (folder, _):
        collection, failures = Collection(folder), []
        sources = {split: Source.of(some) for split, some in entries.items() if some}
        shards = list(simulated_shards(collection, sources, transitions))
        if footage:
            shards += [shard for dataset in opened for shard in footage_shards(collection, dataset, features_of)]
        done = {shard for split in SPLITS for shard in collection.shards(split)}
        missing = [make for name, make in shards if name not in done]
        for make in with_progress(missing, len(missing), "Collecting"):
            try:
                make()
            except SourceError as error:
                failures.append(error)
    tallies = {split: collection.tally(split) for split in SPLITS}
    rows = [
        (split, f"{count:,}", f"{blocked / count:.1%}" if count else "-", real)
        for split, (count, blocked, real) in tallies.items()
    ]
    summary = f"{len(missing) - len(failures):,} shards collected, {len(shards) - len(missing):,} already there\n\n"
    return unless_failed(
        Written(folder.path, summary + table(("split", "transitions", "blocked", "real clips"), rows)), failures
    )


@call(Training(), presets=TRAININGS, extra="train", resumes=True)
def train_world_model(collection: Location, *, out: Location, preset: Preset = "compact", **settings: Any) -> Written:
    """Train the predictor, the inverse dynamics and the proposers, and calibrate tau. The same call resumes.

    collection: From `collect_transitions`.
    out: The run's folder.
    preset: A model for a CPU, or the paper's.
    """
    from footfall.worldmodel.data.collection import SIMULATED, Collection

    given, collected = Training().changed(**TRAININGS[preset] | settings), Collection(collection)
    if not collected.shards("train", SIMULATED):
        raise SetupError(f"{collection} has no simulated transitions in the split train")
    if not collected.shards("val", SIMULATED):
        notify("the val split is empty, so validation and tau use train, which is not held out")

    from footfall.runs.records import claimed
    from footfall.workers.launch import running_ray
    from footfall.worldmodel.networks.model import MARKER, Recipe
    from footfall.worldmodel.training.loop import train

    recipe, entry = Recipe(collected.settings.encoding, given.shape, given.learning, given.safety), None
    with claimed(out, MARKER, recipe, Recipe.record) as (run, _), running_ray(given.placement.address), torch_threads():
        for entry in train(collected, run, recipe, given.budget, given.placement):
            losses = "  ".join(f"{name} {entry['train'][name]:.3f} (val {entry['val'][name]:.3f})" for name in LOSSES)
            console().print(
                f"step {entry['step']:,}  {entry['seconds'] / 60:.1f} min  {losses}  tau {entry['tau']:.3f}"
            )
    return Written(
        run.path, f"The model is in {out}" if entry else "This run has had its budget. Give it a larger one to go on."
    )


@call(Scoring(), presets=PLANNERS, extra="train", as_json=True)
def evaluate_world_model(
    model: Location,
    dataset: Location,
    *,
    split: str | None = None,
    video: Location | None = None,
    plot: Location | None = None,
    probes: bool = False,
    preset: Preset = "compact",
    **settings: Any,
) -> Report:
    """Score the safety signal, and drive the planner through episodes with its safety filter on and off.

    model: A run of `train_world_model`, or pretrained.
    split: A split's name, or all. By default test; if that is empty, val; if that is empty too, all.
    video: Film the first row's first failure, or else its first episode, to this MP4 file.
    plot: Plot the outcomes against tau to this PNG file.
    probes: Also compare DINOv2's tokens with a small learned encoder's, as descriptions of motion and of place.
    preset: The paper's planner has no locator, fan, haste or detours, and a far larger CEM.
    """
    import pandas as pd
    import pyarrow as pa

    from footfall.worldmodel.evaluation.pictures import ROLLOUT, SWEEP, film_trial, plot_sweep
    from footfall.worldmodel.evaluation.report import headline, score_signal, score_trial, trials
    from footfall.worldmodel.networks.model import WorldModel

    scoring = Scoring().changed(**PLANNERS[preset] | settings)
    with ExitStack() as outputs:
        film = outputs.enter_context(replacing(video, ROLLOUT, ".mp4")) if video else None
        sweep = outputs.enter_context(replacing(plot, SWEEP, ".png")) if plot else None
        loaded, (split, everything) = WorldModel.load(model), chosen_split(dataset, split)
        source, to_run = everything.sample(scoring.episodes, scoring.seed), list(trials(loaded, scoring))
        signal = score_signal(loaded, everything, scoring)
        scores = [score_trial(trial, source) for trial in with_progress(to_run, len(to_run), "Driving")]
        figures = headline(signal, [row for row, _ in scores])
        if probes:
            from footfall.worldmodel.evaluation.probes import probe_representations

            figures["probes"] = probe_representations(source, loaded.recipe.encoding, scoring)
        if film:
            figures["filmed"] = scores[0][1].clip_id[(scores[0][1].outcome == "success").argmin()]
            film_trial(film, to_run[0], source.only(figures["filmed"]))
        if sweep:
            plot_sweep(sweep, figures["rows"])
    figures |= {"model": os.fspath(model), "dataset": os.fspath(dataset), "split": split, "settings": scoring.record()}
    rollouts = pd.concat(
        [each.assign(goal=row["goal"], proposer=row["proposer"], tau=row["tau"]) for row, each in scores]
    )
    return Report(figures, pa.Table.from_pandas(rollouts, preserve_index=False), _text(figures))


def _text(figures: dict[str, Any]) -> str:
    aurocs = [(name, with_interval(figures, name)) for name in figures["intervals"] if name.startswith("auroc")]
    parts = [f"{figures['transitions']:,} transitions behind the keep-out, {figures['blocked_share']:.1%} blocked"]
    parts.append(table(("signal", "value [95% interval]"), aurocs))
    if footage := figures.get("footage"):
        rows = [(axis, *("-" if each is None else f"{each:.3f}" for each in footage[axis].values())) for axis in AXES]
        parts.append(f"Inverse dynamics on {footage['transitions']:,} transitions of real video")
        parts.append(table(("axis", "R2", "RMSE", "RMSE of the mean"), rows))
    split = printable(figures["split"])
    parts.append(f"{figures['episodes']:,} episodes of the split {split}; {figures['left_out']:,} more left out")
    parts.append(table(("goal", "proposer", "tau", *COLUMNS.values(), "ms a step"), map(_cells, figures["rows"])))
    if probes := figures.get("probes"):
        rows = [(name, *(f"{value:.3f}" for value in each.values())) for name, each in probes.items()]
        parts.append(table(("tokens", *(f"R2 {axis}" for axis in AXES), "first to goal, m", "over the best, m"), rows))
    return "\n\n".join(parts + ([f"Filmed {printable(figures['filmed'])}"] if "filmed" in figures else []))


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    tau, measures = "off" if row["tau"] is None else f"{row['tau']:.3f}", (with_interval(row, name) for name in COLUMNS)
    return row["goal"], row["proposer"], tau, *measures, f"{row['step_ms']['median']:.0f}"
