"""Small parts that the networks share."""

from itertools import pairwise

from torch import Tensor, nn

from footfall.worldmodel.settings import Shape

GIST = 256


def mlp(inputs: int, width: int, layers: int, outputs: int) -> nn.Sequential:
    hidden = [part for sizes in pairwise([inputs, *[width] * layers]) for part in (nn.Linear(*sizes), nn.GELU())]
    return nn.Sequential(*hidden, nn.Linear(width, outputs))


def gist(shape: Shape, patches: int) -> nn.Sequential:
    """A (..., patches, latent_width) latent as GIST numbers. Unlike a mean, it keeps where each patch lies."""
    return nn.Sequential(fitted(shape.latent_width, GIST // patches), nn.Flatten(-2))


def fitted(inputs: int, outputs: int) -> nn.Module:
    return nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs)


def zeroed(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def surprise(value: Tensor, mean: Tensor, deviation: Tensor, beta: float) -> Tensor:
    """A Gaussian's mean negative log-likelihood, without its constant. Each term is weighted by deviation ** beta."""
    terms = deviation.log() + ((value - mean) / deviation) ** 2 / 2
    return (terms * deviation.detach() ** beta).mean()
