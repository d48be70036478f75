"""SAM 2's image encoder, run on transformers' weights with only the work that a mask needs.

transformers also makes attention maps and position codes that nothing reads, and sends each window's padding through
the linear layers. On a CPU that is half of the time.
"""

from functools import lru_cache
from typing import Any

from torch import Tensor
from torch.nn.functional import interpolate, scaled_dot_product_attention
from transformers import Sam2Model


class Hiera:
    def __init__(self, model: Sam2Model) -> None:
        self._model: Any = model
        self._trunk: Any = self._model.vision_encoder.backbone
        self._position = lru_cache(4)(lambda shape: self._trunk._get_pos_embed(shape).contiguous())

    def __call__(self, pixels: Tensor) -> list[Tensor]:
        """What `get_image_embeddings` gives: (N, C, H, W) at strides of 4, 8 and 16."""
        tokens = self._trunk.patch_embed(pixels)
        tokens = tokens + self._position(tokens.shape[1:3])
        stages = []
        for index, block in enumerate(self._trunk.blocks):
            tokens = _block(block, tokens)
            if index in self._trunk.stage_ends:
                stages.append(tokens.permute(0, 3, 1, 2))

        laterals, decoder = reversed(self._model.vision_encoder.neck.convs), self._model.mask_decoder
        finest, fine, coarse, coarsest = (lateral(stage) for lateral, stage in zip(laterals, stages, strict=True))
        coarse = coarse + interpolate(coarsest, scale_factor=2) + self._model.no_memory_embedding[0, ..., None, None]
        return [decoder.conv_s0(finest), decoder.conv_s1(fine), coarse]


def _block(block: Any, tokens: Tensor) -> Tensor:
    """Tokens are (N, H, W, C). The first block of a stage halves the grid, by pooling its queries."""
    normed = block.layer_norm1(tokens)
    halves = block.query_stride is not None
    if halves:
        tokens = _halve(block.proj(normed))

    rows, columns = (block.window_size,) * 2 if block.window_size else normed.shape[1:3]
    padded = _pad(block.attn.qkv(normed), rows, columns, block.attn.qkv.bias)
    query, key, value = padded.chunk(3, -1)
    heads = block.attn.num_attention_heads
    key, value = (_windows(each, rows, columns, heads) for each in (key, value))
    if halves:
        query, rows, columns = _halve(query), rows // 2, columns // 2
    mixed = _attend(_windows(query, rows, columns, heads), key, value)

    count, height, width, _ = query.shape
    mixed = mixed.view(count, height // rows, width // columns, heads, rows, columns, -1)
    mixed = mixed.permute(0, 1, 4, 2, 5, 3, 6).reshape(query.shape)[:, : tokens.shape[1], : tokens.shape[2]]
    tokens = tokens + block.attn.proj(mixed.contiguous())
    return tokens + block.mlp(block.layer_norm2(tokens))


def _halve(tokens: Tensor) -> Tensor:
    return tokens.unflatten(1, (-1, 2)).amax(2).unflatten(2, (-1, 2)).amax(3)


def _pad(tokens: Tensor, rows: int, columns: int, bias: Tensor) -> Tensor:
    """To whole windows. SAM 2 pads with zeros before the linear layer, which turns them into its bias."""
    count, height, width, _ = tokens.shape
    if height % rows == 0 and width % columns == 0:
        return tokens
    padded = bias.repeat(count, height + -height % rows, width + -width % columns, 1)
    padded[:, :height, :width] = tokens
    return padded


def _windows(tokens: Tensor, rows: int, columns: int, heads: int) -> Tensor:
    """(windows, heads, rows * columns, C / heads)."""
    cut = tokens.unflatten(3, (heads, -1)).unflatten(2, (-1, columns)).unflatten(1, (-1, rows))
    return cut.permute(0, 1, 3, 5, 2, 4, 6).reshape(-1, heads, rows * columns, cut.shape[-1])


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    if query.is_cuda:
        return scaled_dot_product_attention(query, key, value).contiguous()
    # At these sizes a CPU does the two plain products in less than half the time of the fused kernel.
    return (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1) @ value
