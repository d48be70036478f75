"""People who do what was recorded, whatever the robot does."""

import math

from ...state.compiled import rule
from ..settings import STEP_S
from ..world import Crowd, World, crowd_of


@rule
def replay(env: int, world: World) -> None:
    crowd = crowd_of(env, world)
    for seat in range(len(crowd.now)):
        _as_recorded(crowd, seat)


@rule
def walk_or_enter(crowd: Crowd, seat: int, starting: bool) -> bool:
    """Somebody who stays walks on at their velocity. Any other seat is as recorded. True for a newcomer."""
    if starting or not stays(crowd, seat):
        _as_recorded(crowd, seat)
        return not math.isnan(crowd.now[seat, 0])
    for axis in range(2):
        crowd.now[seat, axis] += crowd.now[seat, 2 + axis] * STEP_S
    return False


@rule
def stays(crowd: Crowd, seat: int) -> bool:
    return not (math.isnan(crowd.now[seat, 0]) or math.isnan(crowd.recorded[seat, 0]))


@rule
def _as_recorded(crowd: Crowd, seat: int) -> None:
    for axis in range(2):
        crowd.now[seat, axis] = crowd.recorded[seat, axis]
        crowd.now[seat, 2 + axis] = crowd.direction * crowd.recorded[seat, 2 + axis]
