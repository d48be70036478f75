"""A simulator that holds each action for several steps, and observes only after the last."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ..state.compiled import rule
from .backend import Launch
from .judge import Verdicts, judge
from .motion import drive
from .people.learned import learned
from .people.replay import replay
from .people.social_force import social_force
from .senses import Observation, observing
from .simulator import Simulator
from .world import Outcome, World

PEOPLE_RULES = (learned, replay, social_force)
"""Named here because compiled code goes stale only with the modules that its own module imports."""


class HoldingSimulator(Simulator):
    """Rewards are summed. A rollout that ends, or that has just begun, takes no more steps."""

    def __init__(self, hold_steps: int, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._hold_steps = hold_steps

    def _play(self, verdicts: Verdicts) -> Observation:
        observation, sensing = observing(self.settings, self.backend, self.envs, self.world.crowds.shape[1])
        people, sums = self._people(), self.backend.output("sums", verdicts.reward_terms.shape, np.float32)
        holding = Launch(_holding(people.rule), (verdicts, sums, self._hold_steps, people.arguments))
        self.backend.run([holding, *sensing], self.envs, self.world)
        return observation


@cache
def _holding(people: Callable[..., None]) -> Callable[..., None]:
    def hold(env: int, world: World, out: Verdicts, sums: np.ndarray, steps: int, minds: tuple[Any, ...]) -> None:
        reward = 0.0
        for step in range(steps):
            drive(env, world)
            people(env, world, *minds)
            judge(env, world, out)
            reward += out.reward[env]
            for term in range(sums.shape[1]):
                sums[env, term] = out.reward_terms[env, term] + (sums[env, term] if step else 0.0)
                out.reward_terms[env, term] = sums[env, term]
            if world.starting[env] or out.outcome[env] != Outcome.RUNNING.value:
                break
        out.reward[env] = reward

    hold.__name__ = f"hold_{people.__name__}"
    return rule(hold)
