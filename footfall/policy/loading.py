"""Any policy, by what a user gives for it, with the settings under which it runs."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from footfall.config.extensions import find, name_of
from footfall.config.values import PolicyLike
from footfall.errors import SetupError
from footfall.robot.settings import NavigatorSettings
from footfall.sim.baselines.named import BASELINES, baseline
from footfall.sim.evaluation.rollouts import Policy
from footfall.sim.settings import EVALUATION, Settings
from footfall.state.observation import BODY
from footfall.state.robot import Limits, limits_of, nearest_robot


def find_policy(given: PolicyLike) -> Policy | str:
    """A baseline stays a name, since it is made for a robot."""
    if callable(given) and not isinstance(given, os.PathLike):
        return given
    if (name := os.fspath(given)) in BASELINES and isinstance(given, str):
        return name
    if name.lower().endswith(".onnx"):
        from footfall.robot.onnx_policy import OnnxPolicy  # onnxruntime is an extra

        return OnnxPolicy(name)
    if name == "pretrained" or "/" in name or name.lower().endswith(".safetensors") or Path(name).exists():
        from footfall.policy.trained import TrainedPolicy  # torch is slow to import, and the baselines do not need it

        return TrainedPolicy.load(name)
    if isinstance(policy := find("policies", name, f"a run, pretrained, {', '.join(BASELINES)}, "), type):
        raise SetupError(f"the policy {name} must be a function or a callable object, not {policy!r}")
    return policy


def policy_name(given: PolicyLike) -> str:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else name_of(given)


def load_policies(
    givens: Sequence[PolicyLike], changes: Mapping[str, Any], usual: Settings = EVALUATION
) -> list[tuple[Policy, Settings]]:
    """They all drive one robot: that which they were trained for, but for the changes."""
    found = list(map(find_policy, givens))
    shared: Limits = {}
    for name, (low, high) in (item for policy in found for item in limits_of(policy).items() if item[0] not in changes):
        shared[name] = max(low, shared.get(name, (low, high))[0]), min(high, shared.get(name, (low, high))[1])
        if shared[name][0] > shared[name][1]:
            names = " and ".join(map(policy_name, givens))
            raise SetupError(f"{names} were trained for robots with different {name}: say which both are to drive")
    settings = usual.changed(**nearest_robot(shared, usual.flat()) | dict(changes))
    return [_with_settings(policy, settings) for policy in found]


def load_policy(given: PolicyLike, **changes: Any) -> tuple[Policy, Settings]:
    return load_policies([given], changes)[0]


def policy_for_robot(given: PolicyLike, robot: NavigatorSettings) -> tuple[Policy, NavigatorSettings]:
    """For a Navigator. A baseline is told the robot's size and limits."""
    try:
        found = find_policy(given)
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        how = f"footfall export {policy_name(given)} --out policy.onnx"
        raise SetupError(f"{policy_name(given)} needs torch. Run `{how}` where that is, and give the file") from error
    if found == "walker":
        raise SetupError("walker follows an episode's recording, and a Navigator has none")
    robot = robot.for_policy(found)
    own = {name: getattr(robot, name) for name in ("length_m", "width_m", "max_speed_mps", "max_turn_radps", *BODY)}
    return _with_settings(found, EVALUATION.changed(**own))[0], robot


def _with_settings(policy: Policy | str, settings: Settings) -> tuple[Policy, Settings]:
    """A policy may have an attribute `settings`: a dict of those that it needs, such as its form of observation."""
    if isinstance(policy, str):
        return baseline(policy, settings)
    own = getattr(policy, "settings", None)
    return policy, settings.changed(**own) if isinstance(own, dict) else settings
