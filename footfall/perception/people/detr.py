"""People's boxes from DETR."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from footfall.perception.interfaces import Found
from footfall.perception.layers import Layers, attention
from footfall.perception.people.resnet import resnet
from footfall.perception.people.riders import rides
from footfall.perception.runtime import Runtime
from footfall.perception.weights import DETR

PERSON, BICYCLE, MOTORCYCLE = 1, 2, 4  # COCO's class numbers
THINGS, THING_SCORE = slice(2, 35), 0.8  # vehicles, street furniture, animals and luggage
LEAST_SCORE = 0.3
DUPLICATE_IOU = 0.75  # several queries often answer for one person in a crowd
HEAVY = r"model\.(input_projection|.*\.fc\d)"


class Detr:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        tensors = {name.replace("out_proj", "o_proj"): each for name, each in runtime.tensors(DETR).items()}
        stored: Any = Layers(tensors)
        self._backbone = resnet(stored.model.backbone.conv_encoder.model, runtime.integers)
        # The heads stay in float32: bfloat16 would round a box's edges to whole pixels and more.
        heads: Any = Layers({name: each.clone() for name, each in tensors.items() if not name.startswith("model.")})
        self._classes, self._boxes = heads.class_labels_classifier, list(heads.bbox_predictor.layers)
        self._model = runtime.layers(tensors, r"model\.(?!backbone)", HEAVY).model

    def detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        return self._runtime.map(self._detect, images)

    def _detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        queries = _transform(self._model, self._backbone(self._runtime.pixels(images))).float()
        first, second, last = self._boxes
        scores, boxes = self._classes(queries).softmax(-1), last(second(first(queries).relu()).relu()).sigmoid()
        size = images[0].shape[1::-1]
        return [_read(*each, size) for each in zip(scores.cpu().numpy(), boxes.cpu().numpy(), strict=True)]


def _transform(model: Any, features: Tensor) -> Tensor:
    """From (N, H, W, C) features to what each of the queries has found."""
    tokens = model.input_projection(features).flatten(1, 2)
    place = _places(*features.shape[1:3], tokens.device).to(tokens.dtype)
    for layer in model.encoder.layers:
        tokens = _feed_forward(layer, _among_themselves(layer, tokens, place))
    asked, keys = model.query_position_embeddings.weight, tokens + place
    queries = tokens.new_zeros(len(tokens), *asked.shape)
    for layer in model.decoder.layers:
        queries = _among_themselves(layer, queries, asked)
        seen = attention(layer.encoder_attn, queries + asked, keys, tokens)
        queries = _feed_forward(layer, layer.encoder_attn_layer_norm.norm(queries + seen))
    return model.decoder.layernorm.norm(queries)


def _among_themselves(layer: Any, tokens: Tensor, place: Tensor) -> Tensor:
    placed = tokens + place
    return layer.self_attn_layer_norm.norm(tokens + attention(layer.self_attn, placed, placed, tokens))


def _feed_forward(layer: Any, tokens: Tensor) -> Tensor:
    return layer.final_layer_norm.norm(tokens + layer.fc2(layer.fc1(tokens).relu_()))


@lru_cache(16)
def _places(rows: int, columns: int, device: torch.device) -> Tensor:
    """(rows * columns, 256) sines and cosines of each cell's row, and then of its column."""
    shares = torch.cartesian_prod(torch.arange(1, rows + 1) / rows, torch.arange(1, columns + 1) / columns)
    angles = 2 * torch.pi * shares[..., None] / 10_000 ** (torch.arange(64) / 64)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1).to(device)


def _read(scores: np.ndarray, boxes: np.ndarray, size: tuple[int, ...]) -> Found:
    """A query's box is its middle and its extent, in shares of the image."""
    middle, extent = np.hsplit(boxes, 2)
    boxes = np.hstack([middle - extent / 2, middle + extent / 2]).clip(0, 1) * np.tile(size, 2).astype(np.float32)
    extent = boxes[:, 2:] - boxes[:, :2]
    best = cv2.dnn.NMSBoxes(np.hstack([boxes[:, :2], extent]), scores[:, PERSON], LEAST_SCORE, DUPLICATE_IOU)
    people = [row for row in best if (extent[row] > 1).all()]
    cycles = boxes[scores[:, BICYCLE] + scores[:, MOTORCYCLE] > 0.7]
    things = boxes[scores[:, THINGS].sum(1) > THING_SCORE]
    return Found(boxes[people], scores[people, PERSON], rides(boxes[people], cycles), things=things)
