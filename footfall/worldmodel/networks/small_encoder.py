"""A small vision transformer that learns along with a predictor, as the frozen encoder's rival in the probes."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, mse_loss

from footfall.worldmodel.networks.predictors import Dense
from footfall.worldmodel.settings import Learning, Shape
from footfall.worldmodel.training.losses import sigreg

PIXELS, PATCH, WIDTH, DEPTH, GRID = 56, 7, 64, 2, 4
BATCH, RATE = 32, 1e-3


class SmallEncoder(nn.Module):
    """(N, H, W, 3) pictures to latents: (N, 16, 16) of pooled patches, or (N, 1, 256) of the class token."""

    def __init__(self, patches: bool) -> None:
        super().__init__()
        self.tokens, self.embed = GRID**2 if patches else 1, nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.places = nn.Parameter(0.02 * torch.randn(1 + (PIXELS // PATCH) ** 2, WIDTH))
        block = nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, 0.0, "gelu", batch_first=True, norm_first=True)
        self.blocks = nn.TransformerEncoder(block, DEPTH, enable_nested_tensor=False)
        self.project = nn.Sequential(nn.BatchNorm1d(WIDTH), nn.Linear(WIDTH, 256 // self.tokens))

    def forward(self, images: Tensor) -> Tensor:
        pixels = adaptive_avg_pool2d(images.permute(0, 3, 1, 2) / 64 - 2, PIXELS)
        tokens = self.blocks(nn.functional.pad(self.embed(pixels).flatten(2), (1, 0)).mT + self.places)
        grid = tokens[:, 1:].mT.unflatten(2, (PIXELS // PATCH, -1))
        kept = adaptive_avg_pool2d(grid, GRID).flatten(2).mT if self.tokens > 1 else tokens[:, :1]
        return self.project(kept.flatten(0, 1)).unflatten(0, kept.shape[:2])

    @torch.inference_mode()
    def encode(self, images: np.ndarray) -> np.ndarray:
        return torch.cat([self(batch) for batch in torch.from_numpy(images).split(BATCH)]).numpy()


def learn_encoder(images: np.ndarray, commands: np.ndarray, patches: bool, updates: int, seed: int) -> SmallEncoder:
    """From (N, T, H, W, 3) pictures and the (N, T - 1, 3) commands between them, by the one-step loss and SIGReg."""
    torch.manual_seed(seed)
    encoder, learning = SmallEncoder(patches), Learning()
    predictor = Dense(Shape(latent_width=256 // encoder.tokens, history=1), encoder.tokens)
    optimiser = torch.optim.AdamW([*encoder.parameters(), *predictor.parameters()], RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, updates)
    for rollouts, steps in np.random.default_rng(seed).integers(commands.shape[:2], size=(updates, BATCH, 2)).mT:
        pairs = torch.from_numpy(images[rollouts, [steps, steps + 1]])
        latents = encoder(pairs.flatten(0, 1)).unflatten(0, (2, BATCH))
        predicted = predictor(latents[0, :, None], torch.from_numpy(commands[rollouts, steps, None]).float())
        spread = sigreg(latents.flatten(2), learning.sigreg_directions)
        optimiser.zero_grad()
        (mse_loss(predicted[:, 0], latents[1]) + learning.sigreg_weight * spread).backward()
        optimiser.step()
        schedule.step()
    return encoder.eval()
