"""Every setting of the world model. The defaults are the compact preset, and the paper's are changes to them."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from footfall.config.settings import Config
from footfall.config.values import Amount, Count, Location, Positive, Share, Whole, Within
from footfall.errors import SetupError
from footfall.perception.encoding import Encoding
from footfall.perception.weights import DINOV2
from footfall.sim.settings import People
from footfall.sim.stepper import StepRules
from footfall.worldmodel.data.branching import BRANCH_STEPS, BRANCHES

Preset = Literal["compact", "paper"]
GoalKind = Literal["position", "position-subgoals", "image", "image-subgoals"]
ProposerName = Literal["cvae", "diffusion", "cem"]

PATCH_WIDTH = 384
AXES = ("forward", "left", "turn")


@dataclass(frozen=True)
class Driving(Config):
    keep_out_m: Annotated[float, Within(0.1, 5)] = 0.8
    """No step may end nearer than this to somebody whom it approaches."""
    blocked_share: Share = 0.18
    """The share of blocked steps that the driver aims for."""
    people: People = "social-force"
    """Whether people follow the recording, are drawn towards it, or follow a predictor."""
    rollout_steps: Annotated[int, Within(16, 500)] = 40
    shard_rollouts: Annotated[int, Within(1, 1024)] = 32


@dataclass(frozen=True)
class Shape(Config):
    latent_width: Count = 4
    """A frame's latent has this many numbers for each of its patches."""
    projector_width: Count = 48
    width: Count = 256
    history: Annotated[int, Within(1, 8)] = 2
    """How many frames the predictor sees."""
    chunk: Annotated[int, Within(1, BRANCH_STEPS)] = BRANCH_STEPS
    """How many steps are proposed and imagined."""
    depth: Count = 2
    heads: Whole = 0
    """With any, the predictor is a transformer over every patch. With none, it is a dense network."""
    head_width: Count = 32
    mlp_width: Count = 256
    dropout: Annotated[float, Within(0, 0.9)] = 0.0
    inverse_width: Count = 128
    plain_inverse: bool = False
    """Give the inverse dynamics the latents alone, and no matches between two frames' patches."""
    proposer_width: Count = 128

    @property
    def window(self) -> int:
        """The frames of one training example."""
        return self.history + self.chunk


@dataclass(frozen=True)
class Learning(Config):
    batch: Annotated[int, Within(2)] = 32
    """Windows in an update, on each learner. SIGReg grows with it."""
    learning_rate: Amount = 3e-3
    weight_decay: Amount = 0.05
    open_loop_weight: Amount = 1.0
    sigreg_weight: Amount = 0.05
    sigreg_directions: Count = 32
    inverse_weight: Amount = 10.0
    inverse_beta: Annotated[float, Within(0, 2)] = 1.0
    """Each likelihood is weighted by this power of its deviation. With 0, hard transitions are learnt last."""
    inverse_from: Share = 0.0
    """The share of the run for which the trunk trains without the inverse dynamics."""
    inverse_rate_factor: Amount = 1.0
    """Their learning rate over the trunk's."""
    imagined_weight: Amount = 20.0
    """For the error of the inverse dynamics on imagined transitions, which the paper does not train."""
    branches: Annotated[int, Within(0, BRANCHES)] = 1
    """How many of each frame's other chunks are imagined too, for that same error."""
    kl_weight: Amount = 0.01
    seed: Annotated[int, Within(0, 2**31 - 1)] = 0


@dataclass(frozen=True)
class Safety(Config):
    discount: Annotated[float, Within(0.01, 1)] = 0.7
    """The weight of each step in a chunk's safety cost, relative to the step before."""
    unsafe_cost: Annotated[float, Within(0.01)] = 0.2
    """A validation chunk is unsafe if the steps that were really taken give it this cost or more."""
    miss_rate: Share = 0.1
    """The share of unsafe validation chunks that the calibrated tau lets pass."""


