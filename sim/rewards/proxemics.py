"""A penalty for entering somebody's personal space."""

from ...state.compiled import Record, rule
from ..settings import INTIMATE_M, PERSONAL_M


@rule
def term(settings: Record, robot: Record, contact: Record) -> float:
    intrusion = min(max((PERSONAL_M - contact.nearest_m) / (PERSONAL_M - INTIMATE_M), 0.0), 1.0)
    return -settings.proxemics_penalty * intrusion
