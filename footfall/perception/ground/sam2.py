"""Walkable ground from SAM 2, prompted with points that feet have stood on."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv_transpose2d, gelu, interpolate

from footfall.perception.ground.hiera import EPSILON, Hiera
from footfall.perception.layers import attention
from footfall.perception.runtime import Runtime
from footfall.perception.weights import SAM2

STRIDE = 32  # of the coarsest feature map, so each side of the input is a multiple of it
TRAINED_PX = 1024
SURFACE = 1  # of the four masks. The two after it are a tile or a shadow on it
FOR_IMAGES = "vision_encoder|prompt_encoder|mask_decoder|shared_image|no_memory_embedding"
HEAVY = r"vision_encoder\.backbone\.blocks\.\d+\.(attn\.\w+|mlp\.\w+|proj)"


class Sam2:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._model = runtime.layers(runtime.tensors(SAM2), FOR_IMAGES, HEAVY)
        self._encode = Hiera(self._model)

    def segment(self, images: Sequence[np.ndarray], prompts: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The images are all of one size, which need not be the square that SAM 2 was trained on."""
        return self._runtime.map(self._segment, images, prompts)

    def _segment(self, images: Sequence[np.ndarray], prompts: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The encoder takes the whole batch. The decoder cannot, because each image has its own number of prompts."""
        size = images[0].shape[1::-1]
        width, height = (max(1, round(side / STRIDE)) * STRIDE for side in size)
        levels = self._encode(self._runtime.pixels([cv2.resize(image, (width, height)) for image in images]))
        shares = [torch.tensor(points / size + 0.5 / TRAINED_PX).float().to(self._runtime.device) for points in prompts]
        masks = [_decode(self._model, [each[at, None] for each in levels], shares[at]) for at in range(len(images))]
        return list(interpolate(torch.stack(masks).float(), size[::-1], mode="bilinear")[:, 0].sigmoid().cpu().numpy())


def _decode(model: Any, levels: list[Tensor], points: Tensor) -> Tensor:
    """(1, H, W) logits at a stride of 4, for (P, 2) points on the surface, in shares of the image."""
    prompter, decoder, (finest, fine, coarse) = model.prompt_encoder, model.mask_decoder, levels
    rows, columns = coarse.shape[2:]
    cells = torch.cartesian_prod(*((torch.arange(side, device=points.device) + 0.5) / side for side in (rows, columns)))
    place = _places(model.shared_image_embedding, cells.flip(1))
    image = coarse.flatten(2).mT + prompter.no_mask_embed.weight
    positive = _places(prompter.shared_embedding, points) + prompter.point_embed.weight[1]
    learned = decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight
    tokens = asked = torch.cat([*learned, positive, prompter.not_a_point_embed.weight])[None]

    for index, layer in enumerate(decoder.transformer.layers):
        kept, placed = (tokens, tokens + asked) if index else (0, tokens)
        tokens = layer.layer_norm1.norm(kept + attention(layer.self_attn, placed, placed, tokens))
        keys = image + place
        seen = attention(layer.cross_attn_token_to_image, tokens + asked, keys, image)
        tokens = layer.layer_norm2.norm(tokens + seen)
        tokens = layer.layer_norm3.norm(tokens + layer.mlp.proj_out(layer.mlp.proj_in(tokens).relu()))
        image = layer.layer_norm4.norm(image + attention(layer.cross_attn_image_to_token, keys, tokens + asked, tokens))
    seen = attention(decoder.transformer.final_attn_token_to_image, tokens + asked, image + place, image)
    token = decoder.transformer.layer_norm_final_attn.norm(tokens + seen)[0, 2 + SURFACE]

    features = _doubled(decoder.upscale_conv1, image.mT.unflatten(2, (rows, columns))) + fine
    features = gelu(decoder.upscale_layer_norm.norm(features.permute(0, 2, 3, 1), EPSILON)).permute(0, 3, 1, 2)
    features = gelu(_doubled(decoder.upscale_conv2, features) + finest)
    head = list(decoder.output_hypernetworks_mlps)[SURFACE]
    [middle] = head.layers
    return features.permute(0, 2, 3, 1) @ head.proj_out(middle(head.proj_in(token).relu()).relu())


def _places(layer: Any, shares: Tensor) -> Tensor:
    angles = 2 * torch.pi * (2 * shares - 1) @ layer.positional_embedding.float()
    return torch.cat([angles.sin(), angles.cos()], -1).to(layer.positional_embedding.dtype)


def _doubled(layer: Any, features: Tensor) -> Tensor:
    return conv_transpose2d(features, layer.weight, layer.bias, 2)