@dataclass(frozen=True)
class Budget(Config):
    minutes: Annotated[float, Within(1e-3)] = 60.0
    """Of training, with what a resumed run has already had."""
    steps: Whole = 0
    """If above 0, train for so many updates instead, rounded up to a multiple of 10."""
    checkpoint_s: Amount = 120.0

    def progress(self, step: int, seconds: float) -> float:
        return step / self.steps if self.steps else seconds / (60 * self.minutes)


@dataclass(frozen=True)
class Placement(Config):
    learners: Whole = 0
    """Processes that share each update. With 0, this process learns."""
    gpus_per_learner: Annotated[int, Within(0, 1)] = 0
    address: str | None = None
    """A Ray cluster to join, from one of its nodes. By default a private one starts on this machine."""


@dataclass(frozen=True)
class Planning(Config):
    candidates: Count = 8
    """The chunks that the proposer gives."""
    fan: Whole = 11
    """More chunks, for a position goal: they steer for it, and for bearings on either side of it."""
    haste_m: Amount = 0.1
    """Added to a path's distance from a position goal for each step that it takes to get there."""
    patience: Whole = 5
    """The steps without progress after which another route is sought. 0 never seeks one."""
    locate: bool = True
    """Drive to where the locator puts a goal's picture. If not, score chunks by their likeness to it."""
    cem_samples: Annotated[int, Within(2)] = 48
    cem_elites: Annotated[int, Within(2)] = 8
    cem_rounds: Count = 3


@dataclass(frozen=True)
class Scoring(Config):
    episodes: Count = 300
    """The most that each row plays."""
    goals: tuple[GoalKind, ...] = ("position",)
    """Each goal is tried with each proposer, at each tau and with the filter off."""
    proposers: tuple[ProposerName, ...] = ("cvae",)
    taus: tuple[Positive, ...] = ()
    """By default, the one that training calibrated."""
    transitions: Count = 5120
    """How many are collected from the episodes for the AUROCs, and for the probes."""
    collection: Location | None = None
    """Take them from this collection's test split instead, with any real video that it holds."""
    probe_updates: Count = 1000
    """For each of the probes' learned encoders."""
    seed: Whole = 0
    envs: Count = 32
    """How many episodes are played at once."""
    rules: StepRules = field(default_factory=StepRules)
    planning: Planning = field(default_factory=Planning)

    def check(self) -> None:
        if not self.goals or not self.proposers:
            raise SetupError("goals and proposers must each name at least one kind")


@dataclass(frozen=True)
class Collecting(Config):
    encoding: Encoding = field(default_factory=Encoding)
    driving: Driving = field(default_factory=Driving)
    seed: Whole = 0
    encoder: str = field(default=f"{DINOV2.repository}@{DINOV2.revision}", metadata={"hidden": True})


@dataclass(frozen=True)
class Training(Config):
    budget: Budget = field(default_factory=Budget)
    placement: Placement = field(default_factory=Placement)
    shape: Shape = field(default_factory=Shape)
    learning: Learning = field(default_factory=Learning)
    safety: Safety = field(default_factory=Safety)


PAPER_TRAINING = {
    **{"width": 384, "latent_width": 384, "projector_width": 2048, "history": 8},
    **{"depth": 6, "heads": 16, "head_width": 64, "mlp_width": 2048, "dropout": 0.1},
    **{"inverse_width": 1024, "plain_inverse": True, "proposer_width": 640},
    **{"batch": 128, "learning_rate": 5e-5, "weight_decay": 1e-3, "sigreg_weight": 0.09, "sigreg_directions": 1024},
    **{"inverse_weight": 0.1, "inverse_from": 0.5, "inverse_rate_factor": 10.0, "imagined_weight": 0.0},
    **{"inverse_beta": 0.0, "branches": 0, "discount": 1.0},
}
PAPER_PLANNING = {
    **{"fan": 0, "haste_m": 0.0, "patience": 0, "locate": False},
    **{"cem_samples": 300, "cem_elites": 30, "cem_rounds": 30},
}
