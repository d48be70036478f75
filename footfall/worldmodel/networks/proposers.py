"""Networks that propose chunks of commands from the recent past. Neither sees the goal."""

import math

import torch
from torch import Tensor, nn

from footfall.worldmodel.networks.layers import GIST, gist, mlp
from footfall.worldmodel.settings import Shape

CODE = 8
DENOISING_STEPS = 10


class Context(nn.Module):
    """(B, history, patches, latent_width) latents and the (B, history - 1, 3) commands between them, as one vector."""

    def __init__(self, shape: Shape, patches: int) -> None:
        super().__init__()
        self.gist = gist(shape, patches)
        self.mix = nn.Linear(shape.history * (GIST + 3) - 3, shape.proposer_width)

    def forward(self, latents: Tensor, commands: Tensor) -> Tensor:
        return self.mix(torch.cat([self.gist(latents).flatten(1), commands.flatten(1)], 1))


class Cvae(nn.Module):
    noise_size = CODE

    def __init__(self, shape: Shape, patches: int) -> None:
        super().__init__()
        width, size = shape.proposer_width, 3 * shape.chunk
        self.context = Context(shape, patches)
        self.posterior, self.decoder = mlp(width + size, width, 3, 2 * CODE), mlp(width + CODE, width, 3, size)

    def losses(self, latents: Tensor, past: Tensor, chunk: Tensor) -> tuple[Tensor, Tensor]:
        """L1 and KL."""
        context = self.context(latents, past)
        mean, log_variance = self.posterior(torch.cat([context, chunk.flatten(1)], 1)).chunk(2, 1)
        code = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        error = self.decoder(torch.cat([context, code], 1)) - chunk.flatten(1)
        return error.abs().mean(), (mean**2 + log_variance.exp() - 1 - log_variance).sum(1).mean() / 2

    def forward(self, latents: Tensor, past: Tensor, noise: Tensor) -> Tensor:
        """(B, K, chunk, 3) from (B, K, noise_size) standard normal noise."""
        context = self.context(latents, past)[:, None].expand(-1, noise.shape[1], -1)
        return self.decoder(torch.cat([context, noise], -1)).unflatten(-1, (-1, 3)).clamp(-1, 1)


class Diffusion(nn.Module):
    """It predicts the clean chunk from cos(angle) chunk + sin(angle) noise, and samples by DDIM."""

    def __init__(self, shape: Shape, patches: int) -> None:
        super().__init__()
        self.noise_size, self.context = 3 * shape.chunk, Context(shape, patches)
        self.denoiser = mlp(shape.proposer_width + self.noise_size + 1, shape.proposer_width, 3, self.noise_size)

    def loss(self, latents: Tensor, past: Tensor, chunk: Tensor) -> Tensor:
        clean = chunk.flatten(1)
        angle = torch.rand_like(clean[:, :1]) * math.pi / 2
        noisy = angle.cos() * clean + angle.sin() * torch.randn_like(clean)
        return (self.denoiser(torch.cat([self.context(latents, past), noisy, angle], 1)) - clean).square().mean()

    def forward(self, latents: Tensor, past: Tensor, noise: Tensor) -> Tensor:
        """As the CVAE's."""
        context, noisy = self.context(latents, past)[:, None].expand(-1, noise.shape[1], -1), noise
        for remaining in range(DENOISING_STEPS, 0, -1):
            angle, following = (math.pi / 2 * steps / DENOISING_STEPS for steps in (remaining, remaining - 1))
            clean = self.denoiser(torch.cat([context, noisy, torch.full_like(noisy[..., :1], angle)], -1)).clamp(-1, 1)
            noise = (noisy - math.cos(angle) * clean) / math.sin(angle)
            noisy = math.cos(following) * clean + math.sin(following) * noise
        return noisy.unflatten(-1, (-1, 3))
