"""Every observation, action and reward of an evaluation's rollouts, for offline learning."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from footfall.sim.core.senses import Observation
from footfall.sim.core.world import Outcome
from footfall.sim.env import action_space, observation_space
from footfall.sim.evaluation.rollouts import Evaluation
from footfall.sim.settings import Settings
from footfall.sim.simulator import Simulator, Step
from footfall.sim.source import Source


class Transitions(NamedTuple):
    """One rollout of T steps. It has T + 1 observations. An action is the command that the robot took."""

    clip_id: str
    outcome: Outcome
    observations: Observation
    actions: np.ndarray
    rewards: np.ndarray


def spaces_of(settings: Settings) -> tuple[spaces.Space, spaces.Box]:
    """Of observations and of actions. The recorded walker is not bound by the robot's limits."""
    unbounded = spaces.Box(-np.inf, np.inf, (2,))
    return observation_space(settings), unbounded if settings.motion == "walker" else action_space(settings)


def record(evaluation: Evaluation, source: Source, take: Callable[[Transitions], None]) -> int:
    """Play each episode once, and hand over each rollout as it ends. Returns their number."""
    steps: dict[int, list[tuple]] = defaultdict(list)

    def watch(simulator: Simulator, step: Step) -> None:
        robots, seen = simulator.world.robots, step.observation
        for env in np.flatnonzero(simulator.active).tolist():
            own = (
                {name: part[env].copy() for name, part in seen.items()} if isinstance(seen, dict) else seen[env].copy()
            )
            steps[env].append((own, (robots["last_v"][env], robots["last_omega"][env]), step.reward[env]))
            if step.outcome[env] != Outcome.RUNNING:
                observations, actions, rewards = zip(*steps.pop(env), strict=True)
                clip_id = source.clips[simulator.tasks[env]["clip"]].clip_id
                moves = np.array(actions[1:], np.float32), np.array(rewards[1:], np.float32)
                take(Transitions(clip_id, Outcome(step.outcome[env]), _stacked(observations), *moves))

    return evaluation.run(source, watch)["left_out"].null_count


def _stacked(observations: tuple) -> Observation:
    if isinstance(observations[0], dict):
        return {name: np.stack([each[name] for each in observations]) for name in observations[0]}
    return np.stack(observations)
