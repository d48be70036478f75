"""Which way is up: upright edges give gravity, and the camera's path runs level with the ground."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from footfall.pipeline.steps.camera.cameras import Cameras, Geometry
from footfall.pipeline.steps.detection import Detections
from footfall.pipeline.steps.threads import in_parallel
from footfall.pipeline.video.frames import Frames

UP = np.array([0.0, 0.0, 1.0])
SHORTEST_EDGE_PX = 20
EDGE_SPREAD = np.radians(1.0)
HOLD_SPREAD = np.radians(4.0)  # how far from level a camera is held, on average over a clip
SURE_OF_GRAVITY = np.radians(1.0)
CAMBER_SPREAD = 0.02
LANDMARK_SPREAD = 0.15  # of its level, in camera heights. Generous, because many are on kerbs and steps
TILTING_WIDTH = 1.5  # a path must spread this many seconds of walking sideways before it says much about tilt


@dataclass(frozen=True)
class Levelled:
    geometry: Geometry  # with z up, and the smooth part of the path at z = 0
    slope_deg: float
    grade_deg: np.ndarray  # (T,) how steeply the path climbs or falls about each frame


def level(frames: Frames, people: Detections, geometry: Geometry) -> Levelled:
    """Lay the path flat. A gentle bend is drift or the crown of a hill, and is straightened; steps stay in z."""
    gravity_up, sure = _find_up(frames, people, geometry)
    geometry = _turned(geometry, Rotation.align_vectors(UP, gravity_up)[0])

    grade_deg = np.degrees(np.arcsin(np.abs(headings(geometry)[:, 2])))
    spread = geometry.centre - geometry.centre.mean(0)
    across = np.linalg.svd(spread[:, :2], full_matrices=False)[2][1]
    stiffness = len(spread) * (TILTING_WIDTH**2 * np.outer(across, across) + 1e-3 * np.eye(2))
    incline = np.linalg.solve(spread[:, :2].T @ spread[:, :2] + stiffness, spread[:, :2].T @ spread[:, 2])
    geometry = _turned(geometry, Rotation.align_vectors(UP, [*-incline, 1])[0])

    along = geometry.travelled + 1e-6 * geometry.time_s
    profile = np.polynomial.Polynomial.fit(along, geometry.centre[:, 2], 2)
    pitch = np.arctan(profile.deriv()(along))
    straighten = Rotation.from_rotvec(np.cross(UP, headings(geometry)) * pitch[:, None])
    flat = replace(
        geometry,
        rotation=straighten.as_matrix() @ geometry.rotation,
        centre=geometry.centre - profile(along)[:, None] * UP,
    )
    overall = np.arctan(np.linalg.norm(incline)) if sure else 0.0
    return Levelled(flat, float(np.degrees(overall + np.abs(pitch).max())), grade_deg)


def follow_camber(geometry: Geometry, height: np.ndarray) -> Geometry:
    """Roll each camera about the path until the landmarks on the ground, `height` below it, are level across it.

    Pavements fall a degree or two to the gutter, which a straight path cannot show, and which would put somebody three
    metres to the side a tenth too near or too far.
    """
    frame, heading = geometry.landmarks.frame, headings(geometry, 1.0, 4.0)
    points = geometry.landmark_points
    aside = np.cross(heading[frame], points - geometry.centre[frame])[:, 2] / height[frame]
    rise = points[:, 2] / height[frame] + 1
    design = np.column_stack([aside, np.ones(len(aside))])[np.abs(aside) < 3]
    rise, fit = rise[np.abs(aside) < 3], np.zeros(2)
    for tolerance in (0.15, 0.1, 0.08, 0.06, 0.05, 0.05, 0.05):
        weight = np.clip(1 - ((rise - design @ fit) / tolerance) ** 2, 0, None) ** 2 / LANDMARK_SPREAD**2
        fit = np.linalg.solve((design.T * weight) @ design + np.eye(2) / CAMBER_SPREAD**2, (design.T * weight) @ rise)
    return replace(geometry, rotation=Rotation.from_rotvec(-fit[0] * heading).as_matrix() @ geometry.rotation)


def headings(geometry: Cameras, behind: float = 1.0, ahead: float = 1.0) -> np.ndarray:
    """(T, 3) unit vectors from the place a distance behind each camera on its path to the place a distance ahead."""
    along = geometry.travelled
    chord = [np.interp(along + ahead, along, x) - np.interp(along - behind, along, x) for x in geometry.centre.T]
    return np.transpose(chord) / (np.linalg.norm(chord, axis=0)[:, None] + 1e-9)


def _turned(geometry: Geometry, turn: Rotation) -> Geometry:
    matrix = turn.as_matrix()
    return replace(geometry, rotation=matrix @ geometry.rotation, centre=geometry.centre @ matrix.T)


def _find_up(frames: Frames, people: Detections, geometry: Geometry) -> tuple[np.ndarray, bool]:
    """The direction that most edges near the vertical share, and whether there were enough of them to be sure."""
    sideways, forward = geometry.rotation[:, :, 0], headings(geometry)
    held = -geometry.rotation[:, :, 1].mean(0)
    # With no edges, the camera is taken to be held level from side to side, on a path that is level.
    guesses = (sideways.T @ sideways + 0.25 * forward.T @ forward) / len(frames) / HOLD_SPREAD**2
    guesses += np.eye(3) - np.outer(held, held)
    sampled = frames.every(0.5)
    normal = np.concatenate(in_parallel(partial(_edge_planes, frames, people, geometry), sampled))

    information = guesses
    for tolerance in EDGE_SPREAD * np.array([8, 6, 4, 3, 2, 2, 1.5, 1.5]):
        up = np.linalg.eigh(information)[1][:, 0]
        weight = np.clip(1 - (normal @ up / (2 * tolerance)) ** 2, 0, None) ** 2
        # The same edges show in several frames, so each frame counts only in part.
        information = guesses + (normal.T * weight) @ normal / EDGE_SPREAD**2 / np.sqrt(len(sampled))
    strengths, axes = np.linalg.eigh(information)
    return axes[:, 0] * np.sign(axes[:, 0] @ held), bool(strengths[1] - strengths[0] > SURE_OF_GRAVITY**-2)


def _edge_planes(frames: Frames, people: Detections, geometry: Geometry, frame: int) -> np.ndarray:
    """(E, 3) normals of the planes through the camera and each long edge that is roughly upright in the picture."""
    found = cv2.createLineSegmentDetector().detect(frames.grey[frame])[0]
    ends = np.empty((0, 2, 2)) if found is None else found.reshape(-1, 2, 2)
    run, rise = np.abs(ends[:, 1] - ends[:, 0]).T
    column, row = ends.mean(1).astype(int).clip(0, np.subtract(frames.size, 1)).T
    ends = ends[(rise > SHORTEST_EDGE_PX) & (rise > 2 * run) & people.clear(frame, frames.size)[row, column]]
    rays = geometry.rays(frame, ends)
    normal = np.cross(rays[:, 0], rays[:, 1])
    return normal / np.linalg.norm(normal, axis=1, keepdims=True)
