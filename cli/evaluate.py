"""`eval`."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from ..schemas import Dataset, open_dataset
from ..sim.settings import Settings
from .config import ConfigFile, parse_configured
from .terminal import complain, prepare_output, print_table, printable

EVALUATION = Settings(starts="evaluation")


@dataclass(frozen=True)
class Arguments:
    """Drive a policy through each episode once, and score it."""

    policy: Positional[str]
    """pretrained, a run, an ONNX file, straight, orca, mppi, walker, or your own module:callable."""
    dataset: Positional[str]
    """A path, or any URI that fsspec opens."""
    split: str | None = None
    """A split's name, or all. By default test; if that is empty, val; if that is empty too, all."""
    json: bool = False
    """Print JSON, for programs."""
    out: Path | None = None
    """Write a row for each episode to this Parquet file."""
    against: str | None = None
    """Compare with another policy, or with the Parquet file of an earlier evaluation, episode by episode."""
    video: Path | None = None
    """Film a rollout to this MP4 file: that of --clip, or else the first failure."""
    clip: str | None = None
    """Play only the episode with this id."""
    seed: int = 0
    envs: int = 64
    """How many episodes are played at once. It changes no result."""
    config: ConfigFile = None
    settings: Settings = EVALUATION


def eval(arguments: list[str]) -> int:
    given = parse_configured(Arguments, "eval", arguments)
    report = _evaluate(given)
    if given.json:
        print(json.dumps(report))
    else:
        _print_report(report)
    return 0


def _evaluate(given: Arguments) -> dict[str, Any]:
    from ..policy.loading import load_policy
    from ..sim.evaluation import Evaluation
    from ..sim.metrics import compare, summarise
    from ..sim.results import read_results, write_results
    from ..sim.source import Source

    def evaluation_of(policy: str) -> Evaluation:
        return Evaluation(*load_policy(policy, given.settings), given.seed, given.envs)

    prepare_output("--video", given.video, ".mp4")
    prepare_output("--out", given.out)
    evaluation, dataset = evaluation_of(given.policy), open_dataset(given.dataset)
    split = given.split or ("all" if given.clip else default_split(dataset))
    source = Source(dataset, split).only(given.clip) if given.clip else Source(dataset, split)
    others = None
    if given.against:
        stored = given.against.lower().endswith(".parquet")
        others = read_results(Path(given.against)) if stored else evaluation_of(given.against).run(source)

    results = evaluation.run(source)
    run: dict[str, Any] = {"policy": given.policy, "dataset": given.dataset, "split": split, "seed": given.seed}
    # JSON has no infinity, so a limit that is not set is left out.
    run["settings"] = {name: value for name, value in asdict(evaluation.settings).items() if value != math.inf}
    if given.out:
        write_results(given.out, results, run)
    report = summarise(results) | run
    if others is not None:
        report["against"] = {"policy": given.against, **compare(results, others)}
    if given.video:
        from ..report.rollout import film_rollout

        played = [row for row in results.to_pylist() if row["outcome"]]
        report["filmed"] = min(played, key=lambda row: row["outcome"] == "success")["clip_id"]
        film_rollout(given.video, evaluation, source, report["filmed"])
    return report


def default_split(dataset: Dataset) -> str:
    filled = {clip.split for clip in dataset.clips.values() if clip.accepted}
    split = next((split for split in ("test", "val") if split in filled), "all")
    if filled and split != "test":
        complain(f"the test split is empty, so this uses {split}" + ", which is not held out" * (split == "all"))
    return split


def _print_report(report: dict[str, Any]) -> None:
    causes = ", ".join(f"{count} {cause}" for cause, count in report["left_out_causes"].items())
    print(f"{report['episodes']:,} episodes of the split {printable(report['split'])}", end="")
    print(f"; {report['left_out']:,} more left out ({causes})\n" if causes else "\n")
    print_metrics(report)
    print_groups(report, {"by_origin": "origin", "by_density": "people near", "by_goal": "goal"})
    if against := report.get("against"):
        print(
            f"\nAgainst {printable(against['policy'])}, on {against['episodes']:,} episodes: "
            f"{against['only_first_succeeds']} won, {against['only_second_succeeds']} lost, "
            f"p = {against['p_value']:.2g}\n"
        )
        print_table(("metric", "difference"), [(name, with_interval(against, name)) for name in against["intervals"]])
    if "filmed" in report:
        print(f"\nFilmed {printable(report['filmed'])}")


def print_metrics(report: dict[str, Any]) -> None:
    print_table(
        ("metric", "value [95% interval]"), [(name, with_interval(report, name)) for name in report["intervals"]]
    )


def print_groups(report: dict[str, Any], titles: dict[str, str]) -> None:
    columns = ("success", "person_collision", "static_collision", "timeout")
    for grouping, title in titles.items():
        print()
        groups = report[grouping].items()
        rows = [
            (label, group["episodes"], *(with_interval(group, name) for name in columns)) for label, group in groups
        ]
        print_table((title, "episodes", *columns), rows)


def with_interval(metrics: dict[str, Any], name: str) -> str:
    value, interval = metrics[name], metrics["intervals"][name]
    return "-" if value is None else f"{value:.3f}" + (" [{:.3f}, {:.3f}]".format(*interval) if interval else "")
