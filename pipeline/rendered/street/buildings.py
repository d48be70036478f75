"""Houses with a shop below. Each is built with its front on y = 0, facing +y, and nothing low stands proud of it."""

from itertools import pairwise

import cv2
import numpy as np

from footfall.pipeline.rendered.street.materials import BRICK, GLASS, PLASTER, ROUGH, STONE
from footfall.pipeline.rendered.street.solids import BOX, Part, Vector, box, rod

WALLS = [
    ((164, 92, 68), BRICK),
    ((224, 200, 156), PLASTER),
    ((204, 192, 170), STONE),
    ((134, 82, 66), BRICK),
    ((214, 156, 124), PLASTER),
    ((186, 152, 110), BRICK),
    ((170, 192, 196), PLASTER),
]
PAINTS = [(36, 92, 72), (146, 42, 42), (38, 66, 112), (196, 136, 44), (52, 54, 60), (44, 116, 128)]
TRADES = ["BAKERY", "BOOKS", "CAFE", "FLOWERS", "GROCER", "TAILOR", "MUSIC", "DELI", "CYCLES"]
CREAM, PANE = (232, 226, 210), (30, 38, 44)
SHOP_M, STOREY_M = 3.7, 2.9


def house(rng: np.random.Generator, left: float, right: float, number: int, detailed: bool) -> list[Part]:
    """Colours and trades go round by house number, so that neighbours differ."""
    wall, paint = WALLS[number % len(WALLS)], PAINTS[number % len(PAINTS)]
    storeys = rng.integers(1, 4)
    top = SHOP_M + storeys * STOREY_M + rng.uniform(0.3, 0.9)
    parts = [
        box((left, right), (-9, -0.15), (0, top), *wall),
        box((left, right), (-0.15, 0), (2.8, top), *wall),
        box((left, right), (-0.15, 0), (0, 0.12), (150, 146, 138), ROUGH),
        box((left, left + 0.6), (-0.15, 0), (0.12, 2.8), *wall),
        box((right - 0.6, right), (-0.15, 0), (0.12, 2.8), *wall),
        box((left, right), (-0.3, 0.25), (top, top + 0.25), CREAM, PLASTER),
        box((left, right), (0, 0.1), (SHOP_M, SHOP_M + 0.14), CREAM, PLASTER),
        box((left + 0.4, right - 0.4), (0, 0.06), (2.8, 3.5), paint),
    ]
    for x in np.linspace(left, right, 2 * int((right - left) / 2.1) + 1)[1::2]:
        for z in SHOP_M + 0.8 + STOREY_M * np.arange(storeys):
            parts += [
                box((x - 0.58, x + 0.58), (0, 0.02), (z, z + 1.7), CREAM),
                box((x - 0.66, x + 0.66), (0, 0.12), (z - 0.1, z), CREAM),
                *(
                    box((x + side * 0.03, x + side * 0.5), (0, 0.025), (z + 0.08, z + 1.6), PANE, GLASS)
                    for side in (1, -1)
                ),
            ]
    parts += _shop_front(rng, left + 0.6, right - 0.6, paint, detailed)
    if detailed:
        parts += _lettering(TRADES[number % len(TRADES)], (left + right) / 2)
    if number % 3:
        parts += _awning(left + 1.8, right - 0.6, paint)
    return parts


def _shop_front(rng: np.random.Generator, left: float, right: float, paint: Vector, detailed: bool) -> list[Part]:
    door = left + 1.1
    posts = np.linspace(door, right - 0.05, 1 + round((right - door) / 1.5))
    parts = [
        box((left, right), (-0.15, -0.13), (0.12, 2.8), PANE, GLASS),
        box((door, right), (-0.15, -0.02), (0.12, 0.6), paint),
        box((left, right), (-0.15, -0.07), (2.2, 2.27), paint),
        box((left, door), (-0.15, -0.1), (0.12, 1.05), paint),
        rod((door - 0.2, -0.06, 0.95), (door - 0.2, -0.06, 1.35), 0.015, (214, 184, 110)),
        *(box((x - 0.05, x + 0.05), (-0.15, -0.05), (0.12, 2.8), paint) for x in (left + 0.05, *posts)),
    ]
    for start, end in pairwise(posts if detailed else []):
        for z in (0.62, 1.1, 1.58)[: rng.integers(1, 4)]:
            parts.append(box((start, end), (-0.13, -0.08), (z - 0.02, z), CREAM))
            for x in np.arange(start + 0.12, end - 0.3, 0.27):
                length_m, height_m = rng.uniform(0.1, 0.24), rng.uniform(0.12, 0.36)
                colour = 0.55 * rng.choice(np.array([*PAINTS, CREAM])) + rng.uniform(20, 110)
                parts.append(box((x, x + length_m), (-0.13, -0.1), (z, z + height_m), colour, ROUGH))
    return parts


def _awning(left: float, right: float, paint: Vector) -> list[Part]:
    parts = []
    for stripe, (start, end) in enumerate(pairwise(np.linspace(left, right, round((right - left) / 0.3)))):
        x, colour = (start + end) / 2, CREAM if stripe % 2 else paint
        parts.append(Part(BOX, (x, 0, 2.9), (x, 0.7, 2.25), ((end - start) / 2, 0.01), colour))
        parts.append(box((start, end), (0.69, 0.71), (2.1, 2.25), colour))
    return parts


def _lettering(word: str, middle: float) -> list[Part]:
    """Raised letters on the fascia: rods along the strokes of OpenCV's line font."""
    canvas = np.zeros((64, 400), np.uint8)
    cv2.putText(canvas, word, (4, 54), cv2.FONT_HERSHEY_SIMPLEX, 2.0, (255,))
    centre_px = np.flatnonzero(canvas.any(axis=0))[[0, -1]].mean()
    strokes = set()
    for outline in cv2.findContours(canvas, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        corners = cv2.approxPolyDP(outline, 1.5, closed=True)[:, 0].tolist()
        points = [(middle - 0.012 * (u - centre_px), 0.07, 3.48 - 0.0095 * v) for u, v in corners]
        strokes |= {(min(ends), max(ends)) for ends in pairwise([*points, points[0]]) if ends[0] != ends[1]}
    return [rod(start, end, 0.028, CREAM) for start, end in sorted(strokes)]
