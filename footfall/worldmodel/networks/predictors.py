"""The next latent, from the latest ones and their commands."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, scaled_dot_product_attention

from footfall.worldmodel.networks.layers import fitted, mlp, zeroed
from footfall.worldmodel.settings import Shape

COMMAND_GAIN = 3.0  # so that a few numbers are heard beside hundreds


class Predictor(nn.Module):
    """Called with (B, history, patches, latent_width) latents and the (B, history, 3) commands at them, it gives the
    successors of the last few: of all that it has enough of a past for.
    """

    def roll(self, latents: Tensor, commands: Tensor) -> Tensor:
        """Open loop: `commands` go on past the last latent. Gives that latent, and all that follow from it."""
        history, frames = latents.shape[1], list(latents.unbind(1))
        for recent in commands.unfold(1, history, 1).mT.unbind(1):
            frames.append(self(torch.stack(frames[-history:], 1), recent)[:, -1])
        return torch.stack(frames[history - 1 :], 1)


class Dense(Predictor):
    """A residual network that reads the whole history at once. On a CPU it is several times as fast as attention."""

    def __init__(self, shape: Shape, patches: int) -> None:
        super().__init__()
        size, width = patches * shape.latent_width, shape.width
        self.embed, self.command = nn.Linear(shape.history * size, width), mlp(shape.history * 3, 64, 1, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), mlp(width, shape.mlp_width, 1, width)) for _ in range(shape.depth)
        )
        self.change = zeroed(nn.Linear(width, size))

    def forward(self, latents: Tensor, commands: Tensor) -> Tensor:
        state = self.embed(latents.flatten(1)) + COMMAND_GAIN * self.command(commands.flatten(1))
        for block in self.blocks:
            state = state + block(state)
        last = latents[:, -1:]
        return last + self.change(state).view_as(last)


class _Block(nn.Module):
    """A transformer block whose norms and gates follow each frame's command. It starts as the identity."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self._heads, inner = shape.heads, shape.heads * shape.head_width
        self.modulation = zeroed(nn.Linear(shape.width, 6 * shape.width))
        self.attend, self.merge = nn.Linear(shape.width, 3 * inner), nn.Linear(inner, shape.width)
        self.mlp, self.dropout = mlp(shape.width, shape.mlp_width, 1, shape.width), nn.Dropout(shape.dropout)

    def forward(self, state: Tensor, command: Tensor, visible: Tensor) -> Tensor:
        """state: (B, T, patches, width). command: (B, T, 1, width)."""
        shift, gain, gate, mlp_shift, mlp_gain, mlp_gate = self.modulation(command).chunk(6, -1)
        parts = self.attend(_modulated(state, shift, gain)).flatten(1, 2).unflatten(-1, (3, self._heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4)
        heard = scaled_dot_product_attention(query, key, value, visible).transpose(1, 2).flatten(2)
        state = state + gate * self.dropout(self.merge(heard).view_as(state))
        return state + mlp_gate * self.dropout(self.mlp(_modulated(state, mlp_shift, mlp_gain)))


class Transformer(Predictor):
    visible: Tensor

    def __init__(self, shape: Shape, patches: int) -> None:
        super().__init__()
        self.embed = fitted(shape.latent_width, shape.width)
        self.places = nn.Parameter(0.02 * torch.randn(shape.history, patches, shape.width))
        self.command = nn.Sequential(mlp(3, shape.width, 1, shape.width), nn.SiLU())
        self.blocks = nn.ModuleList(_Block(shape) for _ in range(shape.depth))
        self.change = nn.Sequential(nn.LayerNorm(shape.width), nn.Linear(shape.width, shape.latent_width))
        frame = torch.arange(shape.history).repeat_interleave(patches)
        self.register_buffer("visible", frame[:, None] >= frame, persistent=False)

    def forward(self, latents: Tensor, commands: Tensor) -> Tensor:
        state = self.embed(latents) + self.places
        command = self.command(commands)[:, :, None]
        for block in self.blocks:
            state = block(state, command, self.visible)
        return latents + self.change(state)


def _modulated(state: Tensor, shift: Tensor, gain: Tensor) -> Tensor:
    return torch.addcmul(shift, layer_norm(state, state.shape[-1:]), 1 + gain)
