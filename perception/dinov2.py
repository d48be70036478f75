"""Image features from a frozen DINOv2-small."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import adaptive_avg_pool2d, layer_norm
from transformers import Dinov2Model

from .runtime import Runtime
from .weights import DINOV2

GRID = 4
TOKENS_AT_ONCE = 2048  # on a CPU: enough to share the weights' traffic, and few enough to stay in its cache


class Dinov2:
    """The first `blocks` of its twelve, on images that are resized to `pixels` a side. Both set the cost."""

    def __init__(self, runtime: Runtime, pixels: int, blocks: int) -> None:
        self._runtime, self._shape = runtime, (pixels, pixels)
        model = runtime.load(Dinov2Model, DINOV2).requires_grad_(False)
        embeddings, self._side = model.embeddings, pixels // model.config.patch_size
        # The library would resample the positions at every call, which takes as long as a block.
        tokens = torch.empty(1, 1 + self._side**2, model.config.hidden_size)
        self._positions = embeddings.interpolate_pos_encoding(tokens, *self._shape).to(runtime.dtype)
        model.to(runtime.dtype)
        self._class_token, self._patches = embeddings.cls_token, embeddings.patch_embeddings
        self._blocks = torch.nn.Sequential(*model.encoder.layer[:blocks])
        # The last norm's gains belong to the last block.
        self._gains = dict(model.layernorm.named_parameters()) if blocks == len(model.encoder.layer) else {}
        self._batch = max(TOKENS_AT_ONCE // self._side**2, 1) * runtime.batch

    @torch.inference_mode()
    def encode(self, images: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """(N, 16, 384) float16: the patch tokens, pooled to a grid of 4 by 4, row by row."""
        batches = (list(images[start : start + self._batch]) for start in range(0, len(images), self._batch))
        return torch.cat([self._encode(batch) for batch in batches]).cpu().numpy()

    def _encode(self, images: list[np.ndarray]) -> torch.Tensor:
        patches = self._patches(self._runtime.pixels(images, self._shape))
        tokens = torch.cat([self._class_token.expand(len(images), -1, -1), patches], 1) + self._positions
        patches = layer_norm(self._blocks(tokens)[:, 1:], tokens.shape[-1:], eps=1e-6, **self._gains).float()
        grid = patches.unflatten(1, (self._side, self._side)).permute(0, 3, 1, 2)
        return adaptive_avg_pool2d(grid, GRID).flatten(2).transpose(1, 2).half()
