"""`export onnx`."""

from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from ..publish.exports.outputs import whole
from .extras import require
from .terminal import UsageError, parse, printable


@dataclass(frozen=True)
class Arguments:
    """Write a trained policy as one ONNX file, with the layout of its observation and its limits inside."""

    policy: Positional[str]
    """pretrained, a run, or a policy's safetensors file."""
    out: Path
    """A new file, such as policy.onnx."""


def main(arguments: list[str]) -> int:
    given = parse(Arguments, "export onnx", arguments)
    if given.out.suffix.lower() != ".onnx":
        raise UsageError(f"--out must end in .onnx, but is {given.out}")
    require("torch", "onnx", "onnxscript")
    from ..policy.loading import load_policy
    from ..policy.onnx_export import onnx_model
    from ..policy.trained import TrainedPolicy
    from ..sim.settings import Settings

    policy, _ = load_policy(given.policy, Settings(starts="evaluation"))
    if not isinstance(policy, TrainedPolicy):
        raise UsageError(f"{given.policy} cannot be exported: give pretrained, a run or a safetensors file")
    with whole(given.out) as path:
        path.write_bytes(onnx_model(policy))
    print(printable(f"{given.out} has the policy {given.policy} ({given.out.stat().st_size / 1e6:.1f} MB)."))
    return 0
