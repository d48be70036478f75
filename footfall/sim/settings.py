"""Every setting of the simulator. The defaults are the paper's rules."""

import math
from dataclasses import dataclass, fields
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np

from footfall.config.extensions import Extension
from footfall.config.settings import Config
from footfall.config.values import Amount, Positive, ReadBy, Share, Within, read, taken_apart
from footfall.errors import SetupError
from footfall.schemas import FRAME_RATE_HZ
from footfall.state.observation import Sight
from footfall.state.robot import LENGTH_M, ROBOT, WIDTH_M, Limits

STEP_S = 1 / FRAME_RATE_HZ
PAPER_SPEED_MPS = 1.3
MOST_DELAY_STEPS = 10
PERSONAL_M, INTIMATE_M = 1.2, 0.45

People = Literal["replay", "social-force", "learned"]

# Each is one value, or the bounds between which each rollout draws its own.
type Span = Annotated[float | tuple[float, float], Within(0, 1_000_000)]
type Limit = Annotated[float | tuple[float, float], Within(0, 1_000_000, above=True)]
type Size = Annotated[float | tuple[float, float], Within(0, 10, above=True)]
type Acceleration = Annotated[float | tuple[float, float], Within(0, 1_000_000, above=True, endless=True)]
type Steps = Annotated[int, Within(1, 1_000_000)]

_SIGHT = Sight()


