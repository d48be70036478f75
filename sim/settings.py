"""Every setting of the simulator. The defaults are the paper's rules."""

import difflib
import math
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Literal, Self, get_args, get_origin

import numpy as np

from ..schemas import FRAME_RATE_HZ
from ..state.footprint import LENGTH_M, WIDTH_M
from ..state.observation import Sight
from .errors import SetupError

STEP_S = 1 / FRAME_RATE_HZ
PAPER_SPEED_MPS = 1.3
MOST_DELAY_STEPS = 10
PERSONAL_M, INTIMATE_M = 1.2, 0.45

People = Literal["replay", "social-force", "learned"]
Span = float | tuple[float, float]
"""One value, or the bounds between which each rollout draws its own."""

_SIGHT = Sight()


@dataclass(frozen=True)
class Settings:
    observation: Literal["paper", "compact"] = "paper"
    """A map image with 20 people, or one short vector."""
    people: People = "replay"
    """Whether people follow the recording, are drawn towards it, or follow a predictor."""
    predictor: str | None = None
    """The weights of learned people, if not the shipped ones."""
    motion: Literal["drive", "walker"] = "drive"
    """With `walker`, the robot is carried along the recorded poses, whatever the action."""
    starts: Literal["training", "evaluation"] = "training"
    """A drawn frame, start and goal; or the walker's pose at `evaluation_start_s`."""
    goals: Literal["walker", "far"] = "walker"
    """With `far`, a walk that stays under `goal_distance_m` gets a goal across the scene."""

    evaluation_start_s: float = 2.0
    start_jitter_m: Span = 2.0
    """The radius of the half-disc ahead of the walker in which a training start lies."""
    start_turn_rad: Span = 0.0
    """The most by which a training start faces away from the walker's heading."""
    goal_jitter_m: Span = 2.0
    jitter_in_sight: bool = False
    """Draw again a start or goal that a blocked cell hides from the walker. Unseen ground behind a wall is free."""
    goal_distance_m: float = 15.0
    shortest_goal_m: float = 5.0
    goal_radius_m: float = 0.3
    person_radius_m: float = 0.25
    max_steps: int = 180
    overtime: bool = False
    """Scale `max_steps` by 1.3 m/s over the speed limit, and play people back and forth once the recording ends."""

    length_m: Span = LENGTH_M
    width_m: Span = WIDTH_M
    max_speed_mps: Span = PAPER_SPEED_MPS
    max_turn_radps: Span = 2.0
    max_acceleration_mps2: Span = math.inf
    max_turn_acceleration_radps2: Span = math.inf
    delay_steps: Span = 0.0
    """Whole steps between a command and its effect."""
    position_noise_m: Span = 0.0
    """The standard deviation of the error in each seen person's position, on each axis and at each step."""
    velocity_noise_mps: Span = 0.0
    dropout: Span = 0.0
    """The chance that a person is missing from an observation."""
    easy_share: float = 0.0
    """The share of rollouts that take the easy end of every pair but the jitters: high limits, and all else low."""

    view_deg: float = _SIGHT.view_deg
    """The map is shown only within this angle, centred ahead."""
    mark_unseen: bool = _SIGHT.mark_unseen
    rays: int = _SIGHT.rays
    ray_range_m: float = _SIGHT.ray_range_m
    nearest_people: int = _SIGHT.nearest_people
    """How many the compact observation holds."""

    goal_reward: float = 5.0
    collision_penalty: float = 5.0
    progress_reward: float = 0.5
    """For each metre nearer to the goal."""
    step_penalty: float = 0.01
    reverse_penalty: float = 0.05
    swerve_penalty: float = 0.005
    """For each rad/s by which the commanded turn changes by more than `free_swerve_radps`."""
    free_swerve_radps: float = 0.7
    proxemics_penalty: float = 0.0
    """In full within 0.45 m of somebody, and falling to nothing at 1.2 m. The paper's variant has 0.1."""
    unseen_penalty: float = 0.0
    """Times the footprint's share on unseen cells. The paper's variant has 0.05, with `mark_unseen`."""

    working_set: int = 128
    """The most episodes that are loaded together."""
    replays: int = 48
    """How many training rollouts each loaded episode gives before the next ones are loaded."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is Span and isinstance(value, list):
                object.__setattr__(self, field.name, value := tuple(value))
            if expected := _expected(field.name, field.type, value):
                raise SetupError(f"{field.name} must be {expected}, not {value!r}")
        if self.shortest_goal_m > self.goal_distance_m:
            raise SetupError("shortest_goal_m must not exceed goal_distance_m")
        if self.motion == "walker" and (self.goals, self.starts) != ("walker", "evaluation"):
            raise SetupError("the walker goes only from its own start to its own goal: no far goals or training starts")

    def changed(self, **values: Any) -> Self:
        names = [field.name for field in fields(self)]
        for name in values.keys() - names:
            hint = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, names, 1))
            raise SetupError(f"the simulator has no setting {name!r}{hint}")
        return replace(self, **values)

    def bounds(self, name: str) -> tuple[float, float]:
        return _bounds(getattr(self, name))

    @property
    def sight(self) -> Sight:
        return Sight(*(type(default)(getattr(self, name)) for name, default in _SIGHT._asdict().items()))

    def as_record(self) -> np.ndarray:
        """The plain numbers, as the one row of a structured array, which rules can read."""
        kinds = [(field.name, field.type) for field in fields(self) if field.type in (bool, int, float)]
        return np.array([tuple(getattr(self, name) for name, _ in kinds)], np.dtype(kinds, align=True))


DRAWN = tuple(field.name for field in fields(Settings) if field.type is Span)

_POSITIVE = {
    *("goal_distance_m", "shortest_goal_m", "goal_radius_m", "max_steps", "view_deg", "rays", "ray_range_m"),
    *("working_set", "replays", "length_m", "width_m", "max_speed_mps", "max_turn_radps"),
    *("max_acceleration_mps2", "max_turn_acceleration_radps2"),
}
_MOST = {
    **{"delay_steps": MOST_DELAY_STEPS, "dropout": 1, "easy_share": 1, "view_deg": 360},
    **{"length_m": 10, "width_m": 10, "rays": 3600, "nearest_people": 1000},
}
_MOST_OF_ANY = 1_000_000


def _bounds(value: Any) -> tuple[Any, Any]:
    return value if isinstance(value, tuple) and len(value) == 2 else (value, value)


def _expected(name: str, kind: Any, value: Any) -> str | None:
    """What a setting should have been, if it is wrong."""
    if get_origin(kind) is Literal:
        return None if value in get_args(kind) else f"one of {', '.join(get_args(kind))}"
    if kind not in (int, float, Span):
        return None if isinstance(value, kind) else "true or false" if kind is bool else "text"
    if value == math.inf and "acceleration" in name:
        return None
    low, high = _bounds(value) if kind is Span else (value, value)
    number, most = Integral if kind is int else Real, _MOST.get(name, _MOST_OF_ANY)
    sound = isinstance(low, number) and isinstance(high, number) and 0 <= float(low) <= float(high) <= most
    whole = kind is int or name == "delay_steps"
    if sound and (low or name not in _POSITIVE) and not (whole and (low % 1 or high % 1)):
        return None
    wanted = f"a {'whole ' * whole}number {'above 0, up' if name in _POSITIVE else 'from 0'} to {most:,}"
    return wanted + ", or a rising pair of them" * (kind is Span)
