"""The batched core. A step is four rules in turn: motion, people, the verdict and the observation."""

from typing import Any, Literal, NamedTuple

import numpy as np

from footfall.errors import ActionError, SetupError
from footfall.sim.core.backend import Backend, Cpu, Launch
from footfall.sim.core.guiding import guide_robot
from footfall.sim.core.judge import Verdicts
from footfall.sim.core.motion import drive, follow_walker
from footfall.sim.core.pool import Pool
from footfall.sim.core.rewards import judge_paying, term_names
from footfall.sim.core.senses import Observation, observing
from footfall.sim.core.world import ROBOT, TASK, Outcome, World
from footfall.sim.people.learned import Memory, learned, memory_for
from footfall.sim.people.predictor import load_predictor
from footfall.sim.people.replay import replay
from footfall.sim.people.social_force import social_force
from footfall.sim.settings import MOST_DELAY_STEPS, Settings
from footfall.sim.source import Source
from footfall.sim.tasks.sequence import TaskSequence
from footfall.state.guide import Guide, guide_for

Device = Literal["cpu", "cuda"]


class Step(NamedTuple):
    """One row for each environment. `outcome` is in main memory, and the rest is on the simulator's device."""

    observation: Observation
    reward: np.ndarray
    reward_terms: np.ndarray
    outcome: np.ndarray

    @property
    def terminated(self) -> np.ndarray:
        return (self.outcome != Outcome.RUNNING.value) & ~self.truncated

    @property
    def truncated(self) -> np.ndarray:
        return self.outcome == Outcome.TIMEOUT.value


