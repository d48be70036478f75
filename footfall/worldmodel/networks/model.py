"""All of the world model's networks, and their file. Loading it needs no Ray."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from footfall.config.settings import Config
from footfall.config.values import Location
from footfall.errors import SetupError
from footfall.perception.encoding import Encoding
from footfall.runs.records import read_file, read_json
from footfall.storage.folder import Folder
from footfall.worldmodel.networks.inverse import InverseDynamics
from footfall.worldmodel.networks.layers import mlp
from footfall.worldmodel.networks.locator import Locator
from footfall.worldmodel.networks.predictors import Dense, Transformer
from footfall.worldmodel.networks.projector import Projector
from footfall.worldmodel.networks.proposers import Cvae, Diffusion
from footfall.worldmodel.settings import Learning, Safety, Shape

MARKER, WEIGHTS = "worldmodel.json", "model.safetensors"
PRETRAINED = Path(__file__).parents[1] / "pretrained"


@dataclass(frozen=True)
class Recipe(Config):
    """The settings of a run."""

    encoding: Encoding
    shape: Shape
    learning: Learning
    safety: Safety

    def check(self) -> None:
        if not (self.learning.imagined_weight or self.shape.plain_inverse):
            raise SetupError("imagined_weight 0 needs plain_inverse, or nothing would teach it imagined transitions")


class WorldModel(nn.Module):
    """Steps are divided by their limits.

    blind: the realised step from the latest commands alone, as a baseline for what the pictures add.
    tau: the safety filter's threshold, as calibrated.
    """

    tau: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, shape, grid = recipe, recipe.shape, recipe.encoding.grid
        self.projector = Projector(shape, grid**2)
        self.predictor = (Transformer if shape.heads else Dense)(shape, grid**2)
        self.inverse, self.locator = InverseDynamics(shape, grid), Locator(grid)
        self.cvae, self.diffusion = Cvae(shape, grid**2), Diffusion(shape, grid**2)
        self.blind = nn.Sequential(nn.Flatten(-2), mlp(3 * shape.history, 64, 2, 3))
        self.register_buffer("tau", torch.tensor(torch.nan))

    @classmethod
    def load(cls, run: Location) -> Self:
        """From a run's folder, or "pretrained"."""
        folder = Folder(PRETRAINED if run == "pretrained" else run)
        model = cls(read_json(folder, MARKER, Recipe))
        with folder.blaming(WEIGHTS, SafetensorError, RuntimeError):
            model.load_state_dict(safetensors.torch.load(read_file(folder, WEIGHTS)))
        return model.eval().to("cuda" if torch.cuda.is_available() else "cpu")

    def save(self, folder: Folder) -> None:
        folder.write(WEIGHTS, safetensors.torch.save(self.state_dict()))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.tau.device)

    def safety_cost(self, nominal: Tensor, realised: Tensor) -> Tensor:
        """The weighted mean, over (..., T, 3) steps, of how far each falls from its command."""
        weights = self.recipe.safety.discount ** torch.arange(nominal.shape[-2], device=nominal.device)
        return (nominal - realised).norm(dim=-1) @ weights / weights.sum()

    def foresee(self, latents: Tensor, past: Tensor, chunk: Tensor) -> tuple[Tensor, Tensor]:
        """The T latents that a (B, T, 3) chunk is imagined to lead to, and its (B,) safety cost."""
        imagined = self.predictor.roll(latents, torch.cat([past, chunk], 1))
        return imagined[:, 1:], self.safety_cost(chunk, self.inverse.imagined(imagined))
