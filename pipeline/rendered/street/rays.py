"""Where a ray meets a solid. Vectors are tuples, which numba keeps in registers."""

import math

import numpy as np

from footfall.pipeline.rendered.street.materials import kernel
from footfall.pipeline.rendered.street.solids import BALL, BOX

type Triple = tuple[float, float, float]


@kernel
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def step(a: Triple, b: Triple, times: float) -> Triple:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@kernel
def unit(a: Triple) -> Triple:
    return step((0.0, 0.0, 0.0), a, 1 / math.sqrt(dot(a, a)))


@kernel
def triple(a: np.ndarray) -> Triple:
    return a[0], a[1], a[2]


@kernel
def _local(solid: np.void, a: Triple) -> Triple:
    m = solid["local_from_world"]
    return (
        m[0, 0] * a[0] + m[0, 1] * a[1] + m[0, 2] * a[2],
        m[1, 0] * a[0] + m[1, 1] * a[1] + m[1, 2] * a[2],
        m[2, 0] * a[0] + m[2, 1] * a[1] + m[2, 2] * a[2],
    )


@kernel
def _clip(span: tuple[float, float], rate: float, room: float) -> tuple[float, float]:
    """The part of a span of t in which t * rate <= room."""
    t = room / (rate if rate != 0 else 1e-30)
    return max(span[0], t if rate < 0 else -math.inf), min(span[1], math.inf if rate < 0 else t)


@kernel
def hit(solid: np.void, origin: Triple, ray: Triple) -> float:
    """The t at which origin + t * ray enters the solid, or inf."""
    o, d = _local(solid, step(origin, triple(solid["centre"]), -1.0)), _local(solid, ray)
    span = _clip(_clip((0.0, math.inf), d[2], 1 - o[2]), -d[2], 1 + o[2])
    width, widening = 1 - solid["slope"] * (o[2] + 1), -solid["slope"] * d[2]
    if solid["shape"] == BOX:
        span = _clip(_clip(span, d[0] - widening, width - o[0]), -d[0] - widening, width + o[0])
        span = _clip(_clip(span, d[1] - widening, width - o[1]), -d[1] - widening, width + o[1])
    else:
        a, b, c = d[0] ** 2 + d[1] ** 2 - widening**2, o[0] * d[0] + o[1] * d[1] - width * widening, -(width**2)
        c += o[0] ** 2 + o[1] ** 2
        if solid["shape"] == BALL:
            a, b, c = a + d[2] ** 2, b + o[2] * d[2], c + o[2] ** 2
        if b * b <= a * c:
            return math.inf
        root = math.sqrt(b * b - a * c)
        enter, leave = (-b - root) / a, (-b + root) / a
        if a < 0:  # A ray steeper than the cone's side crosses it once; the other root is on its mirror image.
            enter, leave = (enter, math.inf) if widening > 0 else (-math.inf, leave)
        span = max(span[0], enter), min(span[1], leave)
    return span[0] if span[0] < span[1] else math.inf


@kernel
def graze(solid: np.void, origin: Triple, ray: Triple, spread: float, far: float) -> tuple[float, float]:
    """A span of t, up to `far`, outside which no ray that differs from this one by `spread` or less is in the solid."""
    o, d = _local(solid, step(origin, triple(solid["centre"]), -1.0)), _local(solid, ray)
    m, span = solid["local_from_world"], (0.0, far)
    for i in range(3):
        reach = 1 + spread * far * math.sqrt(m[i, 0] ** 2 + m[i, 1] ** 2 + m[i, 2] ** 2)
        span = _clip(_clip(span, d[i], reach - o[i]), -d[i], reach + o[i])
    return span


@kernel
def normal_at(solid: np.void, point: Triple) -> Triple:
    x, y, z = _local(solid, step(point, triple(solid["centre"]), -1.0))
    slope, m = solid["slope"], solid["local_from_world"]
    if solid["shape"] != BALL:
        if abs(z) > 1 - 1e-6:
            x, y = 0.0, 0.0
        elif solid["shape"] == BOX:
            x, y, z = (x, 0.0, slope * abs(x)) if abs(x) > abs(y) else (0.0, y, slope * abs(y))
        else:
            z = slope * math.sqrt(x * x + y * y)
    return unit(
        (
            m[0, 0] * x + m[1, 0] * y + m[2, 0] * z,
            m[0, 1] * x + m[1, 1] * y + m[2, 1] * z,
            m[0, 2] * x + m[1, 2] * y + m[2, 2] * z,
        )
    )
