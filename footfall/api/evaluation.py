"""Scoring policies."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from footfall.api.contest import Contest, chosen_clip, chosen_split
from footfall.api.scores import Scores
from footfall.config.calls import call
from footfall.config.display import notify
from footfall.config.values import Count, Location, PolicyLike, Whole, Within, each_of
from footfall.errors import SetupError
from footfall.sim.settings import EVALUATION
from footfall.storage.outputs import replacing

TABLES: dict[str, Callable[[Scores], str]] = {".md": Scores.to_markdown, ".tex": Scores.to_latex, ".csv": Scores.to_csv}
FIGURES = (".pdf", ".svg", ".png")
USUAL_METRICS = ("success", "person_collision", "towards_person", "newcomer", "static_collision", "timeout", "spl")


@call(EVALUATION, as_json=True)
def evaluate(
    policy: PolicyLike | Sequence[PolicyLike],
    datasets: Location | Sequence[Location],
    *,
    split: str | None = None,
    against: tuple[PolicyLike, ...] | None = None,
    tasks: Annotated[int, Within(1, 10_000)] | None = None,
    seed: Whole = 0,
    seeds: tuple[Whole, ...] = (),
    join_runs: bool = True,
    table: tuple[Location, ...] = (),
    figure: Location | None = None,
    metrics: tuple[str, ...] = USUAL_METRICS,
    out: Location | None = None,
    rival_rows: bool = False,
    trajectories: bool = False,
    video: Location | None = None,
    clip: str | None = None,
    envs: Count = 64,
    **settings: Any,
) -> Scores:
    """Drive policies through each episode once, and score them. The robot is the one that they were trained for.

    policy: pretrained, a run, an ONNX file, straight, orca, mppi, walker, or your own: a callable, or module:name.
        The call also takes a list of them.
    split: A split's name, or all. By default test; if that is empty, val; if that is empty too, all.
    against: Compare with these policies, or with the Parquet files of earlier evaluations, episode by episode.
    tasks: Draw so many starts and goals in each episode, on seen ground and both ways, in place of the walker's own.
    seeds: Play under each of these, in place of `seed`. They draw training starts, noise and ranges.
    join_runs: Sum up runs that differ only in their seed as one policy.
    table: Write the table to these files: .md, .tex or .csv.
    figure: Draw the table to this file: .pdf, .svg or .png.
    metrics: The columns of the table and the panels of the figure. CSV and the DataFrame have them all.
    out: Write a row for each rollout to this Parquet file.
    rival_rows: The rows also hold the rollouts of the policies in `against`.
    trajectories: Each row also holds the robot's x, y and yaw at every step.
    video: Film a rollout of the first policy to this MP4 file: that of `clip`, or else the first failure.
    clip: Play only this episode: an id, a source's file name, or FILE@START_S, as the viewer shows it.
    envs: How many episodes are played at once. It changes no result.
    """
    import pandas as pd
    import pyarrow as pa

    from footfall.report.scores.table import results_table
    from footfall.report.scores.texts import TABLE
    from footfall.sim.evaluation.metrics import METRICS, compare, summarise
    from footfall.sim.evaluation.results import KIND, write_results

    if not (policies := [policy] if callable(policy) else each_of(policy)):
        raise SetupError("policy is an empty list")
    if not metrics or not set(metrics) <= set(METRICS):
        raise SetupError(f"metrics must be some of {', '.join(METRICS)}, not {', '.join(metrics) or 'none'}")
    with ExitStack() as outputs:
        results_file = outputs.enter_context(replacing(out, KIND)) if out else None
        tables = [outputs.enter_context(replacing(each, TABLE, _suffix(each, TABLES))) for each in table]
        if figure:
            from footfall.report.scores.figure import FIGURE, save_figure

            drawing = outputs.enter_context(replacing(figure, FIGURE, _suffix(figure, FIGURES)))
        if video:
            from footfall.report.rollout import ROLLOUT, film_rollout

            film = outputs.enter_context(replacing(video, ROLLOUT, ".mp4"))

        seeds = tuple(dict.fromkeys(seeds or [seed]))
        playing = {"envs": envs, "trajectories": trajectories, "tasks": tasks or 1}
        changes = ({"starts": "anywhere"} if tasks else {}) | settings
        contest = Contest.of([*policies, *(against or ())], changes, seeds, **playing)
        split, source = chosen_split(datasets, split or ("all" if clip else None))
        source = chosen_clip(source, clip) if clip else source
        places = [os.fspath(each) for each in each_of(datasets) if isinstance(each, str | os.PathLike)]
        if not clip and (unplayed := len(set(places)) - len({entry.dataset for entry in source.clips})) > 0:
            notify(f"{unplayed} of the datasets have no episode in the split {split}, and are not in the table")

        played = contest.play(source)
        rollouts = contest.rollouts(played)
        first, *rivals = rollouts
        evaluation = contest.evaluations[first]
        run = {"policy": contest.places[first], "dataset": ", ".join(places), "split": split, "seed": seeds[0]}
        run |= {"seeds": list(seeds), "settings": evaluation.settings.record()}
        figures = summarise(played[first]) | run
        if rivals:
            figures["against"] = {"policy": contest.places[rivals[0]], **compare(rollouts[first], rollouts[rivals[0]])}
        if video:
            filmed = rollouts[first].sort_values("success", kind="stable").iloc[0]
            figures["filmed"] = filmed.clip_id
            film_rollout(film, replace(evaluation, seed=int(filmed.seed)), source, filmed.clip_id, int(filmed.task))

        groups = contest.groups() if join_runs else {name: [name] for name in rollouts}
        rows = pa.concat_tables(list(played.values())[: None if rival_rows else len(policies)])
        scores = Scores(figures, rows, results_table(pd.concat(rollouts.values()), groups), metrics)
        if results_file:
            write_results(results_file, rows, run)
        for path in tables:
            path.write_text(TABLES[path.suffix.lower()](scores), encoding="utf-8")
        if figure:
            save_figure(scores.plot(), drawing)
    return scores


def _suffix(path: Location, known: Collection[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in known:
        raise SetupError(f"{path} must end in one of {', '.join(known)}")
    return suffix
