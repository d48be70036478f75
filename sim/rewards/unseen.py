"""A penalty for driving on ground that nothing has seen."""

from typing import TYPE_CHECKING

from ...state.compiled import Record, rule

if TYPE_CHECKING:
    from ..judge import Contact


@rule
def term(settings: Record, robot: Record, contact: "Contact") -> float:
    return -settings.unseen_penalty * contact.unseen_share
