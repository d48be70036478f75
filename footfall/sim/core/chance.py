"""Random numbers as a function of a key and a counter, so that no result depends on the order of the work."""

import hashlib

from footfall.state.compiled import rule

_MASK = 0xFFFFFFFF


def key_of(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4])


@rule
def subkey(key: int, counter: int) -> int:
    return _mixed(key ^ _mixed(counter + 1))


@rule
def uniform(key: int, counter: int) -> float:
    """In (0, 1)."""
    return (subkey(key, counter) + 0.5) / (_MASK + 1)


@rule
def bell(key: int, counter: int) -> float:
    """Nearly a standard normal, within 3.5, and with no logarithm or sine to pay for: the sum of four uniform bytes."""
    bits = subkey(key, counter)
    return ((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24) - 510) / 147.8


@rule
def _mixed(bits: int) -> int:
    """A 32-bit hash. Its multipliers are below 2**31, so no product overflows a signed 64-bit integer."""
    bits &= _MASK
    bits = (bits ^ bits >> 16) * 0x21F0AAAD & _MASK
    bits = (bits ^ bits >> 15) * 0x735A2D97 & _MASK
    return bits ^ bits >> 15
