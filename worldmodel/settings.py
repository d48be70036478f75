"""Every setting of the world model. The defaults are the compact preset, and PAPER lists what the paper's changes."""

import math
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from ..perception.encoding import ENCODINGS, Encoding
from ..sim.settings import People
from ..sim.stepper import StepRules
from .branching import BRANCH_STEPS, BRANCHES

Preset = Literal["compact", "paper"]
GoalKind = Literal["position", "position-subgoals", "image", "image-subgoals"]
ProposerName = Literal["cvae", "diffusion", "cem"]

PATCH_WIDTH = 384
AXES = ("forward", "left", "turn")


def within(default: float, least: float, most: float = math.inf) -> Any:
    return field(default=default, metadata={"bounds": (least, most)})


class Checked:
    """A dataclass whose numbers must lie within their bounds."""

    def __post_init__(self) -> None:
        for each in fields(self):  # type: ignore[arg-type]
            if "bounds" in each.metadata:
                (least, most), value = each.metadata["bounds"], getattr(self, each.name)
                if not (least <= value <= most and math.isfinite(value)):
                    wanted = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                    raise ValueError(f"{each.name} must be {wanted}, not {value}")


@dataclass(frozen=True)
class Driving(Checked):
    keep_out_m: float = within(0.8, 0.1, 5)
    """No step may end nearer than this to somebody whom it approaches."""
    blocked_share: float = within(0.18, 0, 1)
    """The share of blocked steps that the driver aims for."""
    people: People = "social-force"
    """Whether people follow the recording, are drawn towards it, or follow a predictor."""
    rollout_steps: int = within(40, 16, 500)
    shard_rollouts: int = within(32, 1, 1024)


@dataclass(frozen=True)
class Shape(Checked):
    latent_width: int = within(4, 1)
    """A frame's latent has this many numbers for each of its patches."""
    projector_width: int = within(48, 1)
    width: int = within(256, 1)
    history: int = within(2, 1, 8)
    """How many frames the predictor sees."""
    chunk: int = within(BRANCH_STEPS, 1, BRANCH_STEPS)
    """How many steps are proposed and imagined."""
    depth: int = within(2, 1)
    heads: int = within(0, 0)
    """With any, the predictor is a transformer over every patch. With none, it is a dense network."""
    head_width: int = within(32, 1)
    mlp_width: int = within(256, 1)
    dropout: float = within(0.0, 0, 0.9)
    inverse_width: int = within(128, 1)
    plain_inverse: bool = False
    """Give the inverse dynamics the latents alone, and no matches between two frames' patches."""
    proposer_width: int = within(128, 1)

    @property
    def window(self) -> int:
        """The frames of one training example."""
        return self.history + self.chunk


@dataclass(frozen=True)
class Learning(Checked):
    batch: int = within(32, 2)
    """Windows in an update, on each learner. SIGReg grows with it."""
    learning_rate: float = within(3e-3, 0)
    weight_decay: float = within(0.05, 0)
    open_loop_weight: float = within(1.0, 0)
    sigreg_weight: float = within(0.05, 0)
    sigreg_directions: int = within(32, 1)
    inverse_weight: float = within(10.0, 0)
    inverse_beta: float = within(1.0, 0, 2)
    """Each likelihood is weighted by this power of its deviation. With 0, hard transitions are learnt last."""
    inverse_from: float = within(0.0, 0, 1)
    """The share of the run for which the trunk trains without the inverse dynamics."""
    inverse_rate_factor: float = within(1.0, 0)
    """Their learning rate over the trunk's."""
    imagined_weight: float = within(20.0, 0)
    """For the error of the inverse dynamics on imagined transitions, which the paper does not train."""
    branches: int = within(1, 0, BRANCHES)
    """How many of each frame's other chunks are imagined too, for that same error."""
    kl_weight: float = within(0.01, 0)
    seed: int = within(0, 0, 2**31 - 1)


