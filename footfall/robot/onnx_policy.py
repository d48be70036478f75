"""An exported policy: numpy in, numpy out, with neither torch nor Ray."""

from typing import Any

import msgspec
import numpy as np

from footfall.config.values import Location
from footfall.robot.onnx_header import VECTOR, Header
from footfall.robot.onnx_session import open_session, run_within
from footfall.state.robot import ACCELERATIONS
from footfall.storage.folder import Folder

MOST_FILE_BYTES = 2**28  # the paper's network takes a twentieth of this
TRIAL_S = 20.0


class OnnxPolicy:
    """A file of `footfall export`, at a path or any URI that fsspec opens. Any other raises DatasetError.

    It has the `settings`, `limits` and `batch` of the policy that was exported.
    """

    def __init__(self, path: Location) -> None:
        file = Folder(path)
        with file.blaming("", ValueError, RecursionError):
            self._load(_content(file))

    def __call__(self, observation: Any) -> np.ndarray:
        """A batch of observations in, and (N, 2) actions out, in m/s and rad/s."""
        parts = observation if isinstance(observation, dict) else {VECTOR: observation}
        inputs = {name: np.asarray(parts[name], dtype) for name, dtype in self._types.items()}
        # The gymnasium environment gives each image a channel axis, which the file does not have.
        inputs = {name: part.squeeze(1) if part.ndim == 4 else part for name, part in inputs.items()}
        actions = np.empty((len(next(iter(inputs.values()))), 2), np.float32)
        for start in range(0, len(actions), self.batch):  # so that memory does not grow with the batch
            rows = slice(start, start + self.batch)
            actions[rows] = self._session.run(None, {name: part[rows] for name, part in inputs.items()})[0]
        return actions

    def _load(self, model: bytes) -> None:
        try:
            self._session = open_session(model)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ValueError(f"is not a sound ONNX model that holds its own weights: {_cause(error)}") from error
        header = Header.read(self._session.get_modelmeta().custom_metadata_map)
        self.settings: dict[str, Any] = msgspec.structs.asdict(header.settings)
        accelerations = {name: header.recipe[name] for name in ACCELERATIONS if name in header.recipe}
        self.limits = header.limits | {
            name: (np.min(each).item(), np.max(each).item()) for name, each in accelerations.items()
        }
        self.batch = header.batch

        example = header.settings.example(rows=3)
        self._types = {name: part.dtype for name, part in example.items()}
        try:
            outputs = run_within(TRIAL_S, self._session, example)
        except Exception as error:
            raise ValueError(f"fails on the observation that it asks for: {_cause(error)}") from error
        if [np.shape(each) for each in outputs] != [(3, 2)] or not np.isfinite(outputs[0]).all():
            raise ValueError("does not answer each observation with two finite numbers")


def _content(file: Folder) -> bytes:
    if file.local and file.local.exists():
        if not file.local.is_file():
            raise ValueError("is not a file")
        if file.local.stat().st_size > MOST_FILE_BYTES:
            raise ValueError(f"is too large for a policy: over {MOST_FILE_BYTES // 2**20} MiB")
    if (content := file.read("")) is None:
        raise ValueError("does not exist")
    return content


def _cause(error: Exception) -> str:
    """onnxruntime puts its codes and its own source's lines first."""
    return " ".join(str(error).split(" : ")[-1].split())[-200:]
