"""Where, and in what precision, a network runs."""

import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn.functional import interpolate

from footfall.perception.layers import Layers
from footfall.perception.precision import has_fast_bfloat16, has_fast_int8
from footfall.perception.weights import SAFETENSORS, Weights

if TYPE_CHECKING:
    from transformers import PreTrainedModel


IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
GPU_BATCH = 10


class Runtime:
    """A device and the threads that feed it.

    An image's answer does not depend on the images beside it, on how many there are, or on the number of threads.
    On a CPU each image goes through a network alone and on one thread, which is also faster than splitting every
    layer. On a GPU every batch is filled up to the same size, so that the same kernels always run.
    """

    def __init__(self, threads: int = 1, integers: bool = False) -> None:
        """integers: the networks have a form in 8 bits, with float32 between, for where that is the fastest."""
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.integers = integers and has_fast_int8(self.device)
        self.dtype = torch.bfloat16 if has_fast_bfloat16(self.device) and not self.integers else torch.float32
        self.batch, threads = (GPU_BATCH, 1) if self.device.type == "cuda" else (1, threads)
        self._pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))

    def load(self, architecture: type[PreTrainedModel], weights: Weights) -> Any:
        """The pretrained model in float32, on the device."""
        from transformers import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        model: torch.nn.Module = architecture.from_pretrained(weights.fetch(), use_safetensors=True)
        return model.eval().to(self.device)

    def tensors(self, weights: Weights) -> dict[str, torch.Tensor]:
        return load_file(weights.fetch() / SAFETENSORS, str(self.device))

    def layers(self, tensors: Mapping[str, torch.Tensor], wanted: str, in_integers: str) -> Any:
        """The tensors whose names start as the first pattern says. The second names the linear layers that bear it."""
        kept = {name: each for name, each in tensors.items() if re.match(wanted, name)}
        heavy = [name.removesuffix(".weight") for name in kept if re.fullmatch(in_integers + r"\.weight", name)]
        compiled: dict[str, Any] = {}
        if self.integers:
            from footfall.perception.int8 import linear  # other devices need not load onnxruntime

            compiled = {name: linear(kept.pop(f"{name}.weight"), kept.pop(f"{name}.bias")) for name in heavy}
        # Copies, so that the file need not stay in memory.
        return Layers({name: each.to(self.dtype, copy=True) for name, each in kept.items()} | compiled)

    def upload(self, images: Sequence[np.ndarray], shape: tuple[int, int] | None = None) -> torch.Tensor:
        """RGB images as (N, 3, H, W) float32 from 0 to 255, resized on the device if a height and width are given."""
        rgb = torch.from_numpy(np.stack(images)).to(self.device).float().permute(0, 3, 1, 2)
        return rgb if shape in (None, rgb.shape[2:]) else interpolate(rgb, shape, mode="bilinear", antialias=True)

    def pixels(self, images: Sequence[np.ndarray], shape: tuple[int, int] | None = None) -> torch.Tensor:
        """RGB images as the input of a network that was trained on ImageNet's statistics."""
        mean, std = (255 * torch.tensor(value, device=self.device) for value in (IMAGENET_MEAN, IMAGENET_STD))
        return ((self.upload(images, shape) - mean[:, None, None]) / std[:, None, None]).to(self.dtype)

    def autocast(self) -> torch.autocast:
        """For a network whose weights stay in float32."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def map[T](self, function: Callable[..., Sequence[T]], *arguments: Sequence[Any]) -> list[T]:
        """The answer for each image, from a function that takes a batch of each argument and answers for all of it."""
        count = len(arguments[0])

        @torch.inference_mode()
        def answer(start: int) -> Sequence[T]:
            rows = [min(row, count - 1) for row in range(start, start + self.batch)]
            return function(*([argument[row] for row in rows] for argument in arguments))

        return [each for batch in self._pool.map(answer, range(0, count, self.batch)) for each in batch][:count]
