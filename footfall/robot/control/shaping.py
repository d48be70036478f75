"""From a policy's action to one that the robot can follow."""

from footfall.robot.control.pilot import Velocity
from footfall.robot.settings import NavigatorSettings
from footfall.state.arcs import clipped


def scaled(action: Velocity, settings: NavigatorSettings) -> Velocity:
    """Within the robot's limits, and on the same arc unless it may not back up so fast."""
    v, omega = max(action[0], -settings.max_reverse_mps), action[1]
    excess = max(abs(v) / settings.max_speed_mps, abs(omega) / settings.max_turn_radps, 1.0)
    return clipped(v / excess, settings.max_speed_mps), clipped(omega / excess, settings.max_turn_radps)


def smoothed(action: Velocity, before: Velocity, elapsed_s: float, settings: NavigatorSettings) -> Velocity:
    """As near as the robot's accelerations can come in the time."""
    return (
        before[0] + clipped(action[0] - before[0], settings.max_acceleration_mps2 * elapsed_s),
        before[1] + clipped(action[1] - before[1], settings.max_turn_acceleration_radps2 * elapsed_s),
    )
