"""Image features from a frozen DINOv2-small."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.functional import adaptive_avg_pool2d, layer_norm
from transformers import Dinov2Model

from footfall.perception.runtime import Runtime
from footfall.perception.weights import DINOV2

Images = Sequence[np.ndarray] | np.ndarray

LEVELS = 16  # to a standard deviation
TOKENS_AT_ONCE = 2048  # on a CPU: enough to share the weights' traffic, and few enough to stay in its cache


class Dinov2:
    """The first `blocks` of its twelve, on the middle square of each image, resized to `pixels` a side."""

    def __init__(self, runtime: Runtime, pixels: int, blocks: int, grid: int) -> None:
        self._runtime, self._shape, self._grid = runtime, (pixels, pixels), grid
        model = runtime.load(Dinov2Model, DINOV2).requires_grad_(False)
        embeddings, self._side = model.embeddings, pixels // model.config.patch_size
        # The library would resample the positions at every call, which takes as long as a block.
        tokens = torch.empty(1, 1 + self._side**2, model.config.hidden_size)
        self._positions = embeddings.interpolate_pos_encoding(tokens, *self._shape).to(runtime.dtype)
        model.to(runtime.dtype)
        self._class_token, self._patches = embeddings.cls_token, embeddings.patch_embeddings
        self._blocks = torch.nn.Sequential(*model.encoder.layer[:blocks])
        self._batch = max(TOKENS_AT_ONCE // self._side**2, 1) * runtime.batch

    def encode(self, images: Images) -> np.ndarray:
        """(N, grid * grid, 384) int8: the patch tokens, row by row, each normalised and then pooled to the grid."""
        return np.concatenate([self._pooled(tokens[:, 1:]) for tokens in self._tokens(images)])

    def class_tokens(self, images: Images) -> np.ndarray:
        """(N, 384) float32."""
        return torch.cat([tokens[:, 0] for tokens in self._tokens(images)]).cpu().numpy()

    @torch.inference_mode()
    def _tokens(self, images: Images) -> Iterator[torch.Tensor]:
        for start in range(0, len(images), self._batch):
            squares = [_middle_square(image) for image in images[start : start + self._batch]]
            patches = self._patches(self._runtime.pixels(squares, self._shape))
            tokens = torch.cat([self._class_token.expand(len(patches), -1, -1), patches], 1) + self._positions
            yield layer_norm(self._blocks(tokens), tokens.shape[-1:], eps=1e-6).float()

    def _pooled(self, patches: torch.Tensor) -> np.ndarray:
        grid = patches.unflatten(1, (self._side, self._side)).permute(0, 3, 1, 2)
        pooled = adaptive_avg_pool2d(grid, self._grid).flatten(2).transpose(1, 2)
        return (LEVELS * pooled).round().clamp(-127, 127).to(torch.int8).cpu().numpy()


def _middle_square(image: np.ndarray) -> np.ndarray:
    """Cropped, since squeezing would make the same turn look different through each camera."""
    side = min(image.shape[:2])
    top, left = (image.shape[0] - side) // 2, (image.shape[1] - side) // 2
    return image[top : top + side, left : left + side]
