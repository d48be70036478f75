"""Walkable ground from SAM 2, prompted with points that feet have stood on."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from transformers import Sam2Model

from footfall.perception.ground.hiera import Hiera
from footfall.perception.runtime import Runtime
from footfall.perception.weights import SAM2

STRIDE = 32  # of the coarsest feature map, so each side of the input is a multiple of it


class Sam2:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._model = runtime.load(Sam2Model, SAM2).to(runtime.dtype)
        self._encode = Hiera(self._model)

    def segment(self, images: Sequence[np.ndarray], prompts: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The images are all of one size, which need not be the square that SAM 2 was trained on."""
        if not len(images):
            return []
        height, width = (max(1, round(side / STRIDE)) * STRIDE for side in images[0].shape[:2])
        self._size = (width, height)
        self._model.prompt_encoder.image_embedding_size = height // 16, width // 16
        return self._runtime.map(self._segment, images, prompts)

    def _segment(self, images: Sequence[np.ndarray], prompts: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The encoder takes the whole batch. The decoder cannot, because each image has its own number of prompts."""
        levels = self._encode(self._runtime.pixels([cv2.resize(image, self._size) for image in images]))
        return [
            self._decode([level[index : index + 1] for level in levels], points, images[0].shape[1::-1])
            for index, points in enumerate(prompts)
        ]

    def _decode(self, levels: list[torch.Tensor], prompts: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        points = torch.tensor(prompts / size * self._model.prompt_encoder.input_image_size, dtype=torch.float32)
        masks = self._model(
            image_embeddings=levels,
            input_points=points[None, None].to(self._runtime.device),
            multimask_output=True,  # the first of three is the whole surface; the others are a tile or a shadow on it
        )
        logits = cv2.resize(masks.pred_masks[0, 0, 0].float().cpu().numpy(), size)
        return torch.from_numpy(logits).sigmoid().numpy()
