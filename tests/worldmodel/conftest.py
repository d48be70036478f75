import pytest
import torch

from footfall.perception.encoding import Encoding
from footfall.worldmodel.networks.model import Recipe, WorldModel
from footfall.worldmodel.settings import Learning, Safety, Shape


def untrained(heads=0):
    """With its zeroed layers opened, so that commands and history matter."""
    torch.manual_seed(0)
    shape = Shape(latent_width=16, width=32, history=3, heads=heads)
    model = WorldModel(Recipe(Encoding(56, 1, 4), shape, Learning(), Safety())).eval()
    for weight in model.predictor.parameters():
        if not weight.any():
            torch.nn.init.normal_(weight, std=0.2)
    return model.requires_grad_(False)


@pytest.fixture(scope="session")
def model():
    return untrained()