@dataclass(frozen=True)
class Safety(Checked):
    discount: float = within(0.7, 0.01, 1)
    """The weight of each step in a chunk's safety cost, relative to the step before."""
    unsafe_cost: float = within(0.2, 0.01)
    """A validation chunk is unsafe if the steps that were really taken give it this cost or more."""
    miss_rate: float = within(0.1, 0, 1)
    """The share of unsafe validation chunks that the calibrated tau lets pass."""


@dataclass(frozen=True)
class Budget(Checked):
    minutes: float = within(60.0, 1e-3)
    """Of training, with what a resumed run has already had."""
    steps: int = within(0, 0)
    """If above 0, train for so many updates instead, rounded up to a multiple of 10."""
    checkpoint_s: float = within(120.0, 0)

    def progress(self, step: int, seconds: float) -> float:
        return step / self.steps if self.steps else seconds / (60 * self.minutes)


@dataclass(frozen=True)
class Placement(Checked):
    learners: int = within(0, 0)
    """Processes that share each update. With 0, this process learns."""
    gpus_per_learner: int = within(0, 0, 1)
    address: str | None = None
    """A Ray cluster to join, from one of its nodes. By default a private one starts on this machine."""


@dataclass(frozen=True)
class Planning(Checked):
    candidates: int = within(8, 1)
    """The chunks that the proposer gives."""
    fan: int = within(11, 0)
    """More chunks, for a position goal: they steer for it, and for bearings on either side of it."""
    haste_m: float = within(0.1, 0)
    """Added to a path's distance from a position goal for each step that it takes to get there."""
    patience: int = within(5, 0)
    """The steps without progress after which another route is sought. 0 never seeks one."""
    locate: bool = True
    """Drive to where the locator puts a goal's picture. If not, score chunks by their likeness to it."""
    cem_samples: int = within(48, 2)
    cem_elites: int = within(8, 2)
    cem_rounds: int = within(3, 1)


@dataclass(frozen=True)
class Scoring(Checked):
    episodes: int = within(300, 1)
    """The most that each row plays."""
    goals: tuple[GoalKind, ...] = ("position",)
    """Each goal is tried with each proposer, at each tau and with the filter off."""
    proposers: tuple[ProposerName, ...] = ("cvae",)
    taus: tuple[float, ...] = ()
    """By default, the one that training calibrated."""
    transitions: int = within(5120, 1)
    """How many are collected from the episodes for the AUROCs, and for the probes."""
    collection: str | None = None
    """Take them from this collection's test split instead, with any real video that it holds."""
    probe_updates: int = within(1000, 1)
    """For each of the probes' learned encoders."""
    seed: int = within(0, 0)
    envs: int = within(32, 1)
    """How many episodes are played at once."""
    rules: StepRules = field(default_factory=StepRules)
    planning: Planning = field(default_factory=Planning)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.goals or not self.proposers:
            raise ValueError("goals and proposers must each name at least one kind")
        if not all(0 < tau < math.inf for tau in self.taus):
            raise ValueError(f"taus must be above 0 and finite, not {self.taus}")


PAPER: dict[type, dict[str, float]] = {
    Encoding: asdict(ENCODINGS["paper"]),
    Shape: {
        **{"width": 384, "latent_width": 384, "projector_width": 2048, "history": 8},
        **{"depth": 6, "heads": 16, "head_width": 64, "mlp_width": 2048, "dropout": 0.1},
        **{"inverse_width": 1024, "plain_inverse": True, "proposer_width": 640},
    },
    Learning: {
        **{"batch": 128, "learning_rate": 5e-5, "weight_decay": 1e-3, "sigreg_weight": 0.09, "sigreg_directions": 1024},
        **{"inverse_weight": 0.1, "inverse_from": 0.5, "inverse_rate_factor": 10.0, "imagined_weight": 0.0},
        **{"inverse_beta": 0.0, "branches": 0},
    },
    Safety: {"discount": 1.0},
    Planning: {
        "fan": 0,
        "haste_m": 0.0,
        "patience": 0,
        "locate": False,
        "cem_samples": 300,
        "cem_elites": 30,
        "cem_rounds": 30,
    },
}
