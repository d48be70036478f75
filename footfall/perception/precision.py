"""Which narrow numbers a device computes with natively. Emulated, bfloat16 is far slower than float32."""

from functools import cache

import torch


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def has_fast_int8(device: torch.device) -> bool:
    """Without VNNI, an x86 CPU sums products of bytes in 16 bits, which can overflow."""
    return device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_vnni", "avx_vnni")))
