"""Sharing a step's work among the threads of its worker."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2


def in_parallel[T](function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """As `map`, on as many threads as OpenCV was given."""
    with ThreadPoolExecutor(cv2.getNumThreads()) as pool:
        return list(pool.map(function, *arguments))
