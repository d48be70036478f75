"""Who plays what in an evaluation: the episodes, the policies, and rivals that were stored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from footfall.config.display import notify, with_progress
from footfall.config.settings import differences
from footfall.config.values import Location, PolicyLike
from footfall.errors import SetupError
from footfall.schemas.names import distinct_tails
from footfall.sim.settings import Settings
from footfall.sim.source import Source
from footfall.storage.dataset import open_dataset

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from footfall.sim.evaluation.rollouts import Evaluation

# What a policy is shown, what it is paid and how episodes are loaded change no task and no verdict.
POLICYS_OWN = (
    *(
        "observation",
        "motion",
        "view_deg",
        "mark_unseen",
        "guided",
        "tell_body",
        "rays",
        "ray_range_m",
        "nearest_people",
    ),
    *("working_set", "replays", "rewards", "free_swerve_radps"),
)


def chosen_split(datasets: Location | Sequence[Location], split: str | None) -> tuple[str, Source]:
    if split:
        return split, Source(datasets, split)
    everything = Source(datasets)
    filled = {entry.split for entry in everything.clips}
    if (split := next((each for each in ("test", "val") if each in filled), "all")) != "test":
        notify(f"the test split is empty, so this uses {split}" + ", which is not held out" * (split == "all"))
    return split, Source.of([entry for entry in everything.clips if split in ("all", entry.split)])


def chosen_clip(source: Source, name: str) -> Source:
    """By its id, or by any other name that means one episode."""
    if all(entry.clip_id != name for entry in source.clips):
        named = set()
        for path in {entry.dataset for entry in source.clips} - {""}:
            with suppress(SetupError):
                named.update(open_dataset(path).clip_ids(name))
        if len(found := [entry.clip_id for entry in source.clips if entry.clip_id in named]) > 1:
            raise SetupError(f"{name} gave {len(found):,} episodes: name one, as FILE@START_S or by an id: {found[0]}")
        name = next(iter(found), name)
    return source.only(name)


@dataclass(frozen=True)
class Contest:
    """Everybody goes by a short name that tells them from the others.

    places: what the user gave for each, in their order.
    evaluations: those who play.
    stored: the RESULTS of those who played earlier.
    """

    places: dict[str, str]
    evaluations: dict[str, Evaluation]
    stored: dict[str, pa.Table]
    seeds: Sequence[int]

    @classmethod
    def of(cls, givens: Sequence[PolicyLike], changes: Mapping[str, Any], seeds: Sequence[int], **playing: Any) -> Self:
        """All but the first may be files of results."""
        from footfall.policy.loading import load_policies, policy_name
        from footfall.sim.evaluation.rollouts import Evaluation

        given = list(map(policy_name, givens))
        names = dict(zip(distinct_tails(given), given, strict=True))
        files = [name for name in list(names)[1:] if names[name].lower().endswith(".parquet")]
        players = {name: each for name, each in zip(names, givens, strict=True) if name not in files}
        loaded = load_policies(list(players.values()), changes)
        evaluations = {name: Evaluation(*each, seeds[0], **playing) for name, each in zip(players, loaded, strict=True)}
        places, stored = dict[str, str](), dict[str, Any]()
        for name, place in names.items():
            rivals = _read_rivals(name, place, loaded[0][1], seeds) if name in files else {}
            places |= dict.fromkeys(rivals or [name], place)
            stored |= rivals
        return cls(places, evaluations, stored, seeds)

    def play(self, source: Source) -> dict[str, pa.Table]:
        """Each player's rows, under every seed."""
        import pyarrow as pa

        from footfall.sim.evaluation.results import labelled, with_scores

        paths = list(dict.fromkeys(entry.dataset for entry in source.clips))
        tails = dict(zip(paths, distinct_tails([path or "in memory" for path in paths]), strict=True))
        datasets, rows = [tails[entry.dataset] for entry in source.clips], defaultdict(list)
        turns = list(product(self.evaluations, self.seeds))
        for name, seed in with_progress(turns, len(turns), "Playing"):
            results = with_scores(replace(self.evaluations[name], seed=seed).run(source))
            clips = (results["task"].to_numpy() == 0).cumsum() - 1
            rows[name].append(labelled(results, policy=name, dataset=[datasets[clip] for clip in clips], seed=seed))
        if len(self.seeds) > 1 and not _is_drawn(next(iter(self.evaluations.values())).settings):
            notify("the seeds change no task, since nothing is drawn: give `--starts training`, noise or a range")
        return {name: pa.concat_tables(each) for name, each in rows.items()}

    def rollouts(self, rows: Mapping[str, pa.Table]) -> dict[str, pd.DataFrame]:
        """What everybody `played`. Of stored results, only the tasks that the first policy has had."""
        from footfall.sim.evaluation.metrics import PLACES, played

        found = {name: played(each) for name, each in rows.items()}
        tasks = next(iter(found.values()))[["dataset", *PLACES]].drop_duplicates()
        for name, each in self.stored.items():
            found[name] = played(each).drop(columns="dataset").assign(policy=name).merge(tasks)
            if found[name].empty:
                raise SetupError(f"{self.places[name]} and this evaluation share no episode with one start and goal")
        return {name: found[name] for name in self.places}

    def groups(self) -> dict[str, list[str]]:
        """The names, with the runs of one recipe together."""
        from footfall.policy.replicates import join_replicates

        trained = {name for name, each in self.evaluations.items() if hasattr(each.policy, "recipe")}
        groups = join_replicates(list(self.places), {name: self.places[name] for name in trained if len(trained) > 1})
        for title, runs in groups.items():
            if len(runs) > 1:
                notify(f"{', '.join(runs)} differ only in their seed: {title} sums them up (see --no-join-runs)")
        return groups


def _read_rivals(name: str, path: str, settings: Settings, seeds: Sequence[int]) -> dict[str, pa.Table]:
    import pyarrow.compute as pc

    from footfall.sim.evaluation.results import read_results

    rows, theirs, their_seeds = read_results(Path(path).expanduser())
    if changed := differences(_rules(theirs, their_seeds), _rules(settings, seeds)):
        raise SetupError(f"{path} was made with {changed}, so the two cannot be compared")
    if len(policies := rows["policy"].drop_null().unique().to_pylist()) < 2:
        return {name: rows}
    return {f"{policy} in {name}": rows.filter(pc.field("policy") == policy) for policy in policies}


def _rules(settings: Settings, seeds: Sequence[int]) -> dict[str, Any]:
    return _shared(settings) | ({"seed": " ".join(map(str, sorted(seeds)))} if _is_drawn(settings) else {})


def _shared(settings: Settings) -> dict[str, Any]:
    record = settings.record()
    return {key: record[key] for key in record if key not in POLICYS_OWN and not key.endswith(("_reward", "_penalty"))}


def _is_drawn(settings: Settings) -> bool:
    rules, by_chance = _shared(settings), ("position_noise_m", "velocity_noise_mps", "dropout")
    drawn = any(isinstance(value, list) for value in rules.values()) or any(rules[name] for name in by_chance)
    return drawn or settings.starts != "evaluation" or settings.goals == "far"
