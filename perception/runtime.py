"""Where, and in what precision, a network runs."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import torch
import transformers

from .weights import Weights

T = TypeVar("T")

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class Runtime:
    """A device and the threads that feed it.

    Each image goes through a network alone and on one thread, and the threads take different images. That is faster
    on a CPU than splitting every layer, and it makes an answer independent of batch size and thread count.
    """

    def __init__(self, threads: int = 1) -> None:
        torch.set_num_threads(1)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.dtype = torch.bfloat16 if self._has_fast_bfloat16() else torch.float32
        self._pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))

    def _has_fast_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def load(self, architecture: type[transformers.PreTrainedModel], weights: Weights) -> Any:
        """The pretrained model in float32, on the device."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        model: torch.nn.Module = architecture.from_pretrained(weights.fetch(), use_safetensors=True)
        return model.eval().to(self.device)

    def pixels(self, image: np.ndarray) -> torch.Tensor:
        """An RGB image as the (1, 3, H, W) input of a network that was trained on ImageNet's statistics."""
        mean, std = (255 * torch.tensor(value, device=self.device) for value in (IMAGENET_MEAN, IMAGENET_STD))
        return ((torch.tensor(image, device=self.device) - mean) / std).to(self.dtype)[None].permute(0, 3, 1, 2)

    def map(self, function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        return list(self._pool.map(torch.inference_mode()(function), *arguments))
