"""SAM 2.1 tiny's image encoder, with only the work that a mask needs.

transformers also makes attention maps and position codes that nothing reads, and sends each window's padding through
the linear layers. On a CPU that is half of the time.
"""

from functools import lru_cache
from typing import Any

from torch import Tensor
from torch.nn.functional import conv2d, gelu, interpolate, linear

from footfall.perception.layers import attend

WINDOWS = (8, 8, 4, 4, 14, 0, 14, 0, 14, 0, 14, 7)  # of each block; 0 is the whole image
STAGE_ENDS = (0, 2, 9, 11)
HEAD_CHANNELS = 96
EPSILON = 1e-6


class Hiera:
    def __init__(self, model: Any) -> None:
        """model: `Layers`, by the names that transformers gives them."""
        self._model, self._trunk = model, model.vision_encoder.backbone
        self._position = lru_cache(4)(self._position_at)
        # SAM 2 pads with zeros before this layer, which makes something else of them.
        widths = [len(block.layer_norm1.weight) for block in self._trunk.blocks]
        self._paddings = [
            block.attn.qkv(self._trunk.pos_embed.new_zeros(1, width))[0]
            for block, width in zip(self._trunk.blocks, widths, strict=True)
        ]

    def __call__(self, pixels: Tensor) -> list[Tensor]:
        """What `get_image_embeddings` gives: (N, C, H, W) at strides of 4, 8 and 16."""
        patches = self._trunk.patch_embed.projection
        tokens = conv2d(pixels, patches.weight, patches.bias, 4, 3).permute(0, 2, 3, 1)
        tokens = tokens + self._position(*tokens.shape[1:3])
        stages = []
        for index, block in enumerate(self._trunk.blocks):
            tokens = _block(block, tokens, WINDOWS[index], self._paddings[index])
            if index in STAGE_ENDS:
                stages.append(tokens)

        neck, decoder = list(self._model.vision_encoder.neck.convs), self._model.mask_decoder
        coarse = neck[1](stages[2]) + neck[0](stages[3]).repeat_interleave(2, 1).repeat_interleave(2, 2)
        fine = _both(neck[3], decoder.conv_s0, stages[0]), _both(neck[2], decoder.conv_s1, stages[1])
        return [each.permute(0, 3, 1, 2) for each in (*fine, coarse + self._model.no_memory_embedding)]

    def _position_at(self, rows: int, columns: int) -> Tensor:
        whole, window = self._trunk.pos_embed, self._trunk.pos_embed_window
        tiled = window.tile(rows // window.shape[2], columns // window.shape[3])
        return (interpolate(whole, (rows, columns), mode="bicubic") + tiled).permute(0, 2, 3, 1).contiguous()


def _both(first: Any, second: Any, tokens: Tensor) -> Tensor:
    """Two linear layers as one, which is narrower than what lies between them."""
    return linear(tokens, second.weight.flatten(1) @ first.weight.flatten(1), second(first.bias))


def _block(block: Any, tokens: Tensor, window: int, padding: Tensor) -> Tensor:
    """Tokens are (N, H, W, C). The first block of a stage halves the grid, by pooling its queries."""
    normed = block.layer_norm1.norm(tokens, EPSILON)
    halves = hasattr(block, "proj")
    if halves:
        tokens = _halve(block.proj(normed))

    rows, columns = (window,) * 2 if window else normed.shape[1:3]
    query, key, value = _pad(block.attn.qkv(normed), rows, columns, padding).chunk(3, -1)
    heads = query.shape[-1] // HEAD_CHANNELS
    key, value = (_windows(each, rows, columns, heads) for each in (key, value))
    if halves:
        query, rows, columns = _halve(query), rows // 2, columns // 2
    mixed = attend(_windows(query, rows, columns, heads), key, value)

    count, height, width, _ = query.shape
    mixed = mixed.view(count, height // rows, width // columns, heads, rows, columns, -1)
    mixed = mixed.permute(0, 1, 4, 2, 5, 3, 6).reshape(query.shape)[:, : tokens.shape[1], : tokens.shape[2]]
    tokens = tokens + block.attn.proj(mixed.contiguous())
    return tokens + block.mlp.proj_out(gelu(block.mlp.proj_in(block.layer_norm2.norm(tokens, EPSILON))))


def _halve(tokens: Tensor) -> Tensor:
    return tokens.unflatten(1, (-1, 2)).amax(2).unflatten(2, (-1, 2)).amax(3)


def _pad(tokens: Tensor, rows: int, columns: int, padding: Tensor) -> Tensor:
    """To whole windows."""
    count, height, width, _ = tokens.shape
    if height % rows == 0 and width % columns == 0:
        return tokens
    padded = padding.repeat(count, height + -height % rows, width + -width % columns, 1)
    padded[:, :height, :width] = tokens
    return padded


def _windows(tokens: Tensor, rows: int, columns: int, heads: int) -> Tensor:
    """(windows, heads, rows * columns, C / heads)."""
    cut = tokens.unflatten(3, (heads, -1)).unflatten(2, (-1, columns)).unflatten(1, (-1, rows))
    return cut.permute(0, 1, 3, 5, 2, 4, 6).reshape(-1, heads, rows * columns, cut.shape[-1])
