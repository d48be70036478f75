"""Playing every episode once with a policy."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from footfall.sim.core.backend import Launch
from footfall.sim.core.pool import Pool, people_at
from footfall.sim.core.senses import Observation
from footfall.sim.core.world import Outcome
from footfall.sim.evaluation.results import NEWCOMER_STEPS, RESULTS, TRAJECTORY
from footfall.sim.evaluation.tally import TALLY, tally
from footfall.sim.settings import STEP_S, Settings
from footfall.sim.simulator import Simulator, Step
from footfall.sim.source import Source
from footfall.state.footprint import gap_to, pose_of
from footfall.state.observation import PEOPLE_RANGE_M

type Policy = Callable[[Observation], Any]
"""A batch of observations in, (N, 2) actions out. If it has a method `reset`, that is called before each batch with an
(N,) mask of the rows that begin a rollout."""


@dataclass(frozen=True)
class Evaluation:
    policy: Policy
    settings: Settings
    seed: int = 0
    envs: int = 64
    threads: int | None = None
    trajectories: bool = False
    tasks: int = 1  # from each episode

    def run(self, source: Source, watch: Callable[[Simulator, Step], None] | None = None) -> pa.Table:
        """The RESULTS, in the order of the source. `watch` is called after every step."""
        envs = min(self.envs, len(source.clips) * self.tasks)
        simulator = Simulator(source, envs, self.settings, threads=self.threads, once=self.tasks)
        rows: dict[tuple[int, int], dict[str, Any]] = {}
        step, tallies, rewards = simulator.reset(self.seed), np.zeros(envs, TALLY), np.zeros(envs)
        before, trails = simulator.world.robots.copy(), defaultdict(list)
        while simulator.active.any():
            for env in np.flatnonzero(simulator.active).tolist() if self.trajectories else ():
                trails[env].append(simulator.world.robots[["x", "y", "yaw"]][env].item())
            simulator.backend.run([Launch(tally, (tallies,))], envs, simulator.world)
            rewards = np.where(simulator.starting, 0, rewards + step.reward)
            for env in np.flatnonzero(simulator.active & (step.outcome != Outcome.RUNNING)).tolist():
                ending = {"outcome": Outcome(step.outcome[env]).name.lower(), "reward": rewards[env]}
                ending["trajectory"] = trails.pop(env, None)
                if step.outcome[env] == Outcome.PERSON_COLLISION:
                    ending |= _contact(simulator, env, before[env])
                rows[simulator.tasks[["clip", "number"]][env].item()] = ending | _measures(simulator, env, tallies[env])
            if watch:
                watch(simulator, step)
            if hasattr(self.policy, "reset"):
                self.policy.reset(simulator.starting.copy())
            before = simulator.world.robots.copy()
            step = simulator.step(self.policy(step.observation))
        rows |= {(clip, 0): {"left_out": cause} for clip, cause in simulator.sequence.left_out.items()}
        names = [{"clip_id": entry.clip_id, "origin": entry.origin} for entry in source.clips]
        schema = RESULTS.append(TRAJECTORY) if self.trajectories else RESULTS
        return pa.Table.from_pylist(
            [names[clip] | {"task": task} | rows[clip, task] for clip, task in sorted(rows)], schema
        )


def _contact(simulator: Simulator, env: int, before: np.void) -> dict[str, Any]:
    """How fast the last step took the robot's centre towards that of the person touched, and whether they were new."""
    world, task = simulator.world, simulator.tasks[env]
    robot, crowd = world.robots[env], world.crowds[env, : world.pool.episodes["slots"][task["episode"]], :2]
    pose = pose_of(robot["x"], robot["y"], robot["yaw"])
    gaps_m = [gap_to(pose, task["length_m"], task["width_m"], x, y, task["roundness"]) for x, y in crowd.tolist()]
    x, y = crowd[slot := np.nanargmin(gaps_m)]
    bearing = np.arctan2(y - before["y"], x - before["x"])
    approach_m = (pose.x - before["x"]) * np.cos(bearing) + (pose.y - before["y"]) * np.sin(bearing)
    pool = world.pool._replace(episodes=world.pool.episodes.view(np.recarray))
    frames = task["first_frame"] + np.arange(max(robot["step"] - NEWCOMER_STEPS, 0), robot["step"])
    absent = any(np.isnan(people_at(pool, task["episode"], frame)[0][slot, 0]) for frame in frames)
    return {"approach_mps": approach_m / STEP_S, "newcomer": absent}


def _measures(simulator: Simulator, env: int, total: np.void) -> dict[str, Any]:
    task = simulator.tasks[env]
    straight_m = np.hypot(task["goal_x"] - task["x"], task["goal_y"] - task["y"])
    return dict(zip(TALLY.names or (), total.item(), strict=True)) | {
        "short": bool(straight_m < simulator.settings.goal_distance_m - 1e-9),
        "people_near": _people_near(simulator.world.pool, task["episode"]),
        "start_x": task["x"],
        "start_y": task["y"],
        "goal_x": task["goal_x"],
        "goal_y": task["goal_y"],
        "straight_m": straight_m,
        "time_s": total["steps"] * STEP_S,
    }


def _people_near(pool: Pool, episode: int) -> float:
    """How many people are within 10 m of the recorded walker, on average. No policy changes it."""
    header = pool.episodes[episode]
    frames, slots = header["frames"], header["slots"]
    walker = pool.frames[header["frames_start"] :][:frames, None]
    people = pool.people[header["people_start"] :][: frames * slots].reshape(frames, slots, 4)
    return (np.hypot(people[..., 0] - walker["x"], people[..., 1] - walker["y"]) <= PEOPLE_RANGE_M).sum() / frames
