"""Depth, poses and the lens from Depth Anything 3.

Both routes pair an any-view network, which sees all the frames at once and knows no unit, with a metric one, which sees
each alone. The NESTED checkpoint holds both; the Apache route has a file for each. They are built from the library's
configs and not through its `api`, which imports a dozen packages that inference does not need.
"""

from collections.abc import Sequence
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from depth_anything_3.cfg import create_object, load_config
from depth_anything_3.registry import MODEL_REGISTRY
from depth_anything_3.utils import alignment
from safetensors import SafetensorError
from safetensors.torch import load_model
from torch.nn import Module, ModuleDict

from footfall.errors import WeightsError
from footfall.perception.interfaces import Views
from footfall.perception.runtime import Runtime
from footfall.perception.weights import safetensors_in

# The library decorates one function with TorchScript's compiler, which torch no longer has. It runs as it is.
with mock.patch.object(torch.jit, "script", lambda function: function, create=True):
    import depth_anything_3.utils.geometry  # noqa: F401

PATCH_PX = 14
SPLATTING = ("gs_head", "gs_adapter")  # heads for Gaussian splats, which are neither built nor loaded
SCALE_STRIDE = 4  # one number is fitted, so a sixteenth of the pixels is plenty
# DA3-Streaming's published peaks for the giant network grow by about 80 bytes for each channel of each token.
BYTES_PER_CHANNEL = 90
SPARE_BYTES = 12e9  # for the heads, which take eight frames at a time, and for the other networks
CPU_FRAMES = 32  # the time for a frame grows with their number, so on a CPU time runs out before memory does


def build_nested() -> tuple[Module, Module]:
    """The any-view and the metric network, with random weights."""
    config = load_config(MODEL_REGISTRY["da3nested-giant-large"])
    for name in SPLATTING:
        config.anyview.pop(name, None)
    return create_object(config.anyview), create_object(config.metric)


def build_apache() -> tuple[Module, Module]:
    anyview, metric = (create_object(load_config(MODEL_REGISTRY[name])) for name in ("da3-base", "da3metric-large"))
    return anyview, metric


class DepthAnything:
    def __init__(self, runtime: Runtime, anyview: Module, metric: Module) -> None:
        self._runtime = runtime
        self._anyview, self._metric = anyview.eval().to(runtime.device), metric.eval().to(runtime.device)

    @classmethod
    def load_nested(cls, runtime: Runtime, weights: Path) -> DepthAnything:
        with runtime.device:
            anyview, metric = build_nested()
        _load(ModuleDict({"da3": anyview, "da3_metric": metric}), weights)
        return cls(runtime, anyview, metric)

    @classmethod
    def load_apache(cls, runtime: Runtime, anyview_weights: Path, metric_weights: Path) -> DepthAnything:
        with runtime.device:
            anyview, metric = build_apache()
        _load(anyview, anyview_weights)
        _load(metric, metric_weights)
        return cls(runtime, anyview, metric)

    def frames_that_fit(self, size: tuple[int, int], long_side_px: int) -> int:
        """By the GPU's whole memory and not by what is free now, so that the same GPU always cuts a clip alike."""
        if self._runtime.device.type != "cuda":
            return CPU_FRAMES
        weights = sum(each.nbytes for network in (self._anyview, self._metric) for each in network.parameters())
        room = torch.cuda.get_device_properties(self._runtime.device).total_memory - weights - SPARE_BYTES
        tokens = np.prod(processed_shape(size, long_side_px)) / PATCH_PX**2
        channels = self._anyview.get_parameter("backbone.pretrained.cls_token").shape[-1]
        return max(0, int(room / (BYTES_PER_CHANNEL * channels * tokens)))

    @torch.inference_mode()
    def reconstruct(self, images: Sequence[np.ndarray], long_side_px: int) -> Views:
        height, width = images[0].shape[:2]
        shape = processed_shape((width, height), long_side_px)
        pixels = self._runtime.pixels(images, shape)
        with self._runtime.autocast():
            seen = self._anyview(pixels[None], ref_view_strategy="middle")
        metric, solid = map(torch.stack, zip(*self._runtime.map(self._measure, list(pixels)), strict=True))
        metric_m = alignment.apply_metric_scaling(metric[None], seen.intrinsics)[0]
        metres_per_unit = _fit_scale(seen.depth[0], seen.depth_conf[0], metric_m, solid)

        camera_from_world = seen.extrinsics[0].double().cpu().numpy()
        rotation = camera_from_world[:, :3, :3].transpose(0, 2, 1)
        centre = -np.einsum("tij,tj->ti", rotation, camera_from_world[:, :3, 3])
        # Rounding to whole patches stretches the picture a little, so each axis has its own way back.
        focal_px = seen.intrinsics[0, :, [0, 1], [0, 1]].cpu().numpy() * [width / shape[1], height / shape[0]]
        depth_m = torch.where(solid, seen.depth[0] * metres_per_unit, torch.nan)
        return Views(depth_m, float(np.median(focal_px.mean(1))), rotation, centre * metres_per_unit)

    def _measure(self, pixels: list[torch.Tensor]) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Each image's depth for the lens that the metric network assumes, and its pixels that are not sky."""
        with self._runtime.autocast():
            seen = self._metric(torch.stack(pixels)[None])
        return list(zip(seen.depth[0], alignment.compute_sky_mask(seen.sky[0]), strict=True))


def processed_shape(size: tuple[int, int], long_side_px: int) -> tuple[int, int]:
    """The height and width at which the networks see an image of this width and height."""
    columns, rows = (PATCH_PX * max(1, round(side * long_side_px / max(size) / PATCH_PX)) for side in size)
    return rows, columns


def _fit_scale(*maps: torch.Tensor) -> float:
    """As the NESTED model does, but on a grid and not on random pixels, so that a rerun gives the same metres."""
    depth, confidence, metric_m, solid = (each[:, ::SCALE_STRIDE, ::SCALE_STRIDE] for each in maps)
    sure = alignment.compute_alignment_mask(confidence, solid, depth, metric_m, confidence[solid].median())
    # A clip of nothing but sky has no depth to scale, and is left for the gates to reject.
    return float(alignment.least_squares_scale_scalar(metric_m[sure], depth[sure])) or 1.0


def _load(network: Module, weights: Path) -> None:
    file = safetensors_in(weights)
    try:
        missing, unexpected = load_model(ModuleDict({"model": network}), file, strict=False)
    except (RuntimeError, SafetensorError) as error:
        raise WeightsError(f"{file} is not this model of Depth Anything 3 ({error!r:.200})") from error
    if strangers := sorted(missing) + [key for key in unexpected if not set(SPLATTING) & set(key.split("."))]:
        raise WeightsError(f"{file} is not this model of Depth Anything 3: they differ in {strangers[0]}")
