"""Scoring a policy."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footfall.api.results import Shown
from footfall.config.calls import call
from footfall.config.display import notify, printable, table
from footfall.config.settings import differences
from footfall.config.values import Count, Location, PolicyLike, Whole, each_of
from footfall.errors import SetupError
from footfall.sim.settings import EVALUATION, Settings
from footfall.sim.source import Source
from footfall.state.robot import described
from footfall.storage.outputs import replacing

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

OUTCOMES = ("success", "person_collision", "static_collision", "timeout")
# What a policy is shown, what it is paid and how episodes are loaded change no task and no verdict.
POLICYS_OWN = (
    *("observation", "motion", "view_deg", "mark_unseen", "rays", "ray_range_m", "nearest_people"),
    *("working_set", "replays", "rewards", "free_swerve_radps"),
)


class Report(Shown):
    """Each metric is an attribute, with its 95% interval in `intervals`. `to_pandas` has a row for each rollout."""

    episodes: int
    success: float
    person_collision: float
    static_collision: float
    timeout: float
    spl: float
    intervals: dict[str, list[float] | None]

    def __init__(self, figures: dict[str, Any], rows: pa.Table, text: str) -> None:
        vars(self).update(figures)
        self._figures, self._rows, self._text = figures, rows, text

    def to_json(self) -> dict[str, Any]:
        return self._figures

    def to_pandas(self) -> pd.DataFrame:
        return self._rows.to_pandas()

    def __str__(self) -> str:
        return self._text


@call(EVALUATION, as_json=True)
def evaluate(
    policy: PolicyLike,
    datasets: Location | Sequence[Location],
    *,
    split: str | None = None,
    out: Location | None = None,
    against: PolicyLike | None = None,
    video: Location | None = None,
    clip: str | None = None,
    seed: Whole = 0,
    envs: Count = 64,
    **settings: Any,
) -> Report:
    """Drive a policy through each episode once, and score it. The robot is the one that the policy was trained for.

    policy: pretrained, a run, an ONNX file, straight, orca, mppi, walker, or your own: a callable, or module:name.
    split: A split's name, or all. By default test; if that is empty, val; if that is empty too, all.
    out: Write a row for each episode to this Parquet file.
    against: Compare with another policy, or with the Parquet file of an earlier evaluation, episode by episode.
    video: Film a rollout to this MP4 file: that of `clip`, or else the first failure.
    clip: Play only the episode with this id.
    envs: How many episodes are played at once. It changes no result.
    """
    from footfall.policy.loading import load_policies, policy_name
    from footfall.sim.evaluation.metrics import compare, summarise
    from footfall.sim.evaluation.results import KIND, read_results, write_results
    from footfall.sim.evaluation.rollouts import Evaluation

    with ExitStack() as outputs:
        results_file = outputs.enter_context(replacing(out, KIND)) if out else None
        if video:
            from footfall.report.rollout import ROLLOUT, film_rollout

            film = outputs.enter_context(replacing(video, ROLLOUT, ".mp4"))
        stored = against is not None and policy_name(against).lower().endswith(".parquet")
        played = [policy] if against is None or stored else [policy, against]
        evaluation, *rival = (Evaluation(*each, seed, envs) for each in load_policies(played, settings))
        split, source = chosen_split(datasets, split or ("all" if clip else None))
        source = source.only(clip) if clip else source
        others = rival[0].run(source) if rival else None
        if against is not None and stored:
            others, theirs, their_seed = read_results(Path(policy_name(against)))
            if changed := differences(_rules(theirs, their_seed), _rules(evaluation.settings, seed)):
                raise SetupError(f"{against} was made with {changed}, so the two cannot be compared")

        results, places = (
            evaluation.run(source),
            [os.fspath(each) for each in each_of(datasets) if isinstance(each, str | os.PathLike)],
        )
        run: dict[str, Any] = {
            "policy": policy_name(policy),
            "dataset": ", ".join(places),
            "split": split,
            "seed": seed,
        }
        run["settings"] = evaluation.settings.record()
        figures = summarise(results) | run
        if against is not None and others is not None:
            figures["against"] = {"policy": policy_name(against), **compare(results, others)}
        if results_file:
            write_results(results_file, results, run)
        if video:
            ended = [row for row in results.to_pylist() if row["outcome"]]
            figures["filmed"] = min(ended, key=lambda row: row["outcome"] == "success")["clip_id"]
            film_rollout(film, evaluation, source, figures["filmed"])
    return Report(figures, results, _text(figures))


def chosen_split(datasets: Location | Sequence[Location], split: str | None) -> tuple[str, Source]:
    if split:
        return split, Source(datasets, split)
    everything = Source(datasets)
    filled = {entry.split for entry in everything.clips}
    if (split := next((each for each in ("test", "val") if each in filled), "all")) != "test":
        notify(f"the test split is empty, so this uses {split}" + ", which is not held out" * (split == "all"))
    return split, Source.of([entry for entry in everything.clips if split in ("all", entry.split)])


def _rules(settings: Settings, seed: int) -> dict[str, Any]:
    rules = {
        name: value
        for name, value in settings.record().items()
        if name not in POLICYS_OWN and not name.endswith(("_reward", "_penalty"))
    }
    by_chance = ("position_noise_m", "velocity_noise_mps", "dropout")
    drawn = any(isinstance(value, list) for value in rules.values()) or any(rules[name] for name in by_chance)
    return rules | ({"seed": seed} if drawn or settings.starts == "training" or settings.goals == "far" else {})


def _text(figures: dict[str, Any]) -> str:
    causes = ", ".join(f"{count} {cause}" for cause, count in figures["left_out_causes"].items())
    title = f"{figures['episodes']:,} episodes of the split {printable(figures['split'])}"
    title += f"; {figures['left_out']:,} more left out ({causes})" * bool(causes)
    parts = [f"{title}\nThe robot is {described(figures['settings'])}"]
    parts += metric_tables(figures, {"by_origin": "origin", "by_density": "people near", "by_goal": "goal"})
    if against := figures.get("against"):
        parts.append(
            f"Against {printable(against['policy'])}, on {against['episodes']:,} episodes: "
            f"{against['only_first_succeeds']} won, {against['only_second_succeeds']} lost, "
            f"p = {against['p_value']:.2g}"
        )
        parts.append(
            table(("metric", "difference"), [(name, with_interval(against, name)) for name in against["intervals"]])
        )
    return "\n\n".join(parts + ([f"Filmed {printable(figures['filmed'])}"] if "filmed" in figures else []))


def metric_tables(figures: Mapping[str, Any], titles: Mapping[str, str]) -> list[str]:
    """Every metric, and then the outcomes in each grouping."""
    tables = [
        table(
            ("metric", "value [95% interval]"), [(name, with_interval(figures, name)) for name in figures["intervals"]]
        )
    ]
    for grouping, title in titles.items():
        rows = [
            (label, each["episodes"], *(with_interval(each, name) for name in OUTCOMES))
            for label, each in figures[grouping].items()
        ]
        tables.append(table((title, "episodes", *OUTCOMES), rows))
    return tables


def with_interval(metrics: Mapping[str, Any], name: str) -> str:
    value, interval = metrics[name], metrics["intervals"][name]
    return "-" if value is None else f"{value:.3f}" + (" [{:.3f}, {:.3f}]".format(*interval) if interval else "")
