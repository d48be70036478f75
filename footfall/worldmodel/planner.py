"""The planner: propose, imagine, filter, choose. It sees pictures, poses and goals, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from footfall.config.values import Location
from footfall.perception.encoding import encoder_for
from footfall.worldmodel.moves import LIMITS, point_of
from footfall.worldmodel.networks.model import WorldModel
from footfall.worldmodel.planning.sighting import Sighting
from footfall.worldmodel.planning.trip import Trip
from footfall.worldmodel.settings import Planning, ProposerName

FIRST_IMAGINED = 2  # the best chunks by task cost; the others are imagined only if none of these is safe
UNSAFE_PENALTY = 1e3  # in CEM, above any task cost


class Decision(NamedTuple):
    step: np.ndarray  # (3,) forward and left in metres, and the turn in radians
    chunks: np.ndarray  # (K, T, 3) the candidates
    task_cost: np.ndarray  # (K,)
    safety_cost: np.ndarray  # (K,) NaN for one that could not have been chosen, and so was not imagined
    chosen: int | None  # None if the filter kept nothing, and the robot stands still


@dataclass(frozen=True)
class Planner:
    """tau: the safety filter keeps the chunks that cost less. Infinity turns it off.

    thorough: imagine every chunk. It changes no choice.
    """

    model: WorldModel
    tau: float
    proposer: ProposerName = "cvae"
    planning: Planning = Planning()
    thorough: bool = False

    def __post_init__(self) -> None:
        if np.isnan(self.tau):
            raise ValueError("tau is not calibrated, since no validation chunk was unsafe: give one")

    @classmethod
    def load(cls, run: Location) -> Self:
        model = WorldModel.load(run)
        return cls(model, model.tau.item())

    @torch.inference_mode()
    def begin(self, *, position: ArrayLike | None = None, image: ArrayLike | None = None, seed: int = 0) -> Trip:
        """A trip to an (x, y), or to where an RGB image was taken. Several, from the start on, are a route."""
        if (position is None) == (image is None):
            raise ValueError("give either a position or an image")
        nodes: np.ndarray | Sighting | Tensor
        if position is not None:
            nodes = point_of(_numbers("a position", np.atleast_2d(np.asarray(position)), 2))
        else:
            images = np.asarray(image)
            patches, latents = self._encode(images if images.ndim == 4 else images[None])
            nodes = Sighting(patches) if self.planning.locate else latents
        return Trip(nodes, self.model.recipe.shape.history, self.planning, seed)

    def act(self, trip: Trip, image: np.ndarray, pose: ArrayLike) -> np.ndarray:
        """From an (H, W, 3) RGB uint8 image and the pose (x, y, yaw), the step (forward, left, turn) to take next."""
        return self.decide([trip], [image], [pose])[0].step

    @torch.inference_mode()
    def decide(self, trips: Sequence[Trip], images: Sequence[np.ndarray], poses: Sequence[ArrayLike]) -> list[Decision]:
        """One step of many robots, whose goals are all positions or all images."""
        (patches, now), places = self._encode(images), _numbers("a pose", poses, 3)
        self._locate(trips, patches, places)
        for trip, latent, pose in zip(trips, now, places, strict=True):
            trip.observe(latent, pose)
        if len({trip.aim is None for trip in trips}) > 1:
            raise ValueError("trips to positions and trips to images cannot share a batch")
        latents = torch.stack([torch.stack(list(trip.latents)) for trip in trips])
        past = self.model.tensor(np.reshape([trip.commands for trip in trips], (len(trips), latents.shape[1] - 1, 3)))
        chunks = self._search(trips, latents, past) if self.proposer == "cem" else self._sample(trips, latents, past)
        if self.planning.fan and trips[0].aim is not None:
            chunks = np.concatenate([chunks, [trip.fan(chunks.shape[2]) for trip in trips]], 1)
        costs = self._costs(trips, latents, past, chunks, self.thorough)
        decisions = list(map(self._choose, chunks, *costs, strict=True))
        for trip, decision in zip(trips, decisions, strict=True):
            trip.record(decision.step)
        return decisions

    def _encode(self, images: Sequence[np.ndarray] | np.ndarray) -> tuple[Tensor, Tensor]:
        for image in images:
            if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8:
                raise ValueError(f"an image must be (H, W, 3) RGB uint8, not {image.dtype} of shape {image.shape}")
        features = encoder_for(self.model.recipe.encoding).encode(images)
        return self.model.projector(self.model.tensor(features))

    def _locate(self, trips: Sequence[Trip], patches: Tensor, poses: np.ndarray) -> None:
        if sought := {row: trip.sighting.picture for row, trip in enumerate(trips) if trip.sighting}:
            pairs = torch.stack([patches[list(sought)], torch.stack(list(sought.values()))], 1)
            offsets, deviations = (each[:, 0].tolist() for each in self.model.locator(pairs))
            for row, offset, (deviation_m,) in zip(sought, offsets, deviations, strict=True):
                trips[row].sight(poses[row], complex(*offset), deviation_m)

    def _sample(self, trips: Sequence[Trip], latents: Tensor, past: Tensor) -> np.ndarray:
        network = self.model.cvae if self.proposer == "cvae" else self.model.diffusion
        noise = np.array([trip.random.normal(size=(self.planning.candidates, network.noise_size)) for trip in trips])
        return network(latents, past, self.model.tensor(noise)).cpu().numpy() * LIMITS

    def _search(self, trips: Sequence[Trip], latents: Tensor, past: Tensor) -> np.ndarray:
        """The cross-entropy method. Gives the last round's elites."""
        planning, size = self.planning, (self.planning.cem_samples, self.model.recipe.shape.chunk, 3)
        mean, spread = np.zeros(3), LIMITS
        for _ in range(planning.cem_rounds):
            chunks = (mean + spread * np.array([trip.random.normal(size=size) for trip in trips])).clip(-LIMITS, LIMITS)
            task, safety = self._costs(trips, latents, past, chunks, thorough=self.tau < np.inf)
            cost = task + np.where(safety >= self.tau, UNSAFE_PENALTY * (1 + safety), 0)
            elites = np.take_along_axis(chunks, cost.argsort(1)[:, : planning.cem_elites, None, None], 1)
            mean, spread = elites.mean(1, keepdims=True), elites.std(1, keepdims=True)
        return elites

    def _costs(
        self, trips: Sequence[Trip], latents: Tensor, past: Tensor, chunks: np.ndarray, thorough: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (N, K) task and safety costs of (N, K, T, 3) chunks."""
        safety = np.full(chunks.shape[:2], np.nan)

        def imagine(which: np.ndarray) -> Tensor:
            rows = torch.as_tensor(np.nonzero(which)[0])
            imagined, cost = self.model.foresee(latents[rows], past[rows], self.model.tensor(chunks[which] / LIMITS))
            safety[which] = cost.cpu().numpy()
            return imagined

        if thorough or trips[0].aim is None:
            futures = imagine(np.isnan(safety)).unflatten(0, safety.shape)
            return np.array(list(map(Trip.task_cost, trips, chunks, futures, strict=True))), safety
        task = np.array([trip.task_cost(its_chunks, None) for trip, its_chunks in zip(trips, chunks, strict=True)])
        if self.tau < np.inf:
            imagine(task.argsort(1, kind="stable").argsort(1) < FIRST_IMAGINED)
            if (rest := np.isnan(safety) & ~(safety < self.tau).any(1, keepdims=True)).any():
                imagine(rest)
        return task, safety

    def _choose(self, chunks: np.ndarray, task: np.ndarray, safety: np.ndarray) -> Decision:
        kept = np.flatnonzero((safety < self.tau) | (self.tau == np.inf))
        chosen = int(kept[task[kept].argmin()]) if len(kept) else None
        return Decision(np.zeros(3) if chosen is None else chunks[chosen, 0], chunks, task, safety, chosen)


def _numbers(name: str, rows: Sequence[ArrayLike] | np.ndarray, size: int) -> np.ndarray:
    array = np.array(rows, float)
    if array.shape[1:] != (size,) or not len(array) or not np.isfinite(array).all():
        raise ValueError(f"{name} must be {size} finite numbers, not {array.tolist()}")
    return array
