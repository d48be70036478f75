"""People who do what was recorded, whatever the robot does."""

import math

from footfall.sim.core.world import Crowd, World, crowd_of
from footfall.sim.settings import STEP_S
from footfall.state.compiled import rule


@rule
def replay(env: int, world: World) -> None:
    crowd = crowd_of(env, world)
    for slot in range(len(crowd.now)):
        _as_recorded(crowd, slot)


@rule
def walk_or_enter(crowd: Crowd, slot: int, starting: bool) -> bool:
    """Somebody who stays walks on at their velocity. Any other slot is as recorded. True for a newcomer."""
    if starting or not stays(crowd, slot):
        _as_recorded(crowd, slot)
        return not math.isnan(crowd.now[slot, 0])
    for axis in range(2):
        crowd.now[slot, axis] += crowd.now[slot, 2 + axis] * STEP_S
    return False


@rule
def stays(crowd: Crowd, slot: int) -> bool:
    return not (math.isnan(crowd.now[slot, 0]) or math.isnan(crowd.recorded[slot, 0]))


@rule
def _as_recorded(crowd: Crowd, slot: int) -> None:
    for axis in range(2):
        crowd.now[slot, axis] = crowd.recorded[slot, axis]
        crowd.now[slot, 2 + axis] = crowd.direction * crowd.recorded[slot, 2 + axis]
