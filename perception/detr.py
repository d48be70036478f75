"""People's boxes from DETR."""

from collections.abc import Sequence

import numpy as np
import torch
from torchvision.ops import box_convert, nms
from transformers import DetrForObjectDetection

from .interfaces import Found
from .resnet import FusedResNet
from .riders import rides
from .runtime import Runtime
from .weights import DETR

PERSON, BICYCLE, MOTORCYCLE = 1, 2, 4  # COCO's class numbers
LEAST_SCORE = 0.3
DUPLICATE_IOU = 0.75  # several queries often answer for one person in a crowd


class Detr:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        detr = runtime.load(DetrForObjectDetection, DETR)
        detr.model.backbone.model = FusedResNet(detr.model.backbone.model, runtime)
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
        return Found(box, scores[people, PERSON].numpy(), rides(box, cycles))