class Reward(NamedTuple):
    code: Extension
    weight: float

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a term, a term and its weight, or `module:name=weight`."""
        if isinstance(given, str):
            given = given.split("=")
        term, weight = (*given, 1)[:2] if isinstance(given, list | tuple) else (given, 1)
        return cls(
            Extension.of("rewards", term), read("a reward's weight", Annotated[float, Within(-1e6, 1e6)], weight)
        )


@dataclass(frozen=True)
class Settings(Config):
    observation: Literal["paper", "compact"] = "paper"
    """A map image with 20 people, or one short vector."""
    people: People = "replay"
    """Whether people follow the recording, are drawn towards it, or follow a predictor."""
    predictor: str | None = None
    """The weights of learned people, if not the shipped ones."""
    motion: Literal["drive", "walker"] = "drive"
    """With `walker`, the robot is carried along the recorded poses, whatever the action."""
    starts: Literal["training", "evaluation", "anywhere"] = "training"
    """Drawn near the walker; the walker's pose at `evaluation_start_s`; or drawn on all seen ground, either way."""
    walk_on: bool = False
    """People walk in before their tracks begin, and on after they end. With starts `anywhere` they always do."""
    goals: Literal["walker", "far"] = "walker"
    """With `far`, a walk that stays under `goal_distance_m` gets a goal across the scene."""

    evaluation_start_s: Amount = 2.0
    start_jitter_m: Span = 2.0
    """The radius of the half-disc ahead of the walker in which a training start lies."""
    start_turn_rad: Span = 0.0
    """The most by which a training start faces away from the walker's heading."""
    goal_jitter_m: Span = 2.0
    jitter_in_sight: bool = False
    """Draw again a start or goal that a blocked cell hides from the walker. Unseen ground behind a wall is free."""
    goal_distance_m: Positive = 15.0
    shortest_goal_m: Positive = 5.0
    goal_radius_m: Positive = 0.3
    person_radius_m: Amount = 0.25
    max_steps: Steps = 180
    """At 1.3 m/s, and within the recording. A slower robot gets more in proportion, and people play back and forth."""
    overtime: bool = False
    """Allow all of `max_steps`, scaled by 1.3 m/s over the speed limit, however short the recording."""

    length_m: Size = LENGTH_M
    """This and the next eight are the robot. For a trained policy they are by default those of its own."""
    width_m: Size = WIDTH_M
    roundness: Annotated[float | tuple[float, float], Within(0, 1)] = 0.0
    """Of its corners. With 1, a robot as long as it is wide is a disc."""
    max_speed_mps: Limit = PAPER_SPEED_MPS
    max_reverse_mps: Annotated[float | tuple[float, float], Within(0, 1_000_000, endless=True)] = math.inf
    """A further limit on backing up."""
    max_turn_radps: Limit = 2.0
    max_acceleration_mps2: Acceleration = math.inf
    max_turn_acceleration_radps2: Acceleration = math.inf
    delay_steps: Annotated[int | tuple[int, int], Within(0, MOST_DELAY_STEPS)] = 0
    """Whole steps between a command and its effect."""
    position_noise_m: Span = 0.0
    """The standard deviation of the error in each seen person's position, on each axis and at each step."""
    velocity_noise_mps: Span = 0.0
    dropout: Annotated[float | tuple[float, float], Within(0, 1)] = 0.0
    """The chance that a person is missing from an observation."""
    easy_share: Share = 0.0
    """The share of rollouts that take the easy end of each pair but jitters and shape: high limits, all else low."""

    view_deg: Annotated[float, Within(0, 360, above=True)] = _SIGHT.view_deg
    """The map is shown only within this angle, centred ahead."""
    mark_unseen: bool = _SIGHT.mark_unseen
    tell_body: bool = _SIGHT.tell_body
    """The compact observation also holds `max_reverse_mps` and `roundness`."""
    guided: bool = _SIGHT.guided
    """Show the goal, and pay for progress, along the cheapest way over the map, which keeps to seen ground."""
    rays: Annotated[int, Within(1, 3600)] = _SIGHT.rays
    ray_range_m: Positive = _SIGHT.ray_range_m
    nearest_people: Annotated[int, Within(0, 1000)] = _SIGHT.nearest_people
    """How many the compact observation holds."""

    goal_reward: Amount = 5.0
    collision_penalty: Amount = 5.0
    progress_reward: Amount = 0.5
    """For each metre nearer to the goal."""
    step_penalty: Amount = 0.01
    reverse_penalty: Amount = 0.05
    swerve_penalty: Amount = 0.005
    """For each rad/s by which the commanded turn changes by more than `free_swerve_radps`."""
    free_swerve_radps: Amount = 0.7
    proxemics_penalty: Amount = 0.0
    """In full within 0.45 m of somebody, and falling to nothing at 1.2 m. The paper's variant has 0.1."""
    unseen_penalty: Amount = 0.0
    """Times the footprint's share on unseen cells. The paper's variant has 0.05, with `mark_unseen`."""
    rewards: tuple[Annotated[Reward, ReadBy(Reward.of, "MODULE:NAME=WEIGHT")], ...] = ()
    """Your own terms of the reward, each with its weight."""

    working_set: Steps = 128
    """The most episodes that are loaded together."""
    replays: Steps = 48
    """How many training rollouts each loaded episode gives before the next ones are loaded."""

    def check(self) -> None:
        if self.bounds("max_reverse_mps")[0] < self.bounds("max_reverse_mps")[1] == math.inf:
            raise SetupError("a pair for max_reverse_mps must be finite")
        if self.shortest_goal_m > self.goal_distance_m:
            raise SetupError("shortest_goal_m must not exceed goal_distance_m")
        if self.motion == "walker" and (self.goals, self.starts) != ("walker", "evaluation"):
            raise SetupError("the walker goes only from its own start to its own goal: no far goals or training starts")

    def bounds(self, name: str) -> tuple[float, float]:
        return value if isinstance(value := getattr(self, name), tuple) else (value, value)

    @property
    def sight(self) -> Sight:
        return Sight(*(getattr(self, name) for name in Sight._fields))

    @property
    def limits(self) -> Limits:
        return {name: self.bounds(name) for name in ROBOT if self.bounds(name)[1] < math.inf}

    def as_record(self) -> np.ndarray:
        """The plain numbers, as the one row of a structured array, which rules can read."""
        kinds = [(name, kind) for name, (kind, *_) in _KINDS.items() if kind in (bool, int, float)]
        return np.array([tuple(getattr(self, name) for name, _ in kinds)], np.dtype(kinds, align=True))


_KINDS = {each.name: taken_apart(each.type) for each in fields(Settings)}
DRAWN = tuple(name for name, (kind, _, bounds) in _KINDS.items() if kind is UnionType and bounds)
EVALUATION = Settings(starts="evaluation")
