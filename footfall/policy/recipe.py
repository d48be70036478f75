"""Every setting of training. The class's defaults are the paper's, and a preset is a set of changes to them."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from footfall.config.settings import Config
from footfall.config.values import Amount, Count, Positive, Share, Within
from footfall.errors import SetupError
from footfall.sim.settings import Settings

Preset = Literal["compact", "robot", "paper"]

MOST_STEPS_PER_UPDATE = 2**24


@dataclass(frozen=True)
class Recipe(Config):
    seed: Annotated[int, Within(0, 2**32 - 1)] = 0
    tokens: Literal["cones", "patches"] = "cones"
    """How the paper's network cuts up the map. The network itself follows from --observation."""

    mix: Literal["as-given", "balanced"] = "as-given"
    """With `balanced`, each origin keeps a steady share of the batch, and generated scenes are always among them."""
    source_share: Annotated[float, Within(0, 1, above=True)] = 1.0
    """Train on only this share of the videos, recordings and generated scenes."""
    mirrored_share: Share = 0.0
    """Of the environments, which the policy sees left for right."""
    opening_share: Share = 0.0
    """Of the environments, which play only a first second from the walker's own place, among their companions."""
    anywhere_share: Share = 0.0
    """Of the environments in video, which start anywhere on its ground and go either way, as under `eval --tasks`."""
    remixes: Annotated[int, Within(0, 1000)] = 0
    """Of each clip of video: its ground, with a denser, slower or borrowed crowd."""
    imitation_share: Share = 0.0
    """Of the budget, spent first on copying the walker. With 1 there is no PPO."""

    envs: Count = 32
    horizon: Count = 128
    """Steps of each environment between two updates."""
    hold_steps: Count = 1
    """For which each action is held in training. A longer one shows its effect more clearly."""
    epochs: Count = 4
    minibatch: Count = 256
    discount: Share = 0.99
    gae_lambda: Share = 0.95
    clip: Annotated[float, Within(0, 1, above=True)] = 0.2
    value_weight: Amount = 0.5
    entropy_weight: Amount = 0.0
    max_gradient_norm: Positive = 0.5
    optimiser: Literal["adam", "muon"] = "adam"
    """With `muon`, Adam keeps the biases and the first and last layers."""
    learning_rate: Positive = 5e-5
    last_learning_rate: Amount = 1e-5
    """The rate falls to this in a straight line as the budget is spent."""

    round_updates: Count = 64
    """A round ends with a validation and a checkpoint."""
    validation_episodes: Count = 400
    """The most from each origin."""
    simulator: Settings = field(default_factory=Settings)

    def check(self) -> None:
        if self.envs * self.horizon > MOST_STEPS_PER_UPDATE:
            raise SetupError(f"envs times horizon must be at most {MOST_STEPS_PER_UPDATE:,}")
        if self.simulator.motion != "drive":
            raise SetupError("a policy must drive the robot itself: to copy the walker, use imitation_share")


PRESETS: dict[Preset, dict[str, Any]] = {
    "paper": {},
    "compact": {
        "observation": "compact",
        "nearest_people": 10,
        "mix": "balanced",
        "mirrored_share": 0.5,
        "opening_share": 0.12,
        "anywhere_share": 0.75,
        "remixes": 24,
        "envs": 2048,
        "horizon": 32,
        "epochs": 1,
        "minibatch": 4096,
        "hold_steps": 2,
        "discount": 0.985,
        "gae_lambda": 0.9,
        "entropy_weight": 0.01,
        "optimiser": "muon",
        "learning_rate": 1.5e-3,
        "value_weight": 5.0,
        "last_learning_rate": 0.0,
        "round_updates": 128,
        "replays": 96,
        "collision_penalty": 6.0,
        "jitter_in_sight": True,
        "overtime": True,
        "easy_share": 0.8,
        "start_jitter_m": (0.0, 2.0),
        "goal_jitter_m": (0.0, 2.0),
        "start_turn_rad": (0.0, 3.0),
        "max_speed_mps": (0.4, 1.3),
        "delay_steps": (0, 2),
        "position_noise_m": (0.0, 0.06),
        "velocity_noise_mps": (0.0, 0.25),
        "dropout": (0.0, 0.05),
    },
}
PRESETS["robot"] = PRESETS["compact"] | {
    "learning_rate": 7e-4,
    "easy_share": 0.4,
    "max_acceleration_mps2": (1.0, 26.0),  # the upper ends reverse a command in one step, as the paper's robot does
    "max_turn_acceleration_radps2": (2.5, 40.0),
    "proxemics_penalty": 0.04,
    "collision_penalty": 8.0,
}


def recipe_of(preset: Preset, **changes: Any) -> Recipe:
    return Recipe().changed(**PRESETS[preset] | changes)
