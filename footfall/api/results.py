"""What calls return: objects that print as their command does, and that turn into a DataFrame or JSON."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from footfall.config.display import printable, table
from footfall.errors import IncompleteError, SourceError

if TYPE_CHECKING:
    import pandas as pd


class Shown:
    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, repr=False)
class Written(Shown):
    """A file or a folder that a call wrote. It serves wherever a path does.

    failures: what could not be used on the way.
    """

    path: str
    summary: str
    failures: Sequence[str] = ()

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return "\n".join(map(printable, self.summary.split("\n")))


class Figures(Shown, dict[str, Any]):
    """Values by name."""

    def to_json(self) -> dict[str, Any]:
        return self

    def to_pandas(self) -> pd.DataFrame:
        import pandas as pd

        return pd.json_normalize(dict(self))

    def __str__(self) -> str:
        return table(("figure", "value"), self._rows(self))

    @classmethod
    def _rows(cls, figures: dict[str, Any], within: str = "") -> list[tuple[str, str]]:
        return [
            row
            for name, value in figures.items()
            for row in (
                cls._rows(value, f"{within}{name}: ") if isinstance(value, dict) else [(within + name, shown(value))]
            )
        ]


def shown(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return ", ".join(map(shown, value)) if isinstance(value, list) else str(value)


def unless_failed[T](result: T, failures: Sequence[SourceError]) -> T:
    if failures:
        raise IncompleteError(result, failures)
    return result
