"""A penalty for driving on ground that nothing has seen."""

from ...state.compiled import Record, rule


@rule
def term(settings: Record, robot: Record, contact: Record) -> float:
    return -settings.unseen_penalty * contact.unseen_share
