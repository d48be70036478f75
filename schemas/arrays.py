"""Checked, read-only array fields for the frozen dataclasses."""

import numpy as np
from numpy.typing import DTypeLike

MAX_MAGNITUDE = 1e6
"""No position, speed, time or pixel in a clip comes near this; a value beyond it is garbage."""


def freeze_field(
    owner: object, field: str, dtype: DTypeLike, shape: tuple[int | None, ...], *, allow_nan: bool = False
) -> np.ndarray:
    """Replace a field by a read-only copy of the given type, or raise ValueError. None in `shape` is any length."""
    name = f"{type(owner).__name__}.{field}"
    given = np.asarray(getattr(owner, field))
    if given.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, not {given.dtype}")
    if given.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, given.shape, strict=True)):
        raise ValueError(f"{name} must have shape {str(shape).replace('None', 'N')}, not {given.shape}")
    if given.dtype.kind == "f" and not allow_nan and np.isnan(given).any():
        raise ValueError(f"{name} holds NaN")
    if ((given > MAX_MAGNITUDE) | (given < -MAX_MAGNITUDE)).any():
        raise ValueError(f"{name} holds a value that is infinite or beyond ±{MAX_MAGNITUDE:,.0f}")

    array = given.astype(dtype, order="C")
    if array.dtype.kind != "f" and array.dtype != given.dtype and not np.array_equal(array, given):
        raise ValueError(f"{name} holds a value that is not a valid {array.dtype}")
    array.flags.writeable = False
    object.__setattr__(owner, field, array)
    return array
