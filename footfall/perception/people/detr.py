"""People's boxes from DETR."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch.nn.utils.fusion import fuse_conv_bn_weights
from torchvision.ops import box_convert, nms
from transformers import DetrForObjectDetection
from transformers.models.detr.modeling_detr import DetrFrozenBatchNorm2d

from footfall.perception.interfaces import Found
from footfall.perception.people.riders import rides
from footfall.perception.precision import has_fast_int8
from footfall.perception.runtime import Runtime
from footfall.perception.weights import DETR

PERSON, BICYCLE, MOTORCYCLE = 1, 2, 4  # COCO's class numbers
THINGS, THING_SCORE = slice(2, 35), 0.8  # vehicles, street furniture, animals and luggage
LEAST_SCORE = 0.3
DUPLICATE_IOU = 0.75  # several queries often answer for one person in a crowd


class Detr:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        detr = runtime.load(DetrForObjectDetection, DETR)
        _fold_batch_norms(detr.model.backbone)
        if has_fast_int8(runtime.device):
            from footfall.perception.people.int8_resnet import Int8ResNet  # other devices need not load onnxruntime

            detr.model.backbone.model = Int8ResNet(detr.model.backbone.model)
        self._trunk = detr.model.to(runtime.dtype, memory_format=torch.channels_last)
        # The heads stay in float32: bfloat16 would round a box's edges to whole pixels and more.
        self._classes, self._boxes = detr.class_labels_classifier, detr.bbox_predictor

    def detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        return self._runtime.map(self._detect, images)

    def _detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        queries = self._trunk(pixel_values=self._runtime.pixels(images)).last_hidden_state.float()
        return [self._read(each, *images[0].shape[:2]) for each in queries]

    def _read(self, queries: torch.Tensor, height: int, width: int) -> Found:
        scores = self._classes(queries).softmax(-1).cpu()
        boxes = box_convert(self._boxes(queries).sigmoid().cpu(), "cxcywh", "xyxy").clamp(0, 1)
        boxes *= torch.tensor([width, height, width, height])

        people = nms(boxes, scores[:, PERSON], DUPLICATE_IOU)
        people = people[(scores[people, PERSON] >= LEAST_SCORE) & (boxes[people, 2:] > boxes[people, :2] + 1).all(1)]
        cycles = boxes[scores[:, BICYCLE] + scores[:, MOTORCYCLE] > 0.7].numpy()
        box = boxes[people].numpy()
        things = boxes[scores[:, THINGS].sum(1) > THING_SCORE].numpy()
        return Found(box, scores[people, PERSON].numpy(), rides(box, cycles), things=things)


def _fold_batch_norms(network: torch.nn.Module) -> None:
    """Fold each frozen batch norm into the convolution before it, which saves a fifth of the time on a CPU."""
    for module in list(network.modules()):
        children = list(module.named_children())
        for (_, conv), (name, norm) in pairwise(children):
            if isinstance(conv, torch.nn.Conv2d) and isinstance(norm, DetrFrozenBatchNorm2d):
                conv.weight, conv.bias = fuse_conv_bn_weights(
                    conv.weight, conv.bias, norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
                )
                setattr(module, name, torch.nn.Identity())
