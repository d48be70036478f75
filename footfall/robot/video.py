"""A video of what the Navigator saw and chose: from above with the robot facing up, beside the camera's picture."""

import textwrap

import cv2
import numpy as np
from numpy.typing import ArrayLike

from footfall.robot.command import Command, Seen
from footfall.robot.sensing.clusters import PERSON_RADIUS_M
from footfall.robot.settings import NavigatorSettings
from footfall.schemas.ground_map import CELL_M
from footfall.state.arcs import along_arc
from footfall.state.poses import turn_about_z

SIDE, PANEL_WIDTH, PICTURE_HEIGHT = 640, 480, 360
PIXELS_PER_M = 40
ARC_S = 2.0  # for which a command is drawn

type Colour = tuple[int, int, int]
INK, PAPER, UNSEEN = (43, 47, 58), (255, 255, 255), (201, 209, 217)
ROBOT, WANTED, PERSON, GOAL, RETURN = (228, 87, 46), (148, 103, 189), (31, 119, 180), (44, 160, 44), (240, 180, 0)


SIZE = SIDE + PANEL_WIDTH, SIDE


def draw(command: Command, time_s: float, settings: NavigatorSettings, camera: np.ndarray | None = None) -> np.ndarray:
    """A (640, 1120, 3) RGB picture."""
    above = _from_above(command, command.seen, settings) if command.seen else _filled(SIDE, UNSEEN)
    panel = _filled(PANEL_WIDTH, PAPER)
    if camera is not None:
        scale = min(PANEL_WIDTH / camera.shape[1], PICTURE_HEIGHT / camera.shape[0])
        width, height = (max(round(size * scale), 1) for size in camera.shape[1::-1])
        panel[:height, :width] = cv2.resize(camera, (width, height), interpolation=cv2.INTER_AREA)
    state = f"stopped: {command.stop}" if command.stop else "held back" if command.held_back else "driving"
    lines = [
        (f"{time_s:.1f} s   {state}", INK),
        (f"command  {command.v:+.2f} m/s  {command.omega:+.2f} rad/s", ROBOT),
        ("policy  {:+.2f} m/s  {:+.2f} rad/s".format(*command.wanted) if command.wanted else "", WANTED),
        (f"people  {len(command.seen.people)}" if command.seen else "", PERSON),
        *((line, INK) for line in textwrap.wrap(command.why, 44, max_lines=5)),
    ]
    for row, (text, colour) in enumerate(lines, 1):
        _write(panel, text, (14, PICTURE_HEIGHT * (camera is not None) + 29 * row), colour)
    return np.hstack([above, panel])


def _from_above(command: Command, seen: Seen, settings: NavigatorSettings) -> np.ndarray:
    turn = PIXELS_PER_M * np.array([[0, -1], [-1, 0]]) @ turn_about_z(-seen.pose[2])[:2, :2]

    def pixels(xy: ArrayLike) -> np.ndarray:
        return (SIDE / 2 + np.subtract(xy, seen.pose[:2]) @ turn.T).clip(-1e6, 1e6).round().astype(np.int32)

    values = seen.grid.values.T[..., None]
    cells = np.where(np.isnan(values), UNSEEN, INK + values * np.subtract(PAPER, INK)).astype(np.uint8)
    placing = np.column_stack([turn * CELL_M, pixels(np.add(seen.grid.origin_xy, CELL_M / 2))])
    image = cv2.warpAffine(cells, placing, (SIDE, SIDE), flags=cv2.INTER_NEAREST, borderValue=UNSEEN)

    def stroke(xy: ArrayLike, colour: Colour, width: int, closed: bool = False) -> None:
        cv2.polylines(image, [pixels(xy)], closed, colour, width, cv2.LINE_AA)

    for place in pixels(seen.returns).tolist():
        cv2.circle(image, place, 1, RETURN, cv2.FILLED)
    if seen.goal:
        stroke([seen.pose[:2], seen.goal], GOAL, 1)
        stroke([seen.goal] * 2, GOAL, 16)
    for number, (xy, velocity) in zip(seen.track_ids, seen.people.reshape(-1, 2, 2), strict=True):
        stroke([xy] * 2, PERSON, round(2 * PERSON_RADIUS_M * PIXELS_PER_M))
        stroke([xy, xy + velocity], PERSON, 2)
        _write(image, str(number), (pixels(xy) + np.array([12, -8])).tolist(), PERSON)
    for action, colour, width in ((command.wanted, WANTED, 6), ((command.v, command.omega), ROBOT, 2)):
        if action:
            stroke([along_arc(*seen.pose, *action, time_s)[:2] for time_s in np.linspace(0, ARC_S, 16)], colour, width)
    corners = np.multiply([(1, 1), (-1, 1), (-1, -1), (1, -1)], (settings.length_m / 2, settings.width_m / 2))
    stroke(seen.pose[:2] + corners @ turn_about_z(seen.pose[2])[:2, :2].T, ROBOT, 2, closed=True)
    return image


def _filled(width: int, colour: Colour) -> np.ndarray:
    return np.tile(np.array(colour * width, np.uint8), (SIDE, 1)).reshape(SIDE, width, 3)


def _write(image: np.ndarray, text: str, place: ArrayLike, colour: Colour) -> None:
    cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.58, colour, 1, cv2.LINE_AA)
