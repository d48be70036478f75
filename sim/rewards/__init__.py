"""Each file here is one more term of the reward, and is logged under the file's name.

Its rule `term(settings, robot, contact)` is paid for every step that neither arrives nor collides.
"""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import numpy as np

from ...state.compiled import Record, rule

NAMES = tuple(each.name for each in iter_modules(__path__))
_TERMS = [import_module(f".{name}", __name__).term for name in NAMES]
# Compiled code is known to be stale by the modules whose functions are globals.
globals().update({f"_term_{index}": term for index, term in enumerate(_TERMS)})

type Payer = Callable[[Record, Record, Any, bool, np.ndarray, int], float]


@rule
def _pay_nothing(settings: Record, robot: Record, contact: Any, due: bool, row: np.ndarray, first: int) -> float:
    return 0.0


def _pay_also(earlier: Payer, index: int) -> Payer:
    """Compiled code cannot loop over functions, so each term calls those before it."""
    term = _TERMS[index]

    @rule
    def pay(settings: Record, robot: Record, contact: Any, due: bool, row: np.ndarray, first: int) -> float:
        row[first + index] = value = term(settings, robot, contact) if due else 0.0
        return earlier(settings, robot, contact, due, row, first) + value

    return pay


pay_terms: Payer = _pay_nothing
"""Writes the terms into `row` from the place `first`, or zeros if they are not due, and returns their sum."""
for _index in range(len(NAMES)):
    pay_terms = _pay_also(pay_terms, _index)
