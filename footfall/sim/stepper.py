"""The batched core under Social-WM's rules, seen through a first-person camera."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from footfall.config.settings import Config
from footfall.config.values import Positive, Within
from footfall.sim.core.backend import Launch
from footfall.sim.core.branches import branch
from footfall.sim.core.judge import Verdicts
from footfall.sim.core.senses import Observation
from footfall.sim.core.strides import STEP_TICKS, STRIDE, judge_stride, stride, time_stride
from footfall.sim.first_person.canvas import Optics
from footfall.sim.first_person.picture import draw_view, still
from footfall.sim.first_person.scenery import staged
from footfall.sim.settings import People, Settings
from footfall.sim.simulator import Simulator
from footfall.sim.source import Source

ROBOT_WIDTH_M = 0.5


@dataclass(frozen=True)
class StepRules(Config):
    people: People = "social-force"
    """Whether people follow the recording, are drawn towards it, or follow a predictor."""
    max_steps: Annotated[int, Within(1, 250_000)] = 500
    """Of 0.4 s each. People play back and forth once the recording ends."""
    goal_radius_m: Positive = 0.2

    def settings(self) -> Settings:
        return Settings(
            people=self.people,
            max_steps=self.max_steps * STEP_TICKS,
            overtime=True,
            goal_radius_m=self.goal_radius_m,
            length_m=ROBOT_WIDTH_M,
            width_m=ROBOT_WIDTH_M,
            jitter_in_sight=True,
            replays=1,
        )


class Stepper(Simulator):
    """An action is a step (forward, left, turn) in metres and radians, and there is no reward.

    The observation is a dict: `image` (N, pixels, pixels, 3) RGB, and `pose` (N, 3) and `goal` (N, 2) in the world.

    keep_out_m: if above 0, steps stop this far from people, starts are drawn as in training, and only time ends a
        rollout. Otherwise rollouts start as in evaluation, and also end at the goal or on touching somebody.
    """

    action_axes = ("forward", "left", "turn")

    def __init__(
        self, source: Source, envs: int, rules: StepRules, optics: Optics, keep_out_m: float = 0.0, once: bool = False
    ) -> None:
        settings = rules.settings().changed(starts="training" if keep_out_m else "evaluation", working_set=max(envs, 1))
        super().__init__(staged(source), envs, settings, once=once)
        self.optics, self._keep_out_m = optics, float(keep_out_m)
        self._strides = np.zeros(envs, STRIDE)

    @property
    def blocked(self) -> np.ndarray:
        """(N,) whether a wall or the keep-out cut the latest step short."""
        return (self._strides["blocked"] > 0) & ~self.starting

    def walk(self, env: int) -> np.ndarray:
        """The (T, 3) poses of the recorded walker, from the frame at which this environment's rollout began."""
        task, pool = self.tasks[env], self.world.pool
        header = pool.episodes[task["episode"]]
        return _poses(pool.frames[header["frames_start"] :][task["first_frame"] : header["frames"]])

    def people(self, env: int) -> np.ndarray:
        """The (P, 2) positions of everybody in this environment."""
        slots = self.world.crowds[env, : self.world.pool.episodes[self.tasks[env]["episode"]]["slots"], :2]
        return slots[~np.isnan(slots[:, 0])]

    def taken(self, chunks: np.ndarray) -> np.ndarray:
        """The steps that (N, K, T, 3) chunks of commands, within the limits, would come to behind the keep-out."""
        shares = np.ones(chunks.shape)
        self.backend.run([Launch(branch, (chunks, self._keep_out_m, shares[..., 0]))], self.envs, self.world)
        shares[..., 1] = shares[..., 0]
        return chunks * shares

    def still(self, env: int, pose: np.ndarray) -> np.ndarray:
        """What the camera would show at any pose of this environment's scene, with nobody in it."""
        return still(env, self.world, self.optics, pose)

    def _play(self, verdicts: Verdicts) -> Observation:
        verdicts.reward[:], verdicts.reward_terms[:] = 0, 0
        side, strides = self.optics.pixels, self._strides
        judge = Launch(time_stride, (verdicts,)) if self._keep_out_m else Launch(judge_stride, (strides, verdicts))
        launches = [
            launch
            for tick in range(STEP_TICKS)
            for launch in (Launch(stride, (strides, tick, self._keep_out_m)), self._people(), judge)
        ]
        image = self.backend.output("image", (self.envs, side, side, 3), np.uint8)
        depth_m = self.backend.output("depth_m", (self.envs, side, side), np.float32)
        camera = Launch(draw_view, (self.optics, image, depth_m))
        self.backend.run([*launches, camera], self.envs, self.world)
        goal = np.column_stack([self.tasks["goal_x"], self.tasks["goal_y"]])
        return {"image": image, "pose": _poses(self.world.robots), "goal": goal}


def _poses(rows: np.ndarray) -> np.ndarray:
    return np.column_stack([rows["x"], rows["y"], rows["yaw"]])