class Simulator:
    """`envs` environments. One whose rollout has ended spends the next step on starting another.

    once: pass over the episodes once, with so many tasks from each. Environments for which no task is left play their
        last one again, and `active` is false for them.
    tasks: (envs,) TASK, what each is playing.
    starting: (envs,) bool, which began a rollout in the latest step.
    """

    world: World
    sequence: TaskSequence
    action_axes: tuple[str, ...] = ("v", "omega")

    def __init__(
        self,
        source: Source,
        envs: int,
        settings: Settings | None = None,
        *,
        device: Device = "cpu",
        threads: int | None = None,
        once: int = 0,
    ) -> None:
        if envs < 1:
            raise SetupError(f"the number of environments must be at least 1, not {envs}")
        self.source, self.envs, self.settings, self._once = source, envs, settings or Settings(), once
        self.backend, self.reward_names = _backend(device, threads), term_names(self.settings)
        self._predictor = load_predictor(self.settings.predictor) if self.settings.people == "learned" else None
        self._memory: Memory | None = None
        self._guide = Guide(*map(self.backend.put, guide_for(envs))) if self.settings.guided else None
        self._ended: np.ndarray | None = None

    def reset(self, seed: int | None = None) -> Step:
        """Start a rollout in every environment. A seed starts the sequence of tasks afresh; the first is 0."""
        if seed is not None or self._ended is None:
            if seed is not None and seed < 0:
                raise SetupError(f"the seed must not be negative, but is {seed}")
            self.sequence = TaskSequence(self.source, self.settings, int(seed or 0), self._once)
            self.tasks, self.active = np.zeros(self.envs, TASK), np.ones(self.envs, bool)
            self._ended = None
        return self._advance(np.zeros(self._action_shape), np.ones(self.envs, bool))

    def step(self, actions: Any) -> Step:
        """actions: (envs, 2), as (v, omega) in m/s and rad/s. They are clipped to each robot's limits."""
        if self._ended is None:
            raise RuntimeError("call reset before the first step, and after one that failed to load an episode")
        return self._advance(self._checked(actions), self._ended)

    @property
    def _action_shape(self) -> tuple[int, int]:
        return self.envs, len(self.action_axes)

    def _checked(self, actions: Any) -> np.ndarray:
        axes = ", ".join(self.action_axes)
        wanted = f"actions must be numbers of shape {self._action_shape}, one ({axes}) for each environment"
        try:
            given = self.backend.get(actions)
        except (ValueError, TypeError, RuntimeError) as error:
            raise ActionError(f"{wanted}: {error}") from error
        if given.shape != self._action_shape or given.dtype.kind not in "fiu":
            raise ActionError(f"{wanted}, not {given.dtype} of shape {given.shape}")
        if not np.isfinite(given).all():
            env = np.isfinite(given).all(axis=1).argmin()
            raise ActionError(f"actions must not be NaN or infinite, but that of environment {env} is {given[env]}")
        return np.array(given, np.float64, order="C")

    def _advance(self, actions: np.ndarray, starting: np.ndarray) -> Step:
        put, output, envs = self.backend.put, self.backend.output, self.envs
        # If taking tasks fails, or is interrupted, the sequence of tasks is lost: only a reset can go on from there.
        first, self._ended = self._ended is None, None
        if starting.any():
            self._assign(np.flatnonzero(starting), first)
        self.starting = starting
        inputs = {"tasks": self.tasks, "starting": starting, "actions": actions}
        self.world = self.world._replace(**{name: put(new, getattr(self.world, name)) for name, new in inputs.items()})

        verdicts = Verdicts(
            output("outcome", (envs,), np.int8),
            output("reward", (envs,), np.float32),
            output("reward_terms", (envs, len(self.reward_names)), np.float32),
        )
        observation = self._play(verdicts)
        outcome = self.backend.get(verdicts.outcome)
        self._ended = outcome != Outcome.RUNNING.value
        return Step(observation, verdicts.reward, verdicts.reward_terms, outcome)

    def _play(self, verdicts: Verdicts) -> Observation:
        """Runs the rules of one step."""
        observation, sensing = self._sensing()
        motion = Launch(drive if self.settings.motion == "drive" else follow_walker)
        self.backend.run(
            [motion, self._people(), Launch(judge_paying(self.settings.rewards), (verdicts,)), *sensing],
            self.envs,
            self.world,
        )
        return observation

    def _sensing(self) -> tuple[Observation, list[Launch]]:
        observation, sensing = observing(self.settings, self.backend, self.envs, self.world.crowds.shape[1])
        return observation, [Launch(guide_robot, (self._guide,)), *sensing] if self._guide else sensing

    def _people(self) -> Launch:
        if self._memory is not None:
            return Launch(learned, (self._memory,))
        return Launch(replay if self.settings.people == "replay" else social_force)

    def _assign(self, envs: np.ndarray, first: bool) -> None:
        taken = self.sequence.take(len(envs))
        self.tasks[envs[: len(taken)]], self.active[envs[len(taken) :]] = taken, False
        if first:
            if not len(taken):
                raise self.sequence.nothing_to_play()
            self.tasks[len(taken) :] = taken[0]
        if (pool := self.sequence.load(self.tasks)) is not None:
            self._load(pool, first)

    def _load(self, pool: Pool, first: bool) -> None:
        """Put a new pool on the device, with enough slots for its largest crowd."""
        put, envs, slots = self.backend.put, self.envs, max(int(pool.episodes["slots"].max()), 1)
        pool = Pool(*map(put, pool))
        if first:
            state = (
                np.zeros(envs, bool),
                np.zeros(self._action_shape),
                np.zeros(envs, ROBOT),
                np.zeros((envs, MOST_DELAY_STEPS + 1, 2)),
                np.zeros((envs, slots, 4), np.float32),
            )
            self.world = World(put(self.settings.as_record()), pool, put(self.tasks), *map(put, state))
            if self._predictor is not None:
                self._memory = Memory(*map(put, memory_for(self._predictor, envs, slots)))
        self.world = self.world._replace(pool=pool, crowds=self._widened(self.world.crowds, slots))
        if self._memory is not None:
            self._memory = self._memory._replace(histories=self._widened(self._memory.histories, slots))

    def _widened(self, by_slot: Any, slots: int) -> Any:
        if slots <= by_slot.shape[1]:
            return by_slot
        wider = np.zeros((self.envs, slots, *by_slot.shape[2:]), by_slot.dtype)
        wider[:, : by_slot.shape[1]] = self.backend.get(by_slot)
        return self.backend.put(wider)


def _backend(device: Device, threads: int | None) -> Backend:
    if device == "cuda":
        from footfall.sim.core.gpu import Gpu

        return Gpu()
    if device != "cpu":
        raise SetupError(f"device must be cpu or cuda, not {device!r}")
    return Cpu(threads)
