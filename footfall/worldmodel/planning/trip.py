"""What a planner remembers of one robot on its way to one goal."""

from collections import deque

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from footfall.worldmodel.moves import LIMITS, path_of, point_of, pursuit, seen_from, step_between
from footfall.worldmodel.planning.routes import Detour
from footfall.worldmodel.planning.sighting import Sighting
from footfall.worldmodel.settings import Planning

NODES_AHEAD = 3  # how far along its route a robot is looked for
FAN_RAD = 2.0  # the widest bearing from the aim
GOAL_SLACK = 0.1  # of its distance
BUMP_M = 0.1  # a step that falls this far short of its command was stopped


class Trip:
    """Its goal is the last of some nodes: (K,) points of the world, K pictures to locate, or their latents."""

    def __init__(self, nodes: np.ndarray | Sighting | Tensor, history: int, planning: Planning, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.latents = deque[Tensor](maxlen=history)
        self.commands = deque([np.zeros(3)] * (history - 1), maxlen=history - 1)
        self.aim: complex | None = None  # in the robot's frame, unless the nodes are latents
        self.sighting = nodes if isinstance(nodes, Sighting) else None
        self._nodes = np.zeros(1, complex) if isinstance(nodes, Sighting) else nodes
        self._node, self._planning = 0, planning
        self._history, self._detour = history, Detour(planning.patience)
        self._pose, self._command = np.zeros(3), np.zeros(3)

    def sight(self, pose: np.ndarray, offset: complex, deviation_m: float) -> None:
        """A goal that moved at every step would never be seen to be barred, so far ones move only in jumps."""
        assert self.sighting
        place = self.sighting.place(pose, offset, deviation_m)
        if abs(place - complex(self._target)) > GOAL_SLACK * abs(place - point_of(pose)):
            self._nodes = np.array([place])

    def observe(self, latent: Tensor, pose: np.ndarray) -> None:
        """At first, it is as if the robot had stood here for as long as it remembers."""
        self.latents.extend([latent] * (1 if self.latents else self._history))
        near = self._nodes[self._node : self._node + NODES_AHEAD]
        if isinstance(near, Tensor):
            self._node += int(_likeness(near, latent).argmax())
        else:
            self._node += int(abs(near - point_of(pose)).argmin())
            aim = self._detour.aim(complex(point_of(pose)), complex(self._target), self._bump(pose))
            self.aim = complex(seen_from(pose, aim))
        self._pose = pose

    def record(self, command: np.ndarray) -> None:
        self._command = command
        self.commands.append(command / LIMITS)

    def task_cost(self, chunks: np.ndarray, imagined: Tensor | None) -> np.ndarray:
        """(K,) for (K, T, 3) chunks. An image goal needs their imagined latents."""
        if self.aim is None:
            assert imagined is not None
            return -_likeness(imagined, torch.as_tensor(self._target)).amax(1).cpu().numpy()
        return (abs(path_of(chunks) - self.aim) + self._planning.haste_m * np.arange(chunks.shape[1])).min(1)

    def fan(self, steps: int) -> np.ndarray:
        """Chunks that steer for the aim, and ever wider of it, to the left and right in turn."""
        rank = np.arange(self._planning.fan)
        bearing = (-1) ** rank * FAN_RAD * ((rank + 1) // 2 / max(len(rank) // 2, 1)) ** 1.2
        return pursuit(self.aim * np.exp(1j * bearing), steps)

    @property
    def _target(self) -> Tensor | np.complex128:
        return self._nodes[min(self._node + 1, len(self._nodes) - 1)]

    def _bump(self, pose: np.ndarray) -> complex:
        wanted = complex(point_of(self._command))
        short_m = abs(wanted) - abs(point_of(step_between(self._pose, pose)))
        return wanted * np.exp(1j * self._pose[2]) if short_m > min(BUMP_M, 0.9 * abs(wanted)) else 0j


def _likeness(latents: Tensor, latent: Tensor) -> Tensor:
    return cosine_similarity(latents.flatten(-2), latent.flatten(), dim=-1)
