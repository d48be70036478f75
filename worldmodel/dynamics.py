"""Features to latents, and the next latent from a command."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, scaled_dot_product_attention

from .layers import fitted, mlp, zeroed
from .settings import PATCH_WIDTH, PATCHES, Shape


class Projector(nn.Module):
    """(..., 16, 384) features to (..., 16, latent_width) latents."""

    centre: Tensor
    scale: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(PATCHES, PATCH_WIDTH))
        self.register_buffer("scale", torch.ones(PATCH_WIDTH))
        self.layers = nn.Sequential(
            nn.Linear(PATCH_WIDTH, shape.projector_width),
            nn.BatchNorm1d(shape.projector_width),
            nn.GELU(),
            nn.Linear(shape.projector_width, shape.latent_width),
        )

    def standardise_like(self, features: Tensor) -> None:
        """From (N, 16, 384) examples. A few channels of DINOv2 are many times as large as the rest."""
        self.centre.copy_(features.float().mean(0))
        self.scale.copy_(1 / (features - self.centre).std((0, 1)).clamp(min=1e-3))

    def forward(self, features: Tensor) -> Tensor:
        patches = features.to(torch.float32, copy=True).sub_(self.centre).mul_(self.scale)
        return self.layers(patches.flatten(0, -2)).unflatten(0, features.shape[:-1])


class Block(nn.Module):
    """A transformer block whose norms and gates follow each frame's command. It starts as the identity."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self._heads, inner = shape.heads, shape.heads * shape.head_width
        self.modulation = zeroed(nn.Linear(shape.width, 6 * shape.width))
        self.attend, self.merge = nn.Linear(shape.width, 3 * inner), nn.Linear(inner, shape.width)
        self.mlp, self.dropout = mlp(shape.width, shape.mlp_width, 1, shape.width), nn.Dropout(shape.dropout)

    def forward(self, state: Tensor, modulation: Tensor, visible: Tensor) -> Tensor:
        """state: (B, T, tokens, width). modulation: (B, T, 1, 6 width)."""
        shift, gain, gate, mlp_shift, mlp_gain, mlp_gate = modulation.chunk(6, -1)
        parts = self.attend(_modulated(state, shift, gain)).flatten(1, 2).unflatten(-1, (3, self._heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4)
        heard = scaled_dot_product_attention(query, key, value, visible).transpose(1, 2).flatten(2)
        state = state + gate * self.dropout(self.merge(heard).view_as(state))
        return state + mlp_gate * self.dropout(self.mlp(_modulated(state, mlp_shift, mlp_gain)))


class Predictor(nn.Module):
    visible: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        grouped = PATCHES // shape.tokens * shape.latent_width
        self.embed = fitted(grouped, shape.width)
        self.places = nn.Parameter(0.02 * torch.randn(shape.history, shape.tokens, shape.width))
        self.command = nn.Sequential(mlp(3, shape.width, 1, shape.width), nn.SiLU())
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.depth))
        self.change = nn.Sequential(nn.LayerNorm(shape.width), nn.Linear(shape.width, grouped))
        frame = torch.arange(shape.history).repeat_interleave(shape.tokens)
        self.register_buffer("visible", frame[:, None] >= frame, persistent=False)

    def forward(self, latents: Tensor, commands: Tensor) -> Tensor:
        """The successors of (B, history, 16, latent_width) latents, given the (B, history, 3) commands at them."""
        return self._successors(latents, self._modulations(commands))

    def roll(self, latents: Tensor, commands: Tensor) -> Tensor:
        """Open loop: `commands` go on past the last latent. Gives that latent, and all that follow from it."""
        history, modulations, frames = latents.shape[1], self._modulations(commands), list(latents.unbind(1))
        by_step = modulations.unbind(2)
        for end in range(history, len(by_step) + 1):
            recent = torch.stack(by_step[end - history : end], 2)
            frames.append(self._successors(torch.stack(frames[-history:], 1), recent)[:, -1])
        return torch.stack(frames[history - 1 :], 1)

    def _modulations(self, commands: Tensor) -> Tensor:
        """(depth, B, T, 1, 6 width)"""
        embedded = self.command(commands)[:, :, None]
        return torch.stack([block.modulation(embedded) for block in self.blocks])  # type: ignore[operator]

    def _successors(self, latents: Tensor, modulations: Tensor) -> Tensor:
        state = self.embed(latents.reshape(len(latents), *self.places.shape[:2], -1)) + self.places
        for block, modulation in zip(self.blocks, modulations, strict=True):
            state = block(state, modulation, self.visible)
        return latents + self.change(state).view_as(latents)


def _modulated(state: Tensor, shift: Tensor, gain: Tensor) -> Tensor:
    return torch.addcmul(shift, layer_norm(state, state.shape[-1:]), 1 + gain)
