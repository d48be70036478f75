"""Training the predictor of learned people, and scoring it beside constant velocity."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from footfall.errors import SetupError
from footfall.schemas import Episode
from footfall.sim.core.pool import seated
from footfall.sim.people.predictor import (
    FEATURES,
    FUTURE_STRIDES,
    HIDDEN,
    PAST_STRIDES,
    STRIDE_FRAMES,
    STRIDE_S,
    Predictor,
    describe,
    predict,
    recall,
)
from footfall.sim.settings import STEP_S
from footfall.sim.source import Source
from footfall.state.compiled import compiled, rule
from footfall.state.footprint import in_frame

BATCH, LEARNING_RATE, WEIGHT_DECAY = 512, 3e-3, 0.05
SCALES, SHAKE_FRAMES, MOST_SHAKE_M = (0.7, 1.5), (1.0, 6.0), 0.08


class Examples(NamedTuple):
    features: np.ndarray  # (N, FEATURES)
    misses_m: np.ndarray  # (N, FUTURE_STRIDES, 2): where the person got to, from where constant velocity puts them


def examples_of(source: Source, count: int, seed: int, varied: bool = False) -> Examples:
    """About `count` moments, spread evenly over the episodes. The walker is one of the people."""
    random, each = np.random.default_rng(seed), -(-count // len(source.clips))
    crowds = (_everybody(source.clips[clip].read()) for clip in source.order())
    parts = [_examples_in(_varied(people, random) if varied else people, each, random) for people in crowds]
    examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    if not len(examples.features):
        raise SetupError(f"nobody in these episodes is tracked for {(1 + FUTURE_STRIDES) * STRIDE_S:.1f} s")
    return examples


def _everybody(episode: Episode) -> np.ndarray:
    xy = episode.walker.xy
    walker = np.hstack([xy, np.diff(xy, axis=0, prepend=xy[:1]) / STEP_S])[:, None]
    return np.hstack([seated(episode.people, episode.frames), walker], dtype=np.float32)


def _varied(people: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Mirrored, scaled and shaken. Without this, the network learns how one dataset's tracks were smoothed."""
    people = people * np.tile([1, random.choice([-1, 1])], 2) * random.uniform(*SCALES)
    shake = gaussian_filter1d(random.normal(size=people[..., :2].shape), random.uniform(*SHAKE_FRAMES), axis=0)
    people[..., :2] += shake / shake.std() * random.uniform(0, MOST_SHAKE_M, (people.shape[1], 1))
    return people.astype(np.float32)


def _examples_in(people: np.ndarray, count: int, random: np.random.Generator) -> Examples:
    span, absences = (1 + FUTURE_STRIDES) * STRIDE_FRAMES, np.isnan(people[..., 0]).cumsum(axis=0)
    tracked = (absences[span:] == absences[:-span]) & ~np.isnan(people[:-span, :, 0])
    moments = np.argwhere(tracked) + np.array([STRIDE_FRAMES, 0])
    moments = moments[random.choice(len(moments), min(count, len(moments)), replace=False)]
    out = Examples(*(np.empty((len(moments), *shape), np.float32) for shape in ([FEATURES], [FUTURE_STRIDES, 2])))
    compiled(_write_examples)(people, people.reshape(-1, 4), moments, np.empty((PAST_STRIDES, 2), np.float32), out)
    return out


@rule
def _write_examples(
    people: np.ndarray, rows: np.ndarray, moments: np.ndarray, history: np.ndarray, out: Examples
) -> None:
    for index in range(len(moments)):
        frame, slot = moments[index, 0], moments[index, 1]
        recall(rows, people.shape[1], frame, slot, history)
        axes = describe(people[frame], slot, history, out.features[index])
        for stride in range(FUTURE_STRIDES):
            later = people[frame + (stride + 1) * STRIDE_FRAMES, slot]
            ahead, left = in_frame(axes, later[0], later[1])
            out.misses_m[index, stride, 0] = ahead - out.features[index, 0] * (stride + 1) * STRIDE_S
            out.misses_m[index, stride, 1] = left


def train_predictor(source: Source, moments: int = 300_000, steps: int = 8000, seed: int = 0) -> Predictor:
    """Minimises the mean distance between predicted and true positions."""
    import torch  # slow to import, and nothing else in the simulator needs it

    torch.manual_seed(seed)
    layers = [torch.nn.Linear(*sizes) for sizes in pairwise((FEATURES, HIDDEN, HIDDEN, 2 * FUTURE_STRIDES))]
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    features, misses_m = map(torch.from_numpy, examples_of(source, moments, seed, varied=True))
    for _ in range(steps):
        batch = torch.randint(len(features), (BATCH,))
        predicted_m = network(features[batch]).view(BATCH, FUTURE_STRIDES, 2).cumsum(1) * STRIDE_S
        optimiser.zero_grad()
        (predicted_m - misses_m[batch]).norm(dim=2).mean().backward()
        optimiser.step()
        schedule.step()
    return Predictor(*(torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in layers))


def score_predictor(predictor: Predictor, examples: Examples) -> dict[str, float]:
    """The mean error over the three strides (ADE) and the error at the last (FDE), by the simulator's own code."""
    work = np.zeros((len(examples.features), 2, HIDDEN), np.float32)
    work[:, 0, :FEATURES] = examples.features
    for each in work:
        compiled(predict)(predictor, each)
    predicted_m = work[:, 1, : 2 * FUTURE_STRIDES].reshape(examples.misses_m.shape).cumsum(axis=1) * STRIDE_S
    scores: dict[str, float] = {"examples": len(work)}
    for name, guess_m in (("learned", predicted_m), ("constant_velocity", 0)):
        errors_m = np.linalg.norm(examples.misses_m - guess_m, axis=2)
        scores |= {f"{name}_ade_m": float(errors_m.mean()), f"{name}_fde_m": float(errors_m[:, -1].mean())}
    return scores
