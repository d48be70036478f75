"""A video of the planner's choices, and a plot of a sweep of tau."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from footfall.sim.source import Source
from footfall.sim.stepper import Stepper
from footfall.sim.top_view import BLOCKED, GOAL, PERSON, PIXELS_PER_M, ROBOT, SIDE, draw
from footfall.storage.films import ROLLOUT, filming
from footfall.storage.outputs import mark_of
from footfall.worldmodel.evaluation.rollouts import Trial
from footfall.worldmodel.moves import path_of
from footfall.worldmodel.planner import Decision

SWEEP = "a plot of tau"
FRAMES_HZ = 5  # twice as fast as life
ZOOM = 2.5
FONT = cv2.FONT_HERSHEY_SIMPLEX


def film_trial(path: Path, trial: Trial, source: Source) -> None:
    """One episode as an MP4 file: what the robot sees, beside the map that it cannot see."""
    with filming(path, FRAMES_HZ, (2 * SIDE, SIDE), ROLLOUT) as add:

        def film(stepper: Stepper, image: np.ndarray, decision: Decision, _: float) -> None:
            frame = np.hstack([cv2.resize(image, (SIDE, SIDE)), _from_above(stepper, decision, trial.planner.tau)])
            add(frame)

        replace(trial, envs=1, planner=replace(trial.planner, thorough=True)).run(source, film)


def _from_above(stepper: Stepper, decision: Decision, tau: float) -> np.ndarray:
    """Each candidate with its safety cost: green if it is kept, red if it is dropped, and blue if it is chosen."""
    image = cv2.warpAffine(draw(stepper, 0), cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), 0, ZOOM), (SIDE, SIDE))
    ways = np.pad(path_of(decision.chunks), ((0, 0), (1, 0))) * np.exp(1j * stepper.world.robots[0]["yaw"])
    pixels = (SIDE / 2 + ZOOM * PIXELS_PER_M * np.stack([ways.real, -ways.imag], -1)).astype(np.int32)
    for index, (way, cost) in enumerate(zip(pixels, decision.safety_cost, strict=True)):
        colour, thickness = (PERSON, 4) if index == decision.chosen else (GOAL if cost < tau else ROBOT, 1)
        cv2.polylines(image, [way], False, colour, thickness, cv2.LINE_AA)
        cv2.putText(image, f"{cost:.2f}", way[-1].tolist(), FONT, 0.45, colour, 1, cv2.LINE_AA)
    caption = f"tau {tau:.2f}" + "   nothing is safe" * (decision.chosen is None)
    cv2.rectangle(image, (0, 0), (SIDE, 36), (255, 255, 255), -1)
    cv2.putText(image, caption, (12, 25), FONT, 0.65, BLOCKED, 1, cv2.LINE_AA)
    return image


def plot_sweep(path: Path, rows: list[dict[str, Any]]) -> None:
    """Each outcome against tau, with its interval. The dashed lines are the same planner with the filter off."""
    figure = Figure((11, 3.4), layout="constrained")
    panels = dict(zip(("success", "person_collision", "timeout"), figure.subplots(1, 3, sharey=True), strict=True))
    for label, group in groupby(rows, lambda row: f"{row['goal']}, {row['proposer']}"):
        *gated, ungated = sorted(group, key=lambda row: np.inf if row["tau"] is None else row["tau"])
        taus = [row["tau"] for row in gated]
        for name, panel in panels.items():
            (line,) = panel.plot(taus, [row[name] for row in gated], "o-", label=label)
            low, high = np.transpose([row["intervals"][name] for row in gated])
            panel.fill_between(taus, low, high, color=line.get_color(), alpha=0.2)
            panel.axhline(ungated[name], color=line.get_color(), linestyle="--")
            panel.set(title=name.replace("_", " "), xlabel="tau", ylim=(0, 1))
    panels["timeout"].legend()
    figure.savefig(path, dpi=130, metadata={"Comment": mark_of(SWEEP)})
