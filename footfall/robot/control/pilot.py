"""Asking a policy for an action, with the observation that the simulator would have given it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from footfall.errors import ActionError, SetupError
from footfall.robot.sensing.trail import Place
from footfall.robot.settings import NavigatorSettings
from footfall.schemas.episode import FRAME_RATE_HZ
from footfall.state.arcs import clipped
from footfall.state.compiled import compiled
from footfall.state.footprint import in_frame, pose_of
from footfall.state.guide import aim, guide_for, survey
from footfall.state.observation import (
    MAP_CELLS,
    PAPER_PEOPLE,
    Sight,
    compact_layout,
    write_compact,
    write_map,
    write_people,
)
from footfall.state.robot import limits_of
from footfall.state.tiles import Ground

type Policy = Callable[[Any], Any]
"""A batch of observations in, (N, 2) actions out. It may have any of these:

settings: a dict with `observation` (`paper` unless it says `compact`) and the fields of Sight.
limits: a dict with the (least, most) `max_speed_mps`, `max_turn_radps`, `length_m`, `width_m` and `delay_steps` that it
    was trained with. It is told the nearest to the robot's own.
reset(mask): called before each batch, with the rows that begin anew.
"""

type Velocity = tuple[float, float]


class Pilot:
    def __init__(self, policy: Policy, settings: NavigatorSettings) -> None:
        if not callable(policy):
            raise SetupError(f"a policy must be a function or a callable object, not {policy!r}")
        needs = own if isinstance(own := getattr(policy, "settings", None), dict) else {}
        trained = limits_of(policy)
        self._policy, self._compact = policy, needs.get("observation") == "compact"
        self._sight = Sight(*(type(usual)(needs.get(name, usual)) for name, usual in Sight()._asdict().items()))
        own = {name: getattr(settings, name) for name in ("max_speed_mps", "max_turn_radps", "length_m", "width_m")}
        own["delay_steps"] = round(settings.delay_s * FRAME_RATE_HZ)
        own |= {
            "max_reverse_mps": min(settings.max_reverse_mps, settings.max_speed_mps),
            "roundness": settings.roundness,
        }
        self._told = tuple(float(np.clip(value, *trained.get(name, (0, math.inf)))) for name, value in own.items())
        self._last: Velocity | None = None
        self._guide, self._width_m = guide_for(1), float(settings.width_m)

    def restart(self) -> None:
        self._last = None

    def act(
        self, ground: Ground, people: np.ndarray, pose: Place, goal: tuple[float, float], moving: Velocity
    ) -> Velocity:
        """The action, clipped as the simulator would. Raises ActionError if it is not two finite numbers."""
        if hasattr(self._policy, "reset"):
            self._policy.reset(np.array([self._last is None]))
        action = np.asarray(self._policy(self.observe(ground, people, pose, goal, moving)), float)
        if action.shape != (1, 2) or not np.isfinite(action).all():
            raise ActionError(f"its actions must be finite and of shape (1, 2), not {action.tolist()!s:.80}")
        self._last = clipped(float(action[0, 0]), self._told[0]), clipped(float(action[0, 1]), self._told[1])
        return self._last

    def observe(
        self, ground: Ground, people: np.ndarray, place: Place, goal: tuple[float, float], moving: Velocity
    ) -> Any:
        """A batch of one."""
        pose, last = pose_of(*map(float, place)), self._last or (0.0, 0.0)
        if self._sight.guided:
            goal = float(goal[0]), float(goal[1])
            compiled(survey)(self._guide, 0, ground, pose.x, pose.y, goal, self._width_m)
            goal = compiled(aim)(self._guide, 0, pose.x, pose.y, goal)
        if self._compact:
            vector = np.empty((1, compact_layout(self._sight)["people_mask"].stop), np.float32)
            own = tuple(map(float, (*goal, *last, *moving, *self._told)))
            compiled(write_compact)(self._sight, ground, people, pose, own, vector[0])
            return vector
        images = np.empty((2, MAP_CELLS, MAP_CELLS), np.uint8)
        nearest, mask = np.empty((PAPER_PEOPLE, 4), np.float32), np.empty(PAPER_PEOPLE, np.float32)
        compiled(write_map)(self._sight, ground, pose, *images)
        compiled(write_people)(people, pose, nearest.ravel(), mask)
        parts = {"map": images[0], "people": nearest, "people_mask": mask}
        parts |= {"goal": np.array(in_frame(pose, *goal), np.float32), "last_action": np.array(last, np.float32)}
        parts |= {"unseen": images[1]} if self._sight.mark_unseen else {}
        return {name: part[None] for name, part in parts.items()}
