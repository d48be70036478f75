"""People's boxes and masks from YOLO11 segmentation, and whether their torsos show from YOLO11 pose.

The networks are called directly. ultralytics' predictor has no bfloat16, and would draw every mask at full size.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch.nn.functional import pad
from torchvision.ops import box_convert, box_iou, nms, roi_align

from footfall.errors import WeightsError
from footfall.perception.interfaces import MASK_SHAPE, Found
from footfall.perception.people.riders import rides
from footfall.perception.runtime import Runtime

LONG_SIDE_PX, STRIDE, PADDING_GREY = 640, 32, 114  # as in training
PERSON, BICYCLE, MOTORCYCLE, CLASSES = 0, 1, 3, 80  # COCO's classes
SHOULDERS, HIPS, JOINTS = [5, 6], [11, 12], 17  # COCO's keypoints
LEAST_SCORE, CYCLE_SCORE, JOINT_SCORE = 0.1, 0.4, 0.5
DUPLICATE_IOU, SAME_PERSON_IOU = 0.7, 0.5
MOST_BOXES = 100
# YOLO is far more modest than DETR. Its usual thresholds, 0.1, 0.25 and 0.5, become those that `Found.score` names.
OWN_SCORES, SHARED_SCORES = (LEAST_SCORE, 0.25, 0.5, 1.0), (0.4, 0.8, 0.9, 1.0)


class Yolo:
    def __init__(self, runtime: Runtime, masks: Any, pose: Any) -> None:
        self._runtime = runtime
        self._masks, self._pose = self._prepare(masks), self._prepare(pose)

    @classmethod
    def load(cls, runtime: Runtime, masks: Path, pose: Path) -> Yolo:
        return cls(runtime, _read(masks, "Segment", nc=CLASSES), _read(pose, "Pose", nk=3 * JOINTS))

    def _prepare(self, model: Any) -> Any:
        model = model.float().eval().fuse(verbose=False).to(self._runtime.device)
        # The head stays in float32: bfloat16 would round a box's edges to whole pixels and more.
        model.model[:-1].to(self._runtime.dtype, memory_format=torch.channels_last)
        model.model[-1].register_forward_pre_hook(lambda _, inputs: ([level.float() for level in inputs[0]],))
        return model

    def detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        return self._runtime.map(self._detect, images)

    def _detect(self, images: Sequence[np.ndarray]) -> list[Found]:
        height, width = images[0].shape[:2]
        rows, columns = (round(side * LONG_SIDE_PX / max(height, width)) for side in (height, width))
        left, top = -columns % STRIDE // 2, -rows % STRIDE // 2
        margins = left, -columns % STRIDE - left, top, -rows % STRIDE - top
        pixels = pad(self._runtime.upload(images, (rows, columns)), margins, value=PADDING_GREY) / 255
        (objects, prototypes), _ = self._masks(pixels.to(self._runtime.dtype))
        skeletons, _ = self._pose(pixels.to(self._runtime.dtype))

        picture = objects.new_tensor([left, top, left + columns, top + rows])
        scale = np.tile([width / columns, height / rows], 2).astype(np.float32)
        return [
            read_people(*answers, picture, scale) for answers in zip(objects.mT, prototypes, skeletons.mT, strict=True)
        ]


def read_people(
    objects: torch.Tensor, prototypes: torch.Tensor, skeletons: torch.Tensor, picture: torch.Tensor, scale: np.ndarray
) -> Found:
    """One image's people, from each network's row for each anchor: a box, class scores, and then its own values.

    `picture` is the image's box in the padded input, and `scale` takes a box from there to the image's own pixels.
    """
    scores = objects[:, 4 : 4 + CLASSES]
    people, box = _best(objects, scores[:, PERSON], LEAST_SCORE, picture)
    _, cycles = _best(objects, scores[:, [BICYCLE, MOTORCYCLE]].amax(1), CYCLE_SCORE, picture)
    # A mask is a weighted sum of the prototypes, which have a quarter of the input's resolution.
    patches = roi_align(prototypes[None], [box], MASK_SHAPE, spatial_scale=1 / 4, sampling_ratio=1, aligned=True)
    mask = torch.einsum("nc,nchw->nhw", objects[people, 4 + CLASSES :], patches) > 0
    return Found(
        (box - picture[:2].repeat(2)).cpu().numpy() * scale,
        np.interp(scores[people, PERSON].cpu().numpy(), OWN_SCORES, SHARED_SCORES).astype(np.float32),
        rides(box.cpu().numpy(), cycles.cpu().numpy()),
        mask.cpu().numpy(),
        _torso_shows(box, skeletons, picture),
    )


def _best(
    anchors: torch.Tensor, score: torch.Tensor, least: float, picture: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The anchors that each stand for one thing, and their boxes, cut to the picture."""
    rows = (score > least).nonzero()[:, 0]
    box = box_convert(anchors[rows, :4], "cxcywh", "xyxy")
    kept = nms(box, score[rows], DUPLICATE_IOU)[:MOST_BOXES]
    box = box[kept].clamp(picture[:2].repeat(2), picture[2:].repeat(2))
    solid = (box[:, 2:] > box[:, :2] + 1).all(1)
    return rows[kept][solid], box[solid]


def _torso_shows(box: torch.Tensor, skeletons: torch.Tensor, picture: torch.Tensor) -> np.ndarray:
    """Which boxes pair with a skeleton in which a shoulder and a hip are seen."""
    rows, own_box = _best(skeletons, skeletons[:, 4], LEAST_SCORE, picture)
    seen = (skeletons[rows, -3 * JOINTS :].unflatten(1, (JOINTS, 3))[..., 2] > JOINT_SCORE).cpu().numpy()
    overlap = box_iou(box, own_box).cpu().numpy()
    person, skeleton = linear_sum_assignment(overlap, maximize=True)
    shows = np.zeros(len(box), bool)
    has_torso = seen[:, SHOULDERS].any(1) & seen[:, HIPS].any(1)
    shows[person] = has_torso[skeleton] & (overlap[person, skeleton] > SAME_PERSON_IOU)
    return shows


def _read(checkpoint: Path, kind: str, **sizes: int) -> Any:
    """The network, if its head is of this kind and has these sizes."""
    threads = cv2.getNumThreads()
    from ultralytics.nn.tasks import torch_safe_load

    cv2.setNumThreads(threads)  # which importing ultralytics sets to one
    try:
        content, _ = torch_safe_load(checkpoint, safe_only=True)  # that is, with weights_only=True
        model = content.get("ema") or content["model"]
        head = model.model[-1]
    except (AssertionError, AttributeError, KeyError, RuntimeError, TypeError) as error:
        raise WeightsError(f"{checkpoint} is not a checkpoint of YOLO11 ({error!r:.200})") from error
    if type(head).__name__ != kind or any(getattr(head, name) != size for name, size in sizes.items()):
        raise WeightsError(f"{checkpoint} has a {type(head).__name__} head, and not YOLO11's {kind} head for COCO")
    return model
