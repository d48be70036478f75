"""SAM-TP's real architecture with made-up weights, at 256 px instead of 1024."""

import re
import zlib

import numpy as np
import pytest
import torch
from transformers import Sam2Config, Sam2Model

from footfall.errors import WeightsError
from footfall.perception import GroundScorer
from footfall.perception.ground.sam_tp import SamTp
from footfall.perception.runtime import Runtime
from footfall.pipeline.settings import Settings
from footfall.pipeline.steps.networks import Networks

# What SAM-TP's own code (jiaming-ai/GENIE-SAMTP, sam2.1_custom2.yaml with image_size 256) gives for `made_up_state`
# and `picture`: 255 * sigmoid(logits) at PROBES.
PROBES = np.s_[7::25, 11::35]
ORIGINAL = [
    [2.2, 3.9, 1.4, 17.2, 102.4],
    [72.4, 169.4, 138.0, 7.0, 43.5],
    [111.9, 19.1, 70.6, 82.9, 167.2],
    [252.0, 221.8, 251.4, 72.1, 252.9],
]

OWN_SHAPES = {
    "sam_prompt_encoder.sparse_tokens": (4, 256),
    "sam_prompt_encoder.dense_emb": (256, 16, 16),
    "sam_prompt_encoder.learned_pe": (256, 16, 16),
    "sam_prompt_encoder.sparse_mlp.0.weight": (1024, 256),
    "sam_prompt_encoder.sparse_mlp.0.bias": (1024,),
    "sam_prompt_encoder.sparse_mlp.2.weight": (256, 1024),
    "sam_prompt_encoder.sparse_mlp.2.bias": (256,),
    "sam_prompt_encoder.dense_conv.0.weight": (256, 256, 1, 1),
    "sam_prompt_encoder.dense_conv.0.bias": (256,),
    "sam_prompt_encoder.dense_conv.2.weight": (256, 256, 1, 1),
    "sam_prompt_encoder.dense_conv.2.bias": (256,),
    "no_mem_pos_enc": (1, 1, 256),
}


def original_name(key):
    key = re.sub(r"(mlps\.\d|head)\.layers\.0", r"\1.layers.1", key).replace("mlp.proj_out", "mlp.layers.1")
    key = re.sub(r"(convs\.\d)", r"\1.conv", key)
    for mine, theirs in {
        "vision_encoder.backbone": "image_encoder.trunk",
        "vision_encoder": "image_encoder",
        "mask_decoder": "sam_mask_decoder",
        "no_memory_embedding": "no_mem_embed",
        "projection": "proj",
        "upscale_conv1": "output_upscaling.0",
        "upscale_layer_norm": "output_upscaling.1",
        "upscale_conv2": "output_upscaling.3",
        "layer_norm": "norm",
        "o_proj": "out_proj",
        "proj_in": "layers.0",
        "proj_out": "layers.2",
    }.items():
        key = key.replace(mine, theirs)
    return key


def made_up_state():
    """Each tensor follows from its name, so a weight under a wrong name changes the answer."""
    with torch.device("meta"):
        shared = Sam2Model(Sam2Config()).state_dict()
    shapes = {
        original_name(key): tuple(value.shape)
        for key, value in shared.items()
        if not re.search("prompt_encoder|shared_image|obj_score", key)
    }
    state = {}
    for name, shape in (shapes | OWN_SHAPES).items():
        values = np.random.RandomState(zlib.crc32(name.encode())).uniform(-1.7, 1.7, shape)
        if name.endswith("weight") and "token." not in name and "tokens." not in name:
            values = 1 + values / 10 if len(shape) == 1 else values / np.sqrt(np.prod(shape[1:]))
        state[name] = torch.tensor(values / (10 if name.endswith("bias") else 1), dtype=torch.float32)
    return state


def picture():
    y, x = np.mgrid[:90, :160]
    return np.dstack([x * 1.5, y * 2.5, 255 * (np.hypot(x - 50, y - 60) < 25)]).astype(np.uint8)


@pytest.fixture(scope="module")
def state():
    return made_up_state()


@pytest.fixture(scope="module")
def checkpoint(state, tmp_path_factory):
    path = tmp_path_factory.mktemp("sam_tp") / "checkpoint_2.pt"
    torch.save({"model": state, "epoch": 2}, path)
    return path


@pytest.fixture(scope="module")
def exact(checkpoint):
    runtime = Runtime()
    runtime.dtype, runtime.batch = torch.float32, 2
    return SamTp.load(runtime, checkpoint)


def test_scores_do_not_differ_from_the_original_code(exact):
    [score] = exact.score([picture()])
    assert (score.shape, score.dtype) == ((90, 160), np.uint8)
    np.testing.assert_allclose(score[PROBES], ORIGINAL, atol=1)
    assert np.abs(exact.score([picture()[..., ::-1]])[0][PROBES] - np.array(ORIGINAL)).max() > 10, "BGR would pass"


def test_a_score_does_not_depend_on_the_rest_of_its_batch(exact):
    others = list(np.random.default_rng(0).integers(256, size=(2, 90, 160, 3), dtype=np.uint8))
    assert np.array_equal(exact.score([*others, picture()])[2], exact.score([picture(), others[0]])[0])


def test_the_named_file_is_what_runs_in_this_machines_precision(checkpoint):
    settings = Settings().changed(**{"walkability_model": "sam-tp", "sam_tp_weights": str(checkpoint)})
    [score] = Networks(settings, 1)(GroundScorer).score([picture()])
    assert np.abs(score[PROBES] - np.array(ORIGINAL)).mean() < 5


@pytest.mark.parametrize("lost", ["sam_prompt_encoder.learned_pe", "image_encoder.trunk.blocks.3.norm1.weight"])
def test_a_missing_weight_is_not_left_random(state, lost, tmp_path):
    torch.save({"model": {name: value for name, value in state.items() if name != lost}}, tmp_path / "other.pt")
    with pytest.raises(WeightsError, match="not a checkpoint of SAM-TP"):
        SamTp.load(Runtime(), tmp_path / "other.pt")


def test_a_download_page_saved_as_the_checkpoint_is_named(tmp_path):
    (tmp_path / "page.pt").write_text("<html>Quota exceeded</html>")
    with pytest.raises(WeightsError, match=r"page\.pt"):
        SamTp.load(Runtime(), tmp_path / "page.pt")
