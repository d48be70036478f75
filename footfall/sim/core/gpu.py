"""The same rules as CUDA kernels: a thread for each environment, and a warp for each map.

It needs numba's CUDA target, and neither Ray, zarr nor gymnasium. Outputs stay on the device, where
`torch.as_tensor(output, device="cuda")` takes them without a copy. The next step overwrites them.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numba import cuda
from numba.extending import overload

from footfall.errors import SetupError
from footfall.sim.core.backend import Launch

LANES = 32
BLOCK = 64

# The CUDA target that comes with numba 0.68 cannot compile its own min and max. Rules give them two arguments.
if getattr(cuda, "implementation", None) == "Built-in":
    overload(min, target="cuda")(lambda first, second: lambda first, second: second if second < first else first)
    overload(max, target="cuda")(lambda first, second: lambda first, second: second if second > first else first)


class Gpu:
    def __init__(self) -> None:
        if not cuda.is_available():
            raise SetupError("numba finds no CUDA device, or no CUDA toolkit: `numba -s` says which")
        self._outputs: dict[str, Any] = {}

    def put(self, array: np.ndarray, reuse: Any = None) -> Any:
        if reuse is None:
            return cuda.to_device(array)
        reuse.copy_to_device(array)
        return reuse

    def get(self, array: Any) -> np.ndarray:
        if not hasattr(array, "copy_to_host") and hasattr(array, "__cuda_array_interface__"):
            array = cuda.as_cuda_array(array)
        return array.copy_to_host() if hasattr(array, "copy_to_host") else np.asarray(array)

    def output(self, name: str, shape: tuple[int, ...], dtype: type) -> Any:
        if name not in self._outputs or self._outputs[name].shape != shape:
            self._outputs[name] = cuda.device_array(shape, dtype)
        return self._outputs[name]

    def run(self, launches: Sequence[Launch], envs: int, shared: Any) -> None:
        for rule, arguments, in_lanes in launches:
            threads = envs * LANES if in_lanes else envs
            kernel_of(rule, in_lanes)[-(-threads // BLOCK), BLOCK](envs, (shared, *arguments))


@cache
def kernel_of(rule: Callable[..., None], in_lanes: bool) -> Any:
    def each(envs: int, arguments: tuple[Any, ...]) -> None:
        env = cuda.blockIdx.x * BLOCK + cuda.threadIdx.x  # type: ignore[operator]
        if env < envs:
            rule(env, *arguments)

    def each_in_lanes(envs: int, arguments: tuple[Any, ...]) -> None:
        thread = cuda.blockIdx.x * BLOCK + cuda.threadIdx.x  # type: ignore[operator]
        if thread // LANES < envs:
            rule(thread // LANES, thread % LANES, LANES, *arguments)

    return cuda.jit(each_in_lanes if in_lanes else each)
