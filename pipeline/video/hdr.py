"""High dynamic range as the ordinary pictures that networks were trained on. The curves are those of ITU-R BT.2100."""

from functools import cache

import cv2
import numpy as np

PQ, HLG = 16, 18  # FFmpeg's numbers for the transfer curves
WHITE_NITS, HLG_PEAK_NITS = 203, 1000  # a sheet of paper by BT.2408, and the display that HLG is graded on
KNEE = 0.6  # of white: darker light is kept as it is, and all that is brighter shares the rest
GAMMA = 2.4
LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]])
BT709_FROM_BT2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """(H, W, 3) uint16 in BT.2020 as uint8 in BT.709. The curve is fixed, so that no frame depends on another."""
    light = _light_of(transfer)[signal]
    if transfer == HLG:
        light *= cv2.transform(light, LUMINANCE)[..., None] ** 0.2
    light = np.maximum(cv2.transform(light, BT709_FROM_BT2020), 0)
    excess = np.maximum(light - KNEE, 0)
    light = np.minimum(light, KNEE) + excess / (1 + excess / (1 - KNEE))
    return cv2.convertScaleAbs(light ** (1 / GAMMA), alpha=255)


@cache
def _light_of(transfer: int) -> np.ndarray:
    """The light of each 16-bit value, where 1 is white. HLG's still lacks the gain that follows from its luminance."""
    value = np.linspace(0, 1, 1 << 16)
    if transfer == PQ:
        root = value ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        return (nits / WHITE_NITS).astype(np.float32)
    scene = np.where(value <= 0.5, value**2 / 3, (np.exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return (scene * (HLG_PEAK_NITS / WHITE_NITS) ** (1 / 1.2)).astype(np.float32)
