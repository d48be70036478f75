"""The terms of the loss, and their weights."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss, normalize

from footfall.worldmodel.networks.layers import surprise
from footfall.worldmodel.networks.model import WorldModel
from footfall.worldmodel.settings import Learning

SIGREG_POINTS, SIGREG_REACH = 17, 3.0


def loss_terms(
    model: WorldModel, features: Tensor, nominal: Tensor, realised: Tensor, branches: Tensor
) -> dict[str, Tensor]:
    """For a batch of Windows."""
    history, (patches, latents) = model.recipe.shape.history, model.projector(features)
    mean, deviation = model.inverse.observed(patches, latents)

    # A window is longer than the history, so it is cut into as many histories as fit.
    covered = nominal.shape[1] // history * history
    before, commands, after, steps = (
        each[:, :covered].unflatten(1, (-1, history)).flatten(0, 1)
        for each in (latents, nominal, latents[:, 1:], realised)
    )
    predicted = model.predictor(before, commands)
    before, after, steps = (each[:, -predicted.shape[1] :] for each in (before, after, steps))
    rolled, later = model.predictor.roll(latents[:, :history], nominal), realised[:, history - 1 :]
    imagined = mse_loss(model.inverse(before, predicted)[0], steps) + mse_loss(model.inverse.imagined(rolled), later)

    # The proposers follow the latent space, and do not shape it.
    proposal = latents[:, :history].detach(), nominal[:, : history - 1], nominal[:, history - 1 :]
    cvae, kl = model.cvae.losses(*proposal)
    return {
        "one_step": mse_loss(predicted, after),
        "open_loop": mse_loss(rolled[:, 1:], latents[:, history:]),
        "sigreg": sigreg(latents.transpose(0, 1).flatten(2), model.recipe.learning.sigreg_directions),
        "inverse": surprise(realised, mean, deviation, model.recipe.learning.inverse_beta),
        "imagined": imagined / 2,
        "branches": _branch_error(model, latents, nominal, branches),
        "cvae": cvae,
        "kl": kl,
        "diffusion": model.diffusion.loss(*proposal),
        "locator": model.locator.loss(patches, realised),
        "blind": mse_loss(model.blind(nominal.unfold(1, history, 1).mT), later),
    }


def _branch_error(model: WorldModel, latents: Tensor, nominal: Tensor, branches: Tensor) -> Tensor:
    """Of the steps that are imagined for other chunks, from each frame that has a history."""
    history, chunk = model.recipe.shape.history, model.recipe.shape.chunk
    branches = branches[:, history - 1 :, :, :, :chunk]
    if not branches.numel():
        return latents.new_zeros(())
    pasts = (each.unfold(1, size, 1).movedim(-1, 2) for each, size in ((latents, history), (nominal, history - 1)))
    recent, past = (each.flatten(0, 1).repeat_interleave(branches.shape[2], 0) for each in pasts)
    tried, taken = branches.flatten(0, 2).unbind(1)
    imagined = model.inverse.imagined(model.predictor.roll(recent, torch.cat([past, tried.nan_to_num()], 1)))
    return ((imagined - taken.nan_to_num()).square() * taken.isfinite()).mean()


def total_loss(terms: dict[str, Tensor], learning: Learning, progress: float) -> Tensor:
    """progress: the share of the run that is done."""
    begun = progress >= learning.inverse_from
    weights = {
        "open_loop": learning.open_loop_weight,
        "sigreg": learning.sigreg_weight,
        "inverse": learning.inverse_weight * begun,
        "imagined": learning.imagined_weight * begun,
        "branches": learning.imagined_weight * begun,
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
