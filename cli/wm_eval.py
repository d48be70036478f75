"""`wm eval`."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from ..schemas import open_dataset
from ..sim.source import Source
from ..worldmodel.settings import AXES, PAPER, Planning, Preset, Scoring
from .config import ConfigFile, parse_preset
from .evaluate import default_split, with_interval
from .progress import with_progress
from .terminal import prepare_output, print_table, printable

COLUMNS = {"success": "SR", "spl": "SPL", "psc": "PSC", "person_collision": "H-Coll", "timeout": "timeout"}


@dataclass(frozen=True)
class Arguments:
    """Score the safety signal, and drive the planner through episodes with its safety filter on and off."""

    model: Positional[str]
    """A run of `footfall wm train`, or pretrained."""
    dataset: Positional[str]
    """A path, or any URI that fsspec opens."""
    split: str | None = None
    """A split's name, or all. By default test; if that is empty, val; if that is empty too, all."""
    json: bool = False
    """Print JSON, for programs."""
    video: Path | None = None
    """Film the first row's first failure, or else its first episode, to this MP4 file."""
    plot: Path | None = None
    """Plot the outcomes against tau to this PNG file."""
    probes: bool = False
    """Also compare DINOv2's tokens with a small learned encoder's, as descriptions of motion and of place."""
    preset: Preset = "compact"
    """The paper's planner has no fan, haste or detours, and a far larger CEM."""
    config: ConfigFile = None
    scoring: Scoring = field(default_factory=Scoring)


def eval(arguments: list[str]) -> int:
    given: Arguments = parse_preset(Arguments, "wm eval", arguments, {"paper": PAPER[Planning]})
    prepare_output("--video", given.video, ".mp4")
    prepare_output("--plot", given.plot, ".png")
    report = _evaluate(given)
    if given.json:
        print(json.dumps(report))
    else:
        _print_report(report)
    return 0


def _evaluate(given: Arguments) -> dict[str, Any]:
    from ..worldmodel.evaluation import headline, score_signal, score_trial, trials
    from ..worldmodel.model import WorldModel

    model, dataset, scoring = WorldModel.load(given.model), open_dataset(given.dataset), given.scoring
    split, to_run = given.split or default_split(dataset), list(trials(model, scoring))
    everything = Source(dataset, split)
    source = Source.of([everything.clips[index] for index in everything.order()[: scoring.episodes]])
    signal = score_signal(model, everything, scoring)
    scores = [score_trial(trial, source) for trial in with_progress(to_run, len(to_run), "Driving")]
    report = headline(signal, [row for row, _ in scores])
    if given.probes:
        from ..worldmodel.probes import probe_representations

        report["probes"] = probe_representations(source, model.recipe.encoding, scoring)
    if given.video:
        from ..worldmodel.pictures import film_trial

        episodes = scores[0][1]
        report["filmed"] = episodes.clip_id[(episodes.outcome == "success").argmin()]
        film_trial(given.video, to_run[0], source.only(report["filmed"]))
    if given.plot:
        from ..worldmodel.pictures import plot_sweep

        plot_sweep(given.plot, report["rows"])
    return report | {"model": given.model, "dataset": given.dataset, "split": split, "settings": asdict(scoring)}


def _print_report(report: dict[str, Any]) -> None:
    print(f"{report['transitions']:,} transitions behind the keep-out, {report['blocked_share']:.1%} blocked\n")
    aurocs = [(name, with_interval(report, name)) for name in report["intervals"] if name.startswith("auroc")]
    print_table(("signal", "value [95% interval]"), aurocs)
    if footage := report.get("footage"):
        print(f"\nInverse dynamics on {footage['transitions']:,} transitions of real video\n")
        rows = [(axis, *("-" if each is None else f"{each:.3f}" for each in footage[axis].values())) for axis in AXES]
        print_table(("axis", "R2", "RMSE", "RMSE of the mean"), rows)
    split = printable(report["split"])
    print(f"\n{report['episodes']:,} episodes of the split {split}; {report['left_out']:,} more left out\n")
    print_table(("goal", "proposer", "tau", *COLUMNS.values(), "ms a step"), map(_cells, report["rows"]))
    if probes := report.get("probes"):
        print()
        rows = [(name, *(f"{value:.3f}" for value in each.values())) for name, each in probes.items()]
        print_table(("tokens", *(f"R2 {axis}" for axis in AXES), "first to goal, m", "over the best, m"), rows)
    if "filmed" in report:
        print(f"\nFilmed {printable(report['filmed'])}")


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    tau, measures = "off" if row["tau"] is None else f"{row['tau']:.3f}", (with_interval(row, name) for name in COLUMNS)
    return row["goal"], row["proposer"], tau, *measures, f"{row['step_ms']['median']:.0f}"
