"""Any policy, by the name that a user gives it."""

from pathlib import Path

from ..sim import policies
from ..sim.evaluation import Policy
from ..sim.settings import Settings


def load_policy(name: str, settings: Settings) -> tuple[Policy, Settings]:
    """`pretrained`, a run, a safetensors or ONNX file, a baseline or `module:callable`, and its settings."""
    if name.lower().endswith(".onnx"):
        from ..robot.onnx_policy import OnnxPolicy  # onnxruntime is an extra

        exported = OnnxPolicy(name)
        return exported, settings.changed(**exported.settings)

    stored = "/" in name or name.lower().endswith(".safetensors") or Path(name).exists()
    if name in policies.BASELINES or not (stored or name == "pretrained"):
        return policies.load_policy(name, settings)

    from .trained import TrainedPolicy  # torch is slow to import, and the baselines do not need it

    policy = TrainedPolicy.load(name)
    return policy, settings.changed(**policy.settings)
