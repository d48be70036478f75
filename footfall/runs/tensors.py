"""Tensors with a JSON header, as safetensors. Opening such a file runs none of its author's code."""

import json
from collections.abc import Mapping
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from footfall.storage.folder import Folder

FORMAT_VERSION = 1


def write_tensors(folder: Folder, name: str, tensors: dict[str, Tensor], header: Mapping[str, Any] = {}) -> None:
    metadata = {"footfall": json.dumps({"format_version": FORMAT_VERSION, **header})}
    folder.write(
        name, safetensors.torch.save({key: each.cpu().contiguous() for key, each in tensors.items()}, metadata)
    )


def read_tensors(folder: Folder, name: str) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
    """None if there is no such file."""
    if (content := folder.read(name)) is None:
        return None
    with folder.blaming(
        name, safetensors.SafetensorError, KeyError, ValueError, TypeError, AttributeError, RecursionError
    ):
        tensors = safetensors.torch.load(content)
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")]).get("__metadata__") or {}
        header = json.loads(metadata.get("footfall", "{}"))
        if header.get("format_version", 1) > FORMAT_VERSION:
            raise ValueError(
                f"has format {header['format_version']}, and this Footfall reads {FORMAT_VERSION}: upgrade"
            )
        # A lone number is no weight: the world model's tau is NaN until it has been calibrated.
        if not all(each.isfinite().all() for each in tensors.values() if each.ndim):
            raise ValueError("holds weights that are NaN or infinite")
    return tensors, header
