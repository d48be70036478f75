"""Who drives while transitions are collected. It may see everything, and the model sees only what it commands."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from footfall.sim.stepper import Stepper
from footfall.worldmodel.moves import LIMITS, point_of, pursue, seen_from

LOOK_AHEAD_FRAMES = 15
MEETING_M = 5.0
WOBBLE = 0.12  # of each limit


@dataclass
class Intent:
    """follow: the walker's way to the goal. roam: to a point. meet: somebody. hold: one command."""

    kind: Literal["follow", "roam", "meet", "hold"]
    steps: int
    pace: float
    point: complex
    command: np.ndarray


class Driver:
    """It grows careful when more steps are blocked than it aims for, and reckless when fewer are."""

    def __init__(self, stepper: Stepper, blocked_share: float, random: np.random.Generator) -> None:
        self._stepper, self._wanted, self._random = stepper, blocked_share, random
        self._intents: dict[int, Intent] = {}
        self._excess = 0.0
        self.commanded: list[np.ndarray] = []

    def drive(self, seed: int, steps: int) -> Iterator[dict[str, np.ndarray]]:
        """What is seen at the start, and after each step."""
        seen = self._stepper.reset(seed).observation
        yield seen
        for _ in range(steps):
            self.commanded.append(self._commands(seen["pose"]))
            seen = self._stepper.step(self.commanded[-1]).observation
            yield seen

    def _commands(self, poses: np.ndarray) -> np.ndarray:
        """(N, 3) steps, within the limits."""
        blocked, random = self._stepper.blocked, self._random
        self._excess += blocked.mean() - self._wanted
        care = float(np.clip(0.5 + self._excess, 0.05, 0.95))
        commands = np.empty((len(poses), 3))
        for env, pose in enumerate(poses):
            retreats = bool(blocked[env] and random.random() < care)
            if retreats or env not in self._intents or not self._intents[env].steps:
                self._intents[env] = self._draw_intent(pose, care, retreats)
            self._intents[env].steps -= 1
            commands[env] = self._command(env, pose, self._intents[env])
        return (commands + WOBBLE * LIMITS * random.normal(size=commands.shape)).clip(-LIMITS, LIMITS)

    def _draw_intent(self, pose: np.ndarray, care: float, retreats: bool) -> Intent:
        random = self._random
        kind: Literal["follow", "roam", "meet", "hold"] = "roam"
        if not retreats and random.random() < 0.6 * care:
            kind = "follow"
        elif not retreats and (chance := random.random()) < 0.45:
            kind = "hold" if chance < 0.2 else "meet"
        bearing = random.choice((-1, 1)) * random.uniform(1.2, 2.8) if retreats else random.normal(0, 0.7)
        point = point_of(pose) + random.uniform(2, 5) * np.exp(1j * (pose[2] + bearing))
        pace, command = min(random.uniform(0.4, 2.5), 1), random.uniform((-0.3, -1, -1), 1) * LIMITS
        return Intent(kind, int(random.integers(3, 11)), pace, complex(point), command)

    def _command(self, env: int, pose: np.ndarray, intent: Intent) -> np.ndarray:
        if intent.kind == "hold":
            return intent.command
        target = seen_from(pose, intent.point)
        if intent.kind == "follow":
            way = seen_from(pose, point_of(self._stepper.walk(env)[:200]))
            target = way[min(int(abs(way).argmin()) + LOOK_AHEAD_FRAMES, len(way) - 1)]
        elif intent.kind == "meet":
            people = seen_from(pose, point_of(self._stepper.people(env)))
            if len(near := people[(people.real > 0) & (abs(people) < MEETING_M)]):
                target = near[abs(near).argmin()]
        return pursue(target) * (intent.pace, intent.pace, 1)
