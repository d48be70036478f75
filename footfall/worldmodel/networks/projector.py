"""From the frozen encoder's features to latents."""

import torch
from torch import Tensor, nn

from footfall.worldmodel.settings import PATCH_WIDTH, Shape


class Projector(nn.Module):
    """(..., patches, 384) features to (..., patches, latent_width) latents."""

    centre: Tensor
    scale: Tensor

    def __init__(self, shape: Shape, patches: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(patches, PATCH_WIDTH))
        self.register_buffer("scale", torch.ones(PATCH_WIDTH))
        self.layers = nn.Sequential(
            nn.Linear(PATCH_WIDTH, shape.projector_width),
            nn.BatchNorm1d(shape.projector_width),
            nn.GELU(),
            nn.Linear(shape.projector_width, shape.latent_width),
        )

    def standardise_like(self, features: Tensor) -> None:
        """From (N, patches, 384) examples. A few channels of DINOv2 are many times as large as the rest."""
        self.centre.copy_(features.float().mean(0))
        self.scale.copy_(1 / (features - self.centre).std((0, 1)).clamp(min=1e-3))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The standardised features, and the latents."""
        dtype = features.dtype if features.is_floating_point() else torch.float32
        patches = (features - self.centre.to(dtype)).mul_(self.scale.to(dtype))
        return patches, self.layers(patches.flatten(0, -2)).unflatten(0, features.shape[:-1]).float()
