"""Walkable ground from SAM-TP: SAM 2 tiny whose prompt was learned, run as transformers' `Sam2Model`."""

import pickle
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import conv2d, gelu, interpolate, linear
from transformers import Sam2Config, Sam2Model

from footfall.errors import WeightsError
from footfall.perception.ground.hiera import Hiera
from footfall.perception.layers import Layers
from footfall.perception.runtime import Runtime

STRIDE = 16  # of the features that the prompt is added to
# From the checkpoint's names to transformers', in this order.
RENAMES = (
    (r"^image_encoder\.trunk", "vision_encoder.backbone"),
    (r"^image_encoder\.(neck\.convs\.\d)\.conv", r"vision_encoder.\1"),
    (r"^sam_mask_decoder", "mask_decoder"),
    (r"^no_mem_embed", "no_memory_embedding"),
    (r"patch_embed\.proj", "patch_embed.projection"),
    (r"\.norm", ".layer_norm"),
    (r"out_proj", "o_proj"),
    (r"output_upscaling\.0", "upscale_conv1"),
    (r"output_upscaling\.1", "upscale_layer_norm"),
    (r"output_upscaling\.3", "upscale_conv2"),
    (r"(mlp|mlps\.\d|head)\.layers\.0", r"\1.proj_in"),
    (r"(mlp\.)layers\.1|(mlps\.\d\.|head\.)layers\.2", r"\1\2proj_out"),
    (r"(mlps\.\d|head)\.layers\.1", r"\1.layers.0"),
)
# The parts of SAM 2 that read a user's prompt or score an object. SAM-TP has neither.
ABSENT = ("prompt_encoder.", "shared_image_embedding.", "mask_decoder.pred_obj_score_head.")


@dataclass(frozen=True)
class Prompt:
    """The same for every image."""

    tokens: torch.Tensor  # (4, C)
    dense: torch.Tensor  # (1, C, S, S)
    position: torch.Tensor  # (1, C, S, S)


class SamTp:
    def __init__(self, runtime: Runtime, model: Sam2Model, prompt: Prompt) -> None:
        self._runtime = runtime
        self._model = model.eval().to(runtime.device, runtime.dtype)
        tokens, self._dense, self._position = (each.to(runtime.device, runtime.dtype) for each in vars(prompt).values())
        # transformers always adds a token for the object's score. Attention does not care about order, so one of the
        # learned tokens can sit there, and the decoder sees just the tokens that it was trained with.
        self._model.mask_decoder.obj_score_token.weight.data, self._tokens = tokens[:1], tokens[1:]
        self._side = STRIDE * prompt.dense.shape[-1]
        self._encode = Hiera(Layers(self._model.state_dict()))

    @classmethod
    def load(cls, runtime: Runtime, checkpoint: Path) -> SamTp:
        model = Sam2Model(Sam2Config())  # whose defaults are the tiny model's
        try:
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)["model"]
            prompt = _learned_prompt(state)
            renamed = {_rename(key): value for key, value in state.items()}
            renamed["mask_decoder.obj_score_token.weight"] = prompt.tokens[:1]
            missing = model.load_state_dict(renamed, strict=False).missing_keys
            if lacking := [key for key in missing if not key.startswith(ABSENT)]:
                raise KeyError(lacking[0])
        except (LookupError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise WeightsError(f"{checkpoint} is not a checkpoint of SAM-TP ({error!r:.200})") from error
        return cls(runtime, model, prompt)

    def score(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self._runtime.map(self._score, images)

    def _score(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        *fine, coarse = self._encode(self._runtime.pixels(images, (self._side, self._side)))
        masks, *_ = self._model.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=self._position.expand_as(coarse),
            sparse_prompt_embeddings=self._tokens.expand(len(images), 1, -1, -1),
            dense_prompt_embeddings=self._dense,
            multimask_output=False,
            high_resolution_features=fine,
        )
        logits = interpolate(masks[:, 0].float(), images[0].shape[:2], mode="bilinear")[:, 0]
        return list((255 * logits.sigmoid()).round().byte().cpu().numpy())


def _rename(key: str) -> str:
    for old, new in RENAMES:
        key = re.sub(old, new, key)
    return key


def _learned_prompt(state: Mapping[str, torch.Tensor]) -> Prompt:
    """The checkpoint holds the prompt as constants with small networks on top, which need to run only once."""

    def part(name: str) -> torch.Tensor:
        return state[f"sam_prompt_encoder.{name}"].float()

    def layer(name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return part(f"{name}.weight"), part(f"{name}.bias")

    tokens = linear(gelu(linear(part("sparse_tokens"), *layer("sparse_mlp.0"))), *layer("sparse_mlp.2"))
    dense = gelu(conv2d(gelu(conv2d(part("dense_emb")[None], *layer("dense_conv.0"))), *layer("dense_conv.2")))
    return Prompt(tokens, dense, part("learned_pe")[None])
