"""A video of one rollout."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from footfall.schemas import FRAME_RATE_HZ
from footfall.sim.core.world import Outcome
from footfall.sim.evaluation.rollouts import Evaluation
from footfall.sim.settings import STEP_S
from footfall.sim.simulator import Simulator, Step
from footfall.sim.source import Source
from footfall.sim.top_view import BLOCKED, SIDE, draw
from footfall.storage.films import ROLLOUT, filming


def film_rollout(path: Path, evaluation: Evaluation, source: Source, clip_id: str, task: int = 0) -> None:
    """The same rollout as in an evaluation of the whole source, as an MP4 file. Its last frame is held for a second."""
    trail: list[tuple[float, float]] = []
    with filming(path, FRAME_RATE_HZ, (SIDE, SIDE), ROLLOUT) as add:

        def film(simulator: Simulator, step: Step) -> None:
            if simulator.tasks[0]["number"] != task:
                return
            robot, outcome = simulator.world.robots[0], Outcome(step.outcome[0])
            trail.append((robot["x"], robot["y"]))
            image = draw(simulator, 0, np.array(trail))
            caption = f"{robot['step'] * STEP_S:.1f} s   {robot['v']:.2f} m/s   {outcome.name.lower()}"
            cv2.putText(image, caption, (12, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.65, BLOCKED, 1, cv2.LINE_AA)
            for _ in range(FRAME_RATE_HZ if outcome else 1):
                add(image)

        replace(evaluation, envs=1).run(source.only(clip_id), film)
