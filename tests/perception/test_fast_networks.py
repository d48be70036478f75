"""Footfall's own forms of the two networks, against those of transformers."""

import av
import numpy as np
import pytest
import torch
from transformers import DetrForObjectDetection, Sam2Model

from footfall.perception import DETR, SAM2
from footfall.perception.ground.sam2 import Sam2
from footfall.perception.people.detr import PERSON, Detr
from footfall.perception.runtime import Runtime
from footfall.state.boxes import iou


@pytest.fixture(scope="module")
def runtime():
    runtime = Runtime()
    runtime.dtype = torch.float32
    return runtime


@pytest.fixture(scope="module")
def pictures(walk):
    with av.open(walk) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)][::70]


def underfoot(picture):
    return np.array([[0.5, 0.9], [0.45, 0.8]]) * picture.shape[1::-1]


@pytest.mark.parametrize("shape", [(224, 224), (96, 288)], ids=["whole windows", "padded windows"])
@torch.inference_mode()
def test_masks_are_those_of_transformers(runtime, pictures, shape):
    picture, model = pictures[0][-shape[0] :, : shape[1]], runtime.load(Sam2Model, SAM2)
    model.backbone_feature_sizes = [(shape[0] // stride, shape[1] // stride) for stride in (4, 8, 16)]
    model.prompt_encoder.image_embedding_size = model.backbone_feature_sizes[-1]
    points = torch.tensor(1024 * underfoot(picture) / shape[::-1]).float().to(runtime.device)
    logits = model(runtime.pixels([picture]), input_points=points[None, None]).pred_masks[0]
    theirs = torch.nn.functional.interpolate(logits, shape, mode="bilinear")[0, 0].sigmoid().cpu().numpy()

    [ours] = Sam2(runtime).segment([picture], [underfoot(picture)])

    assert np.ptp(theirs) > 0.5
    np.testing.assert_allclose(ours, theirs, atol=0.01)


@torch.inference_mode()
def test_boxes_are_those_of_transformers(runtime, pictures):
    theirs = runtime.load(DetrForObjectDetection, DETR)(runtime.pixels(pictures[:1]))
    score = theirs.logits[0].softmax(-1)[:, PERSON].cpu().numpy()
    middle, extent = np.hsplit(theirs.pred_boxes[0].cpu().numpy()[np.argsort(-score)[:2]], 2)

    [ours] = Detr(runtime).detect(pictures[:1])

    boxes = np.hstack([middle - extent / 2, middle + extent / 2]).clip(0, 1) * np.tile(pictures[0].shape[1::-1], 2)
    np.testing.assert_allclose(ours.box[:2], boxes, atol=0.2)
    np.testing.assert_allclose(ours.score[:2], np.sort(score)[:-3:-1], atol=0.01)


@pytest.mark.needs("avx2")
def test_integers_find_the_people_that_floats_find(runtime, pictures):
    offsets_px = []
    for ours, theirs in zip(*(Detr(each).detect(pictures) for each in (Runtime(integers=True), runtime)), strict=True):
        sure = theirs.box[theirs.score > 0.95]
        nearest = iou(sure, ours.box).argmax(1)
        assert (ours.score[nearest] > 0.8).all()
        offsets_px += list(np.abs(ours.box[nearest] - sure))
    assert len(offsets_px) >= 4
    assert 0 < np.median(offsets_px) < 0.5


@pytest.mark.needs("avx2")
def test_integers_find_the_ground_that_floats_find(runtime, pictures):
    lower = [picture[-192:] for picture in pictures[:2]]
    prompts = [underfoot(picture) for picture in lower]
    ours, theirs = (np.array(Sam2(each).segment(lower, prompts)) > 0.5 for each in (Runtime(integers=True), runtime))
    assert 0.9 < (ours & theirs).sum() / (ours | theirs).sum() < 1
