"""The paper's table of variants, and its table of people in training against people in the test."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import pyarrow as pa

from footfall.config.markdown import lines
from footfall.policy.loading import load_policy
from footfall.policy.recipe import recipe_of
from footfall.policy.training.curriculum import Curriculum
from footfall.policy.training.engine import PlainEngine
from footfall.policy.training.loop import Budget, train
from footfall.policy.training.run import RunFolder
from footfall.sim.evaluation.metrics import summarise
from footfall.sim.evaluation.results import labelled
from footfall.sim.evaluation.rollouts import Evaluation
from footfall.sim.settings import DRAWN, People, Settings
from footfall.sim.source import Source

VARIANTS: dict[str, dict[str, Any]] = {
    "control": {},
    "imitation": {"imitation_share": 1.0},
    "imitation-then-ppo": {"imitation_share": 0.2},
    "no-start-jitter": {"start_jitter_m": 0.0},
    "90-degree-view": {"view_deg": 90.0},
    "proxemics": {"proxemics_penalty": 0.1},
    "square-patches": {"tokens": "patches"},
    "quarter-of-sources": {"source_share": 0.25},
    "half-of-sources": {"source_share": 0.5},
    "unknown-aware": {"mark_unseen": True, "unseen_penalty": 0.05},
    "social-force": {"people": "social-force"},
    "learned": {"people": "learned"},
}
PAPER_RULES = {name: getattr(Settings(), name) for name in (*DRAWN, "collision_penalty", "overtime")}
"""Whichever network is trained, the control has the paper's robot, starts and rewards."""
Ablated = Literal["compact", "paper"]
SHORT_RUNS: dict[Ablated, dict[str, Any]] = {"compact": {"envs": 1024, "minibatch": 2048}, "paper": {}}


@dataclass(frozen=True)
class Ablations:
    """Each variant is a run in `folder`, so the same command carries on."""

    datasets: Sequence[str]
    folder: Path
    preset: Ablated
    steps: int
    seeds: Sequence[int]

    def applies(self, variant: str) -> bool:
        return self.preset == "paper" or "tokens" not in VARIANTS[variant]

    def train(self, variant: str, seed: int) -> None:
        recipe = recipe_of(self.preset, **PAPER_RULES | SHORT_RUNS[self.preset] | VARIANTS[variant], seed=seed)
        curriculum, run = (
            Curriculum(self.datasets, recipe),
            RunFolder(self._place(variant, seed), recipe, self.datasets),
        )
        with run.claimed() as progress:
            for _ in train(PlainEngine(curriculum, recipe), curriculum, run, progress, Budget(self.steps)):
                pass

    def tables(self, variants: Sequence[str]) -> str:
        """In Markdown. Each variant is summed up over its seeds."""
        scores = {variant: self._score(variant, "replay") for variant in variants}
        origins = list(scores[variants[0]]["by_origin"])
        rows = [
            [variant, *(_shown(score["by_origin"][origin]) for origin in origins), f"{score['personal_s']:.2f}"]
            for variant, score in scores.items()
        ]
        text = lines(["Variant", *(f"Success, {origin}" for origin in origins), "Seconds within 1.2 m"], rows)
        kinds = get_args(People)
        rows = [
            [kind, _shown(scores[variant]), *(_shown(self._score(variant, tested)) for tested in kinds[1:])]
            for kind, variant in zip(kinds, ("control", *kinds[1:]), strict=True)
            if variant in scores
        ]
        return f"{text}\n\n{lines(['Trained with, tested with', *kinds], rows)}\n"

    def _place(self, variant: str, seed: int) -> Path:
        return self.folder / f"{variant}-{seed}"

    def _score(self, variant: str, people: str) -> dict[str, Any]:
        source, results = Source(self.datasets, "test"), []
        for seed in self.seeds:
            rows = Evaluation(*load_policy(self._place(variant, seed), people=people)).run(source)
            results.append(labelled(rows, policy=str(seed)))
        return summarise(pa.concat_tables(results))


def _shown(score: dict[str, Any]) -> str:
    return "{:.1f} [{:.1f}, {:.1f}]".format(
        *(100 * rate for rate in (score["success"], *score["intervals"]["success"]))
    )
