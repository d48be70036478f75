"""Rollouts as a LeRobot dataset, of format 3.0. LeRobot's own writer pins other libraries than Footfall can have."""

import io
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from footfall.schemas import FRAME_RATE_HZ
from footfall.sim.core.world import Outcome
from footfall.sim.evaluation.transitions import Transitions
from footfall.sim.settings import Settings
from footfall.state.observation import OWN, compact_layout

TASK = "Drive to the goal without touching anybody or anything."
DATA = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
FILE_MB, FILES_PER_CHUNK = 100, 1000
STATE, SURROUNDINGS, IMAGES = "observation.state", "observation.environment_state", "observation.images."
QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
SAMPLED_EPISODES = 1000  # the dataset's quantiles come from about as many frames as these have
SAMPLED_PIXELS = 100  # of an image

type Columns = dict[str, np.ndarray]
"""A row for each step: (T,) or (T, N) numbers, or (T, H, W) grey images."""


class LeRobotWriter:
    """expected: about how many rollouts will come."""

    def __init__(self, folder: Path, settings: Settings, expected: int) -> None:
        self._folder, self._settings, self._stride = folder, settings, expected // SAMPLED_EPISODES + 1
        self._episodes: list[dict[str, Any]] = []
        self._waiting: list[pa.Table] = []
        self._samples: dict[str, list[np.ndarray]] = defaultdict(list)
        self._features: dict[str, dict[str, Any]] = {}
        self._frames = self._files = 0

    def add(self, rollout: Transitions) -> None:
        """A frame holds what was seen, the action that answered it, and what came of that."""
        steps, number = np.arange(len(rollout.rewards)), len(self._episodes)
        last, (observed, names) = steps == steps[-1], _observed(rollout, self._settings)
        columns: Columns = observed | {
            "action": rollout.actions,
            "next.reward": rollout.rewards,
            "next.done": last,
            "next.success": last & (rollout.outcome == Outcome.SUCCESS),
            "timestamp": (steps / FRAME_RATE_HZ).astype(np.float32),
            "frame_index": steps,
            "episode_index": np.full_like(steps, number),
            "index": self._frames + steps,
            "task_index": np.zeros_like(steps),
        }
        episode = {"episode_index": number, "tasks": [TASK], "length": len(steps)}
        episode |= {"dataset_from_index": self._frames, "dataset_to_index": self._frames + len(steps)}
        episode |= {f"data/{name}": index for name, index in _place(self._files).items()}
        episode |= {f"meta/episodes/{name}": index for name, index in _place(0).items()}
        episode |= {"clip_id": rollout.clip_id, "outcome": rollout.outcome.name.lower()}
        for name, values in columns.items():
            numbers = _numbers(values)
            self._features[name] = _feature(values, names.get(name))
            self._samples[name].append(numbers[number % self._stride :: self._stride].copy())
            episode |= {f"stats/{name}/{key}": each for key, each in _statistics(values, numbers).items()}
        self._episodes.append(episode)
        self._waiting.append(pa.table({name: _to_arrow(values) for name, values in columns.items()}))
        self._frames += len(steps)
        if sum(each.nbytes for each in self._waiting) >= FILE_MB * 2**20:
            self._flush()

    def close(self) -> None:
        self._flush()
        (meta := self._folder / "meta").joinpath("episodes/chunk-000").mkdir(parents=True)
        pq.write_table(pa.Table.from_pylist(self._episodes), meta / "episodes/chunk-000/file-000.parquet")
        pd.DataFrame({"task_index": [0]}, pd.Index([TASK], name="task")).to_parquet(meta / "tasks.parquet")
        info = {
            "codebase_version": "v3.0",
            "robot_type": "unicycle",
            "fps": FRAME_RATE_HZ,
            "total_episodes": len(self._episodes),
            "total_frames": self._frames,
            "total_tasks": 1,
            "chunks_size": FILES_PER_CHUNK,
            "data_files_size_in_mb": FILE_MB,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": DATA,
            "video_path": None,
            "features": self._features,
        }
        (meta / "info.json").write_text(json.dumps(info, indent=1))
        (meta / "stats.json").write_text(json.dumps({name: self._totals(name) for name in self._features}))

    def _flush(self) -> None:
        if self._waiting:
            (path := self._folder / DATA.format(**_place(self._files))).parent.mkdir(parents=True, exist_ok=True)
            with pq.ParquetWriter(path, self._waiting[0].schema) as writer:
                for table in self._waiting:
                    writer.write_table(table)
            self._waiting, self._files = [], self._files + 1

    def _totals(self, name: str) -> dict[str, Any]:
        low, high, means, spreads, counts = (
            np.array([each[f"stats/{name}/{key}"] for each in self._episodes])
            for key in ("min", "max", "mean", "std", "count")
        )
        mean = np.average(means, 0, counts[:, 0])
        spread = np.sqrt(np.average(spreads**2 + (means - mean) ** 2, 0, counts[:, 0]))
        totals = {"min": low.min(0), "max": high.max(0), "mean": mean, "std": spread, "count": counts.sum(0)}
        totals |= _quantiles(np.concatenate(self._samples[name]), mean.shape)
        return {key: each.tolist() for key, each in totals.items()}


