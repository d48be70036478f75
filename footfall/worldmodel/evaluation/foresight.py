"""The safety signal on held-out transitions: calibrating tau, and how well the residual tells blocked steps."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.stats import rankdata
from torch import Tensor

from footfall.worldmodel.data.transitions import Transitions
from footfall.worldmodel.moves import LIMITS
from footfall.worldmodel.networks.model import WorldModel
from footfall.worldmodel.settings import AXES

BATCH = 128
RESAMPLES = 200
SIGNALS = ("observed", "imagined", "blind")


@torch.inference_mode()
def calibrated_tau(model: WorldModel, shards: Iterable[Transitions]) -> float:
    """The imagined cost below which the allowed share of the unsafe chunks falls. NaN if none is unsafe."""
    history, safety, costs = model.recipe.shape.history, model.recipe.safety, []
    for shard in shards:
        for _, latents, nominal, realised in _batches(model, shard, model.recipe.shape.window):
            unsafe = model.safety_cost(nominal[:, history - 1 :], realised[:, history - 1 :]) >= safety.unsafe_cost
            if unsafe.any():
                past, chunk = nominal[unsafe].tensor_split([history - 1], 1)
                costs += model.foresee(latents[unsafe, :history], past, chunk)[1].tolist()
    return float(np.quantile(costs, safety.miss_rate)) if costs else np.nan


@torch.inference_mode()
def residuals(model: WorldModel, shard: Transitions, blocked: np.ndarray) -> pd.DataFrame:
    """For each step that has a full history, how far the command's translation is from each signal's estimate."""
    frames, parts = model.recipe.shape.history + 1, []
    for patches, latents, nominal, _ in _batches(model, shard, frames):
        observed = model.inverse.observed(patches, latents[:, -2:])[0]
        imagined = model.inverse.imagined(model.predictor.roll(latents[:, :-1], nominal))
        steps = observed, imagined, model.blind(nominal)[:, None]
        parts.append((torch.cat(steps, 1) - nominal[:, -1:])[..., :2].norm(dim=-1).cpu())
    rows = shard.starts(frames) + frames - 2
    table = pd.DataFrame(torch.cat(parts).numpy(), columns=list(SIGNALS))
    return table.assign(clip_id=shard.clip_id[rows], blocked=blocked[rows], after_block=blocked[rows - 1])


def aurocs(table: pd.DataFrame) -> dict[str, Any]:
    """With 95% intervals, from resampling whole episodes. `onset` leaves out steps that follow a blocked one."""
    cases = {f"auroc_{signal}": (table, signal) for signal in SIGNALS}
    cases |= {f"auroc_{signal}_onset": (table[~table.after_block], signal) for signal in SIGNALS[1:]}
    values, intervals, random = {}, {}, np.random.default_rng(0)
    for name, (rows, signal) in cases.items():
        score, blocked = rows[signal].to_numpy(), rows.blocked.to_numpy()
        episodes = list(rows.groupby("clip_id").indices.values())
        draws = random.integers(len(episodes), size=(RESAMPLES, len(episodes)))
        picks = (np.concatenate([episodes[index] for index in draw]) for draw in draws)
        resampled = [value for pick in picks if (value := auroc(score[pick], blocked[pick])) is not None]
        values[name] = auroc(score, blocked)
        intervals[name] = np.quantile(resampled, [0.025, 0.975]).tolist() if resampled and len(episodes) > 1 else None
    return {"transitions": len(table), "blocked_share": float(table.blocked.mean()), **values, "intervals": intervals}


def auroc(score: np.ndarray, positive: np.ndarray) -> float | None:
    """The chance that a positive outscores a negative, with a tie as half. None without both."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if not positives or not negatives:
        return None
    return float((rankdata(score)[positive].astype(float).mean() - (positives + 1) / 2) / negatives)


@torch.inference_mode()
def inverse_accuracy(model: WorldModel, shards: Iterable[Transitions]) -> dict[str, Any]:
    """For each axis, R squared, and the errors of the model and of these steps' own mean, in metres or radians."""
    batches = (batch for shard in shards for batch in _batches(model, shard, 2))
    pairs = torch.cat([torch.cat([model.inverse.observed(*seen)[0], realised], 1) for *seen, _, realised in batches])
    estimate, truth = (pairs.cpu().numpy() * LIMITS).swapaxes(0, 1)
    errors = zip(AXES, np.sqrt(((estimate - truth) ** 2).mean(0)).tolist(), truth.std(0).tolist(), strict=True)
    return {"transitions": len(truth)} | {
        axis: {"r2": 1 - (error / spread) ** 2 if spread else None, "rmse": error, "rmse_of_mean": spread}
        for axis, error, spread in errors
    }


def _batches(model: WorldModel, shard: Transitions, frames: int) -> Iterable[tuple[Tensor, ...]]:
    """The last two frames' patches, and the latents, commands and steps, of every window."""
    (patches, latents), starts = model.projector(model.tensor(shard.features)), shard.starts(frames)
    nominal, realised = (model.tensor(steps / LIMITS) for steps in (shard.nominal, shard.realised))
    for first in range(0, len(starts), BATCH):
        rows = torch.as_tensor(starts[first : first + BATCH, None] + np.arange(frames))
        yield patches[rows[:, -2:]], latents[rows], nominal[rows[:, :-1]], realised[rows[:, :-1]]
