"""The simulator as a gymnasium Env and VectorEnv."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from footfall.errors import ActionError, SetupError
from footfall.schemas import FRAME_RATE_HZ
from footfall.sim.core.senses import Observation
from footfall.sim.core.world import Outcome
from footfall.sim.settings import Settings
from footfall.sim.simulator import Simulator, Step
from footfall.sim.source import Episodes, Source
from footfall.sim.top_view import draw
from footfall.state.observation import MAP_CELLS, PAPER_PEOPLE, PEOPLE_RANGE_M, compact_layout

Info = dict[str, Any]

_METADATA = {"render_modes": ["rgb_array"], "render_fps": FRAME_RATE_HZ}
_IMAGES = ("map", "unseen")
_LARGEST = float(np.finfo(np.float32).max) / 4  # finite, so that a space can be sampled and checked


def action_space(settings: Settings) -> spaces.Box:
    limits = np.array([settings.bounds(name)[1] for name in ("max_speed_mps", "max_turn_radps")], np.float32)
    return spaces.Box(-limits, limits)


def observation_space(settings: Settings, channel_axis: bool = False) -> spaces.Space:
    """Of the simulator's own observations, or with a channel axis before each image."""
    if settings.observation == "compact":
        return spaces.Box(-_LARGEST, _LARGEST, (compact_layout(settings.sight)["people_mask"].stop,))
    images, shape = _IMAGES[: 1 + settings.mark_unseen], (1,) * channel_axis + (MAP_CELLS, MAP_CELLS)
    person = np.tile(np.array([PEOPLE_RANGE_M, PEOPLE_RANGE_M, _LARGEST, _LARGEST], np.float32), (PAPER_PEOPLE, 1))
    return spaces.Dict(
        {
            **{name: spaces.Box(0, 255, shape, np.uint8) for name in images},
            "people": spaces.Box(-person, person),
            "people_mask": spaces.Box(0, 1, (PAPER_PEOPLE,)),
            "goal": spaces.Box(-_LARGEST, _LARGEST, (2,)),
            "last_action": action_space(settings)
            if settings.motion == "drive"
            else spaces.Box(-_LARGEST, _LARGEST, (2,)),
        }
    )


class ReplayVectorEnv(VectorEnv):
    """Any field of `Settings` may be given by name. An ended rollout restarts on the next step.

    The info holds arrays: `clip_id`, `frame`, `outcome` (an Outcome), `is_success`, `reward_<term>` for each term,
    `pose` (x, y and yaw in the episode's world), and `nearest_person_m` (centre to centre; infinite with nobody there).

    channel_axis: `map` and `unseen` are (1, 200, 200), by which trainers know an image. Without it they are (200, 200),
        as in evaluation, on a robot and in Minari exports.
    """

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        dataset: Episodes | Sequence[Episodes],
        split: str = "all",
        threads: int | None = None,
        render_mode: str | None = None,
        channel_axis: bool = True,
        **settings: Any,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise SetupError(f"render_mode must be rgb_array or None, not {render_mode!r}")
        chosen = Settings().changed(**settings)
        self.simulator = Simulator(Source(dataset, split), num_envs, chosen, threads=threads)
        self.num_envs, self.render_mode, self._channel_axis = num_envs, render_mode, channel_axis
        self.single_observation_space = observation_space(chosen, channel_axis)
        self.single_action_space = action_space(chosen)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._clip_ids = np.array([entry.clip_id for entry in self.simulator.source.clips], object)
        self._reported: set[int] = set()

    @property
    def left_out(self) -> dict[str, str]:
        """Why each episode that has had its turn gave no valid start and goal, by clip id."""
        return {self._clip_ids[clip]: cause for clip, cause in self.simulator.sequence.left_out.items()}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        if options:
            raise SetupError(f"reset takes no options, but was given {', '.join(options)}")
        if seed is None and self._np_random is None:
            seed = int(np.random.default_rng().integers(2**32))  # or all unseeded workers would play the same tasks
        super().reset(seed=seed)
        step = self.simulator.reset(seed)
        return self._shown(step.observation), self._info(step)

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, Info]:
        step = self.simulator.step(actions)
        return self._shown(step.observation), step.reward, step.terminated, step.truncated, self._info(step)

    def render(self) -> tuple[Any, ...] | None:
        return tuple(draw(self.simulator, env) for env in range(self.num_envs)) if self.render_mode else None

    def _shown(self, observation: Observation) -> Observation:
        if not (self._channel_axis and isinstance(observation, dict)):
            return observation
        return {name: part[:, None] if name in _IMAGES else part for name, part in observation.items()}

    def _info(self, step: Step) -> Info:
        self._report_left_out()
        tasks, robots = self.simulator.tasks, self.simulator.world.robots
        return {
            "clip_id": self._clip_ids[tasks["clip"]],
            "frame": tasks["first_frame"] + robots["step"],
            "pose": np.stack([robots["x"], robots["y"], robots["yaw"]], 1),
            "nearest_person_m": robots["nearest_m"].copy(),
            "outcome": step.outcome,
            "is_success": step.outcome == Outcome.SUCCESS.value,
            **{f"reward_{name}": step.reward_terms[:, index] for index, name in enumerate(self.simulator.reward_names)},
        }

    def _report_left_out(self) -> None:
        """Warns each time that the number has doubled."""
        left_out = self.simulator.sequence.left_out
        if len(left_out) > 2 * len(self._reported):
            self._reported = set(left_out)
            causes = ", ".join(f"{number} {cause}" for cause, number in Counter(left_out.values()).most_common())
            gymnasium.logger.warn("%s episodes so far are left out (%s); see left_out", len(left_out), causes)


class ReplayEnv(gymnasium.Env):
    """A batch of one, with the arguments of ReplayVectorEnv."""

    metadata = _METADATA

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        self.batch = ReplayVectorEnv(1, render_mode=render_mode, **arguments)
        self.observation_space, self.action_space = self.batch.single_observation_space, self.batch.single_action_space
        self.render_mode = render_mode

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        observation, info = self.batch.reset(seed=seed, options=options)
        return _first(observation), _first_info(info)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        if np.shape(action) != (2,):
            raise ActionError(f"an action must have shape (2,), as (v, omega), not {np.shape(action)}")
        observation, reward, terminated, truncated, info = self.batch.step([action])
        return _first(observation), reward.item(), terminated.item(), truncated.item(), _first_info(info)

    def render(self) -> Any:
        return draw(self.batch.simulator, 0) if self.render_mode else None


def _first(batch: Observation) -> Observation:
    return {name: part[0] for name, part in batch.items()} if isinstance(batch, dict) else batch[0]


def _first_info(info: Info) -> Info:
    return {name: values.item() if values.ndim == 1 else values[0] for name, values in info.items()}
