"""A video of one rollout."""

from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np

from ..schemas import FRAME_RATE_HZ
from ..sim.drawing import BLOCKED, SIDE, draw
from ..sim.evaluation import Evaluation
from ..sim.settings import STEP_S
from ..sim.simulator import Simulator, Step
from ..sim.source import Source
from ..sim.world import Outcome


def film_rollout(path: Path, evaluation: Evaluation, source: Source, clip_id: str) -> None:
    """The same rollout as in an evaluation of the whole source, as an MP4 file. Its last frame is held for a second."""
    trail: list[tuple[float, float]] = []
    with path.open("wb") as file, av.open(file, "w", "mp4") as video:
        stream = video.add_stream("libx264", FRAME_RATE_HZ, width=SIDE, height=SIDE, pix_fmt="yuv420p")

        def film(simulator: Simulator, step: Step) -> None:
            robot, outcome = simulator.world.robots[0], Outcome(step.outcome[0])
            trail.append((robot["x"], robot["y"]))
            image = draw(simulator, 0, np.array(trail))
            caption = f"{robot['step'] * STEP_S:.1f} s   {robot['v']:.2f} m/s   {outcome.name.lower()}"
            cv2.putText(image, caption, (12, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.65, BLOCKED, 1, cv2.LINE_AA)
            for _ in range(FRAME_RATE_HZ if outcome else 1):
                video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))

        replace(evaluation, envs=1).run(source.only(clip_id), film)
        video.mux(stream.encode())
