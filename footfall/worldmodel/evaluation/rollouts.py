"""Playing each episode once with a planner, with no keep-out, and the measures of Social-HM3D."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from footfall.sim.core.world import Outcome
from footfall.sim.evaluation.estimates import flattened, mean_of, rate_of
from footfall.sim.first_person.canvas import Optics
from footfall.sim.source import Source
from footfall.sim.stepper import Stepper, StepRules
from footfall.worldmodel.moves import point_of
from footfall.worldmodel.planner import Decision, Planner
from footfall.worldmodel.planning.routes import shortest_way_m
from footfall.worldmodel.planning.trip import Trip
from footfall.worldmodel.settings import GoalKind

SOCIAL_M = 1.0  # PSC is the share of steps at least this far from everybody
NODE_SPACING_M = 1.5
TIMED_STEPS = 40

type Watch = Callable[[Stepper, np.ndarray, Decision, float], None]
"""Is shown the first playing environment's picture and decision, and the seconds that the batch took to plan."""


@dataclass(frozen=True)
class Trial:
    planner: Planner
    goal: GoalKind
    rules: StepRules
    seed: int = 0
    envs: int = 32

    def run(self, source: Source, watch: Watch | None = None) -> pd.DataFrame:
        """A row for each episode that has a valid start and goal."""
        optics = Optics(self.planner.model.recipe.encoding.pixels)
        stepper = Stepper(source, min(self.envs, len(source.clips)), self.rules, optics, once=True)
        step, trips, rows = stepper.reset(self.seed), dict[int, Trip](), []
        totals = np.zeros((stepper.envs, 3))
        while stepper.active.any():
            robots, seen = stepper.world.robots, step.observation
            totals += np.column_stack([np.ones(stepper.envs), robots["moved_m"], robots["nearest_m"] >= SOCIAL_M])
            totals[stepper.starting] = 0
            for env in np.flatnonzero(stepper.active & stepper.starting).tolist():
                trips[env] = self._begin(stepper, env, seen["goal"][env])
            for env in np.flatnonzero(stepper.active & (step.outcome != Outcome.RUNNING)).tolist():
                rows.append(_row(stepper, env, Outcome(step.outcome[env]), *totals[env]))
                del trips[env]
            actions, playing, began = np.zeros((stepper.envs, 3)), list(trips), time.perf_counter()
            if playing:
                decisions = self.planner.decide(list(trips.values()), seen["image"][playing], seen["pose"][playing])
                actions[playing] = [decision.step for decision in decisions]
                if watch:
                    watch(stepper, seen["image"][playing[0]], decisions[0], time.perf_counter() - began)
            step = stepper.step(actions)
        return pd.DataFrame(rows).sort_values("clip_id", ignore_index=True)

    def latency_ms(self, source: Source) -> dict[str, float]:
        """Of one robot's planning step, with the encoder, at the start of a few episodes."""
        seconds: list[float] = []
        brief = replace(self, envs=1, rules=replace(self.rules, max_steps=min(TIMED_STEPS, self.rules.max_steps)))
        brief.run(source, lambda stepper, image, decision, taken_s: seconds.append(taken_s))
        return dict(zip(("median", "p95"), (1000 * np.quantile(seconds, [0.5, 0.95])).tolist(), strict=True))

    def _begin(self, stepper: Stepper, env: int, goal: np.ndarray) -> Trip:
        """The reference route is the recorded walker's, which passes through the goal."""
        walk = stepper.walk(env)
        nodes = walk[: abs(point_of(walk) - point_of(goal)).argmin() + 1]
        covered_m = abs(np.diff(point_of(nodes), prepend=point_of(nodes[0]))).cumsum()
        spaced = np.searchsorted(covered_m, np.arange(0, covered_m[-1] - NODE_SPACING_M / 2, NODE_SPACING_M))
        nodes = nodes[[*spaced, -1] if self.goal.endswith("subgoals") else [-1]]
        seed = int(stepper.tasks[env]["key"])
        if self.goal.startswith("position"):
            return self.planner.begin(position=nodes[:, :2], seed=seed)
        return self.planner.begin(image=[stepper.still(env, pose) for pose in nodes], seed=seed)


def _row(stepper: Stepper, env: int, outcome: Outcome, steps: float, path_m: float, social: float) -> dict[str, Any]:
    task, spl = stepper.tasks[env], 0.0
    entry = stepper.source.clips[task["clip"]]
    if outcome == Outcome.SUCCESS:
        start, goal = complex(task["x"], task["y"]), complex(task["goal_x"], task["goal_y"])
        shortest_m = shortest_way_m(entry.read().map, start, goal)
        spl = shortest_m / max(path_m, shortest_m)
    return {
        "clip_id": entry.clip_id,
        "outcome": outcome.name.lower(),
        "steps": steps,
        "spl": spl,
        "psc": social / steps,
    }


def summary(rows: pd.DataFrame) -> dict[str, Any]:
    """Rates are fractions. Each has a 95% interval: Wilson's for a rate, and Student's for a mean."""
    rates = {
        name: rate_of(rows.outcome == name) for name in ("success", "person_collision", "static_collision", "timeout")
    }
    means = {"spl": mean_of(rows.spl, 0, 1), "psc": mean_of(rows.psc, 0, 1), "steps": mean_of(rows.steps, 0)}
    return {"episodes": len(rows), **flattened(rates | means)}