def _observed(rollout: Transitions, settings: Settings) -> tuple[Columns, dict[str, list[str]]]:
    """The robot's own state apart from its surroundings, as LeRobot's policies expect; and the names of entries."""
    seen, names = rollout.observations, {"action": ["v", "omega"]}
    if isinstance(seen, dict):
        people = seen["people"].reshape(len(seen["people"]), -1)
        parts = {STATE: np.hstack([seen["goal"], seen["last_action"]])}
        parts[SURROUNDINGS] = np.hstack([people, seen["people_mask"]])
        parts |= {IMAGES + name: part for name, part in seen.items() if part.dtype == np.uint8}
        sizes = {"people": people.shape[1], "people_mask": seen["people_mask"].shape[1]}
    else:
        parts = {STATE: seen[:, : len(OWN)], SURROUNDINGS: seen[:, len(OWN) :]}
        sizes = {name: at.stop - at.start for name, at in compact_layout(settings.sight).items() if name != "own"}
    names[STATE] = list(OWN[: parts[STATE].shape[1]])
    names[SURROUNDINGS] = [f"{name}_{index}" for name, size in sizes.items() for index in range(size)]
    return {name: part[:-1] for name, part in parts.items()}, names


def _place(file: int) -> dict[str, int]:
    return dict(zip(("chunk_index", "file_index"), divmod(file, FILES_PER_CHUNK), strict=True))


def _feature(values: np.ndarray, names: list[str] | None) -> dict[str, Any]:
    if values.ndim == 3:
        return {"dtype": "image", "shape": [*values.shape[1:], 3], "names": ["height", "width", "channels"]}
    return {"dtype": values.dtype.name, "shape": values.shape[1:] or [1], "names": names}


def _numbers(values: np.ndarray) -> np.ndarray:
    """(M, N) for statistics. Of images, an even sample of their pixels, from 0 to 1 as LeRobot loads them."""
    if values.ndim == 3:
        return values.ravel()[:: values[0].size // SAMPLED_PIXELS + 1, None].astype(np.float32) / 255
    return values.reshape(len(values), -1).astype(float)


def _statistics(values: np.ndarray, numbers: np.ndarray) -> dict[str, list]:
    shape = (3, 1, 1) if values.ndim == 3 else numbers.shape[1:]
    found = {name: np.resize(getattr(numbers, name)(0), shape) for name in ("min", "max", "mean", "std")}
    return {key: each.tolist() for key, each in (found | _quantiles(numbers, shape)).items()} | {"count": [len(values)]}


def _quantiles(numbers: np.ndarray, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    levels = np.quantile(numbers, list(QUANTILES.values()), axis=0)
    return {name: np.resize(level, shape) for name, level in zip(QUANTILES, levels, strict=True)}


def _to_arrow(values: np.ndarray) -> pa.Array:
    if values.ndim == 3:
        pictures = [{"bytes": _png(grey)} for grey in values]
        return pa.array(pictures, pa.struct({"bytes": pa.binary(), "path": pa.string()}))
    if values.ndim == 2 and values.shape[1] > 1:
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    return pa.array(values.ravel())


def _png(grey: np.ndarray) -> bytes:
    """Lossless, where a video would change the map's cells."""
    Image.fromarray(grey).convert("RGB").save(content := io.BytesIO(), "PNG", compress_level=3)
    return content.getvalue()
