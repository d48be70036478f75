"""What an evaluation returns."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from footfall.api.results import Shown
from footfall.config.display import printable, table
from footfall.state.robot import described

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from matplotlib.figure import Figure

OUTCOMES = ("success", "person_collision", "static_collision", "timeout")


class Report(Shown):
    """Each metric is an attribute, with its 95% interval in `intervals`. `to_pandas` has a row for each rollout."""

    episodes: int
    success: float
    person_collision: float
    static_collision: float
    timeout: float
    spl: float
    intervals: dict[str, list[float] | None]

    def __init__(self, figures: dict[str, Any], rows: pa.Table, text: str) -> None:
        vars(self).update(figures)
        self._figures, self._rows, self._text = figures, rows, text

    def to_json(self) -> dict[str, Any]:
        return self._figures

    def to_pandas(self) -> pd.DataFrame:
        return self._rows.to_pandas()

    def __str__(self) -> str:
        return self._text


class Scores(Report):
    """The Report of the first policy, on all datasets and seeds together, and the table that has every policy.

    table: a DataFrame with a row for each dataset and policy. Each metric's interval is in `NAME_low` and `NAME_high`.
        `lead` is the first policy's success less the row's, with the episodes `won` and `lost`, and the `p_value`.
    """

    def __init__(self, figures: dict[str, Any], rows: pa.Table, table: pd.DataFrame, metrics: Sequence[str]) -> None:
        records = table.astype(object).where(table.notna(), None).to_dict("records")
        super().__init__(figures | {"table": records}, rows, _text(figures, table, metrics))
        self.table, self._metrics = table, metrics

    def to_markdown(self) -> str:
        """The table, with its caption."""
        from footfall.report.scores.texts import as_markdown

        return as_markdown(self.table, self._metrics)

    def to_latex(self) -> str:
        """The same for booktabs."""
        from footfall.report.scores.texts import as_latex

        return as_latex(self.table, self._metrics)

    def to_csv(self) -> str:
        """The table with every metric, unrounded."""
        from footfall.report.scores.texts import as_csv

        return as_csv(self.table)

    def plot(self) -> Figure:
        """The table as a matplotlib figure, 7 inches wide."""
        from footfall.report.scores.figure import draw_scores

        return draw_scores(self.table, self._metrics)


def _text(figures: dict[str, Any], rows: pd.DataFrame, metrics: Sequence[str]) -> str:
    """One policy on one dataset has room for every metric. Anything more is the table."""
    from footfall.report.scores.texts import as_terminal

    causes = ", ".join(f"{count} {cause}" for cause, count in figures["left_out_causes"].items())
    title = f"{figures['episodes']:,} episodes of the split {printable(figures['split'])}"
    title += f", each under {len(figures['seeds'])} seeds" * (len(figures["seeds"]) > 1)
    title += f"; {figures['left_out']:,} more left out ({causes})" * bool(causes)
    parts = [f"{title}\nThe robot is {described(figures['settings'])}"]
    if rows.runs.sum() == 1:
        parts += metric_tables(figures, {"by_origin": "origin", "by_density": "people near", "by_goal": "goal"})
    else:
        parts.append(as_terminal(rows, metrics))
    return "\n\n".join(parts + ([f"Filmed {printable(figures['filmed'])}"] if "filmed" in figures else []))


def metric_tables(figures: Mapping[str, Any], titles: Mapping[str, str]) -> list[str]:
    """Every metric, and then the outcomes in each grouping."""
    tables = [
        table(
            ("metric", "value [95% interval]"), [(name, with_interval(figures, name)) for name in figures["intervals"]]
        )
    ]
    for grouping, title in titles.items():
        rows = [
            (label, each["episodes"], *(with_interval(each, name) for name in OUTCOMES))
            for label, each in figures[grouping].items()
        ]
        tables.append(table((title, "episodes", *OUTCOMES), rows))
    return tables


def with_interval(metrics: Mapping[str, Any], name: str) -> str:
    value, interval = metrics[name], metrics["intervals"][name]
    return "-" if value is None else f"{value:.3f}" + (" [{:.3f}, {:.3f}]".format(*interval) if interval else "")
