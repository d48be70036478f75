"""Footfall's faster forms of the two networks, against transformers' own in float32."""

import av
import numpy as np
import pytest
import torch
from torchvision.ops import box_iou
from transformers import Sam2Model

from footfall.perception import SAM2
from footfall.perception.ground.hiera import Hiera
from footfall.perception.people import detr
from footfall.perception.runtime import Runtime


@pytest.fixture(scope="module")
def runtime():
    runtime = Runtime()
    runtime.dtype = torch.float32
    return runtime


@pytest.fixture(scope="module")
def pictures(walk):
    with av.open(walk) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)][::70]


@pytest.mark.parametrize("shape", [(224, 224), (96, 288)], ids=["whole windows", "padded windows"])
@torch.inference_mode()
def test_the_lean_encoder_gives_sam_2s_embeddings(runtime, pictures, shape):
    model, pixels = runtime.load(Sam2Model, SAM2), runtime.pixels(pictures[:2], shape)
    model.backbone_feature_sizes = [(shape[0] // stride, shape[1] // stride) for stride in (4, 8, 16)]
    torch.testing.assert_close(Hiera(model)(pixels), model.get_image_embeddings(pixels), atol=1e-3, rtol=0)


@pytest.mark.needs("avx2")
def test_integers_find_the_people_that_floats_find(runtime, pictures, monkeypatch):
    found = detr.Detr(runtime).detect(pictures)
    monkeypatch.setattr(detr, "has_fast_int8", lambda device: False)
    offsets_px = []
    for ours, theirs in zip(found, detr.Detr(runtime).detect(pictures), strict=True):
        sure = theirs.box[theirs.score > 0.95]
        nearest = box_iou(torch.tensor(sure), torch.tensor(ours.box)).argmax(1).numpy()
        assert (ours.score[nearest] > 0.8).all()
        offsets_px += list(np.abs(ours.box[nearest] - sure))
    assert len(offsets_px) >= 4
    assert 0 < np.median(offsets_px) < 0.5
