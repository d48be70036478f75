"""The terms of the loss, and their weights."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss, normalize

from .model import WorldModel
from .settings import Learning

SIGREG_POINTS, SIGREG_REACH = 17, 3.0


def loss_terms(model: WorldModel, features: Tensor, nominal: Tensor, realised: Tensor) -> dict[str, Tensor]:
    """For a batch of Windows."""
    history, latents = model.recipe.shape.history, model.projector(features)
    mean, deviation = model.inverse(latents[:, :-1], latents[:, 1:], observed=True)

    # A window is longer than the history, so it is cut into as many histories as fit.
    covered = nominal.shape[1] // history * history
    before, after = latents[:, :covered], latents[:, 1 : covered + 1]
    histories, commands = (each[:, :covered].unflatten(1, (-1, history)).flatten(0, 1) for each in (latents, nominal))
    predicted = model.predictor(histories, commands).reshape_as(after)
    rolled, later = model.predictor.roll(latents[:, :history], nominal), realised[:, history - 1 :]
    departures, arrivals = torch.cat([before, rolled[:, :-1]], 1), torch.cat([predicted, rolled[:, 1:]], 1)
    imagined = model.inverse(departures, arrivals, observed=False)[0]

    # The proposers follow the latent space, and do not shape it.
    proposal = latents[:, :history].detach(), nominal[:, : history - 1], nominal[:, history - 1 :]
    cvae, kl = model.cvae.losses(*proposal)
    return {
        "one_step": mse_loss(predicted, after),
        "open_loop": mse_loss(rolled[:, 1:], latents[:, history:]),
        "sigreg": sigreg(latents.transpose(0, 1).flatten(2), model.recipe.learning.sigreg_directions),
        "inverse": (deviation.log() + ((realised - mean) / deviation) ** 2 / 2).mean(),
        "imagined": mse_loss(imagined, torch.cat([realised[:, :covered], later], 1)),
        "cvae": cvae,
        "kl": kl,
        "diffusion": model.diffusion.loss(*proposal),
        "blind": mse_loss(model.blind(nominal.unfold(1, history, 1).mT), later),
    }


def total_loss(terms: dict[str, Tensor], learning: Learning, progress: float) -> Tensor:
    """progress: the share of the run that is done."""
    begun = progress >= learning.inverse_from
    weights = {
        "open_loop": learning.open_loop_weight,
        "sigreg": learning.sigreg_weight,
        "inverse": learning.inverse_weight * begun,
        "imagined": learning.imagined_weight * begun,
        "kl": learning.kl_weight,
    }
    return torch.stack([weights.get(name, 1.0) * term for name, term in terms.items()]).sum()


def sigreg(samples: Tensor, directions: int) -> Tensor:
    """How far (..., B, D) samples are from a standard normal: the Epps-Pulley statistic along random directions."""
    points = torch.linspace(0, SIGREG_REACH, SIGREG_POINTS, device=samples.device)
    normal = (-(points**2) / 2).exp()
    axes = normalize(torch.randn(samples.shape[-1], directions, device=samples.device), dim=0)
    phases = (samples @ axes)[..., None] * points
    gap = (phases.cos().mean(-3) - normal) ** 2 + phases.sin().mean(-3) ** 2
    # The integrand is even, so the half line counts twice.
    return 2 * torch.trapezoid(gap * normal, points).mean() * samples.shape[-2]
