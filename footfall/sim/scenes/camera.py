"""One look of a forward camera: which cells of the map it scores, and how."""

from typing import NamedTuple

import numpy as np

from footfall.schemas import CELL_M
from footfall.schemas.ground_map import WALKABLE
from footfall.sim.scenes.fields import around, length, sample, unit
from footfall.state.compiled import compiled, rule

COLUMNS = 96
BODY_M = 0.25  # half the width that a person hides
BEHIND_M = 3.0  # along a ray that grazes a wall, how far past the hit the wall is still marked


class Look(NamedTuple):
    """The camera at one moment, and the errors that are made in reading its picture.

    half_view: the tangent of half the field of view.
    near_m, far_m: the ground shows between these.
    place, facing: the pose in the site.
    shortfall_m: (COLUMNS,) how far short of `far_m` the picture is made out, in each of its columns.
    edge_error_m: (COLUMNS,) how much too far off the ground's edge is put.
    band_m: (COLUMNS,) how deep a wall is marked.
    smear_m: (COLUMNS,) how much ground behind an obstacle is taken for a part of it.
    trust: how much the false patches show in this look, from 0 to 1.
    """

    half_view: float
    near_m: float
    far_m: float
    place: complex
    facing: complex
    shortfall_m: np.ndarray
    edge_error_m: np.ndarray
    band_m: np.ndarray
    smear_m: np.ndarray
    trust: float


class Sheet(NamedTuple):
    """The map's (X, Y) cells.

    corner, along: the centre of cell [0, 0] in the site, and the direction of the map's +x there.
    doubt: how far a false patch lowers the ground's score, from 0 to 1.
    least: the lowest score that each cell can get.
    solid: where walls are marked through their whole depth.
    """

    corner: complex
    along: complex
    doubt: np.ndarray
    least: np.ndarray
    solid: np.ndarray


def score_cells(
    look: Look, sheet: Sheet, clearance_m: np.ndarray, people: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 2) cells in view whose score differs from what is `known`, and those scores."""
    edge_m, hidden_m = look.edge_error_m.copy(), look.far_m - look.shortfall_m
    compiled(_find_edges)(look, clearance_m, edge_m)
    compiled(_hide_behind)(look, people, hidden_m)
    found = np.empty((int(2 * look.far_m / CELL_M) ** 2, 3), np.int32)
    found = found[: compiled(_score)(look, sheet, clearance_m, edge_m, hidden_m, known, found)]
    return found[:, :2], found[:, 2].astype(np.float32)


@rule
def _find_edges(look: Look, clearance_m: np.ndarray, edge_m: np.ndarray) -> None:
    """Adds the range at which the ground ends in each column."""
    for column in range(COLUMNS):
        ray = look.facing * unit(complex(1, ((column + 0.5) / COLUMNS * 2 - 1) * look.half_view))
        range_m, room_m = 0.0, CELL_M
        while range_m < look.far_m + 1 and room_m > 0:
            range_m += max(room_m, CELL_M / 2)
            room_m = sample(clearance_m, look.place + ray * range_m)[0]
        edge_m[column] += range_m


@rule
def _hide_behind(look: Look, people: np.ndarray, hidden_m: np.ndarray) -> None:
    """Lowers the range beyond which nothing shows, in each column that somebody covers."""
    for person in people:
        seen = (person - look.place) * look.facing.conjugate()
        if seen.real > BODY_M:
            first = _column((seen.imag - BODY_M) / seen.real, look.half_view)
            last = _column((seen.imag + BODY_M) / seen.real, look.half_view)
            for column in range(max(first, 0), min(last + 1, COLUMNS)):
                hidden_m[column] = min(hidden_m[column], length(seen))


@rule
def _score(
    look: Look,
    sheet: Sheet,
    clearance_m: np.ndarray,
    edge_m: np.ndarray,
    hidden_m: np.ndarray,
    known: np.ndarray,
    found: np.ndarray,
) -> int:
    """Fills `found` with rows of (x, y, score), and returns how many."""
    eye = (look.place - sheet.corner) * sheet.along.conjugate() * (1 / CELL_M)
    to_view, count = sheet.along * look.facing.conjugate() * CELL_M, 0
    for i in around(eye.real, look.far_m / CELL_M, known.shape[0]):
        for j in around(eye.imag, look.far_m / CELL_M, known.shape[1]):
            seen = (complex(i, j) - eye) * to_view
            if seen.real < look.near_m or abs(seen.imag) >= seen.real * look.half_view:
                continue
            column, range_m = _column(seen.imag / seen.real, look.half_view), length(seen)
            past_m = range_m - edge_m[column]
            if range_m > hidden_m[column] or (past_m > BEHIND_M and not sheet.solid[i, j]):
                continue
            if past_m > look.smear_m[column]:
                depth_m = -sample(clearance_m, look.place + seen * look.facing)[0]
                if depth_m <= 0 or (depth_m > look.band_m[column] and not sheet.solid[i, j]):
                    continue
            score = WALKABLE * (1 - look.trust * sheet.doubt[i, j]) if past_m < 0 else 0.0
            score = max(np.rint(score), sheet.least[i, j])
            if not abs(score - known[i, j]) < 1:  # written so that an unseen cell, which is NaN, passes
                found[count, 0], found[count, 1], found[count, 2] = i, j, score
                count += 1
    return count


@rule
def _column(tangent: float, half_view: float) -> int:
    return int(np.floor((tangent / half_view + 1) * (COLUMNS / 2 - 1e-6)))
