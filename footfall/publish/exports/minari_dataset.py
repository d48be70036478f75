"""Rollouts as a Minari dataset, for offline reinforcement learning."""

from pathlib import Path
from typing import Any

import minari
import numpy as np
from gymnasium import Space
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from footfall.sim.core.world import Outcome
from footfall.sim.evaluation.transitions import Transitions


class MinariWriter:
    """It records no environment, whose arguments would name the user's own paths."""

    def __init__(self, folder: Path, observation_space: Space, action_space: Space, metadata: dict[str, str]) -> None:
        folder.mkdir()
        # By default Minari would store the map as a JPEG picture, which changes its cells.
        self._storage = MinariStorage.new(folder / "data", observation_space, action_space, jpeg_encoding=False)
        self._storage.update_metadata({"minari_version": minari.__version__, **metadata})
        self._episodes = 0

    def add(self, rollout: Transitions) -> None:
        last = np.arange(len(rollout.rewards)) == len(rollout.rewards) - 1
        truncated = rollout.outcome == Outcome.TIMEOUT
        steps: dict[str, Any] = {name: getattr(rollout, name) for name in ("observations", "actions", "rewards")}
        steps |= {"terminations": last & (not truncated), "truncations": last & truncated}
        self._storage.update_episodes([EpisodeBuffer(**steps)])
        labels = {"clip_id": rollout.clip_id, "outcome": rollout.outcome.name.lower()}
        self._storage.update_episode_metadata([labels], [self._episodes])
        self._episodes += 1

    def close(self) -> None:
        """Each rollout was written as it came."""
