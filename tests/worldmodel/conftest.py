import pytest
import torch

from footfall.worldmodel.model import Recipe, WorldModel
from footfall.worldmodel.settings import Encoding, Learning, Safety, Shape


@pytest.fixture(scope="session")
def model():
    """Untrained, but with its zeroed gates opened, so that commands and history matter."""
    torch.manual_seed(0)
    model = WorldModel(Recipe(Encoding(56, 1), Shape(tokens=2, width=32, history=3), Learning(), Safety())).eval()
    for block in model.predictor.blocks:
        torch.nn.init.normal_(block.modulation.weight, std=0.5)
    return model.requires_grad_(False)
