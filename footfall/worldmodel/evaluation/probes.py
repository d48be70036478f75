"""What a frame's tokens say about motion and about place: the paper's probes of representations."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import RidgeCV

from footfall.errors import SetupError
from footfall.perception.encoding import Encoding, encoder_for
from footfall.sim.first_person.canvas import Optics
from footfall.sim.source import Source
from footfall.sim.stepper import Stepper
from footfall.worldmodel.data.driver import Driver
from footfall.worldmodel.moves import LIMITS, point_of, step_between
from footfall.worldmodel.networks.small_encoder import learn_encoder
from footfall.worldmodel.settings import AXES, Driving, Scoring

STEPS = 16  # of a rollout
HELD_OUT_EVERY = 4  # episodes
GOAL_SPREAD = (0.3, 0.3, 0.2)  # metres, metres and radians, from one of the rollout's poses
MOST_PAIRS = 4096  # that the regression is fitted to, since its cost is their cube
RIDGES = np.logspace(-3, 2, 11)  # over the total variance of a pair


class Rollouts(NamedTuple):
    images: np.ndarray  # (N, T + 1, H, W, 3), of which the last is a goal's
    poses: np.ndarray  # (N, T + 1, 3)
    commands: np.ndarray  # (N, T - 1, 3), over their limits


def probe_representations(source: Source, encoding: Encoding, scoring: Scoring) -> dict[str, dict[str, float]]:
    """Encoders and regressions learn from three quarters of the episodes, and are scored on the rest."""
    held_out = source.clips[::HELD_OUT_EVERY]
    if not (known := [entry for index, entry in enumerate(source.clips) if index % HELD_OUT_EVERY]):
        raise SetupError("the probes need at least two episodes")
    count = math.ceil(scoring.transitions / STEPS / HELD_OUT_EVERY)
    train = _rollouts(Source.of(known), count * (HELD_OUT_EVERY - 1), encoding, scoring)
    test = _rollouts(Source.of(held_out), count, encoding, scoring)
    frozen = encoder_for(replace(encoding, grid=4))
    encoders: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "dinov2 patches": frozen.encode,
        "dinov2 class": frozen.class_tokens,
    }
    for name, patches in (("learned patches", True), ("learned class", False)):
        encoders[name] = learn_encoder(
            train.images, train.commands, patches, scoring.probe_updates, scoring.seed
        ).encode
    return {name: probe(encode, train, test) for name, encode in encoders.items()}


def _rollouts(source: Source, count: int, encoding: Encoding, scoring: Scoring) -> Rollouts:
    driving, random = Driving(), np.random.default_rng(scoring.seed)
    rules = replace(scoring.rules, max_steps=STEPS + 1)
    stepper = Stepper(source, count, rules, Optics(encoding.pixels), driving.keep_out_m)
    driver = Driver(stepper, driving.blocked_share, random)
    seen = list(driver.drive(scoring.seed, STEPS))
    images, poses = ([each[name] for each in seen] for name in ("image", "pose"))
    goals = np.array(poses)[random.integers(len(poses), size=count), range(count)]
    poses.append(random.normal(goals, GOAL_SPREAD))
    images.append(np.stack([stepper.still(env, pose) for env, pose in enumerate(poses[-1])]))
    return Rollouts(np.stack(images, 1), np.stack(poses, 1), np.stack(driver.commanded, 1) / LIMITS)


def probe(encode: Callable[[np.ndarray], np.ndarray], train: Rollouts, test: Rollouts) -> dict[str, float]:
    known, latents = (
        encode(np.concatenate(each.images)).reshape(*each.poses.shape[:2], -1).astype(float) for each in (train, test)
    )
    (pairs, steps), (asked, truth) = _pairs(known, train.poses), _pairs(latents, test.poses)
    regression = RidgeCV(RIDGES * pairs.var(0).sum()).fit(pairs[:MOST_PAIRS], steps[:MOST_PAIRS])
    error = regression.predict(asked) - truth
    latents -= known.mean((0, 1))
    latents /= np.linalg.norm(latents, axis=-1, keepdims=True)
    first = np.einsum("ntd,nd->nt", latents[:, :-1], latents[:, -1]).argmax(1)
    apart_m = abs(point_of(test.poses[:, :-1]) - point_of(test.poses[:, -1:]))
    first_m = apart_m[range(len(first)), first]
    r2 = {f"r2_{axis}": float(each) for axis, each in zip(AXES, 1 - (error**2).mean(0) / truth.var(0), strict=True)}
    return r2 | {"first_m": float(first_m.mean()), "excess_m": float((first_m - apart_m.min(1)).mean())}


def _pairs(latents: np.ndarray, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's two latents side by side, and the step over its limits. The goal is no step."""
    both = np.concatenate([latents[:, :-2], latents[:, 1:-1]], -1)
    return np.concatenate(both), np.concatenate(step_between(poses[:, :-2], poses[:, 1:-1])) / LIMITS
