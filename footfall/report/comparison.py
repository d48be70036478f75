"""Policies' rollouts on the same episodes, recorded step by step for the player."""

import uuid
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from footfall.report.packing import pack_people, pack_poses
from footfall.report.site import Site, filling, write_script
from footfall.schemas import People
from footfall.sim.evaluation.metrics import summarise
from footfall.sim.evaluation.results import with_scores
from footfall.sim.evaluation.rollouts import Evaluation
from footfall.sim.simulator import Simulator, Step
from footfall.sim.source import Source

SHOWN = ("outcome", "time_s", "path_m", "personal_s", "towards_person")


def write_rollouts(site: Site, evaluation: Evaluation, source: Source) -> dict[str, Any]:
    """The policy's scores, and a row for each episode that it played. Row i has the script i.js in `part`."""
    part = site.part(uuid.uuid4().hex)  # a name says nothing of a policy's weights, so rollouts are never reused
    with filling(part) as folder:
        results = evaluation.run(source, _Recorder(folder))
    scores = {name: value for name, value in summarise(results).items() if not name.startswith("by_")}
    return {"part": part.name, "scores": scores, "rows": with_scores(results).select(SHOWN).to_pylist()}


class _Recorder:
    """Writes each rollout as it ends. The people are the simulator's, who may have reacted to the robot."""

    def __init__(self, part: Path) -> None:
        self._part = part
        self._steps: dict[int, list[tuple[np.void, np.ndarray]]] = defaultdict(list)

    def __call__(self, simulator: Simulator, step: Step) -> None:
        world = simulator.world
        robots, crowds = world.robots.copy(), world.crowds.copy()
        for env in np.flatnonzero(simulator.active).tolist():
            task = world.tasks[env]
            self._steps[env].append((robots[env], crowds[env, : world.pool.episodes["slots"][task["episode"]]]))
            if step.outcome[env]:
                self._write(simulator, task, *map(np.array, zip(*self._steps.pop(env), strict=True)))

    def _write(self, simulator: Simulator, task: np.void, robot: np.ndarray, crowds: np.ndarray) -> None:
        step, slot = np.nonzero(~np.isnan(crowds[..., 0]))
        people = People(task["first_frame"] + step, slot, crowds[step, slot, :2], crowds[step, slot, 2:])
        rollout = {
            "firstFrame": int(task["first_frame"]),
            "robot": pack_poses(np.column_stack([robot["x"], robot["y"]]), robot["yaw"]),
            "size": [task["length_m"], task["width_m"]],
            "people": pack_people(people),
            "personRadius": simulator.settings.person_radius_m,
            "goal": {"x": task["goal_x"], "y": task["goal_y"], "radius": simulator.settings.goal_radius_m},
        }
        write_script(self._part / f"{task['clip']}.js", rollout)
