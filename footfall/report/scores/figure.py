"""The table as a figure of a page's width: a panel for each metric and dataset, with a dot and an interval a policy."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from footfall.config.display import printable
from footfall.report.scores.table import HEADINGS
from footfall.storage.outputs import mark_of

FIGURE = "a figure of results"
WIDTH_IN, ROW_IN, POINTS = 7.0, 0.19, 8
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")  # Okabe and Ito's


def draw_scores(table: pd.DataFrame, metrics: Sequence[str]) -> Figure:
    datasets, policies = table.groupby("dataset", sort=False), list(table.policy.unique())
    figure = Figure((WIDTH_IN, 0.5 + len(datasets) * (0.3 + ROW_IN * len(policies))), layout="constrained")
    spacing = {"wspace": 0.08}
    grid = figure.subplots(len(datasets), len(metrics), sharex="col", sharey=True, squeeze=False, gridspec_kw=spacing)
    for panels, (dataset, rows) in zip(grid, datasets, strict=True):
        title = f"{printable(str(dataset))} ({rows.episodes.iloc[0]:,} episodes)"
        panels[0].set_title(title, loc="left", fontsize=POINTS, fontweight="bold", parse_math=False)
        for axes, name in zip(panels, metrics, strict=True):
            _draw_panel(axes, rows, name, policies)
    for axes, name in zip(grid[-1], metrics, strict=True):
        axes.set_xlabel(textwrap.fill(HEADINGS[name].title, 12 if len(metrics) > 4 else 30), fontsize=POINTS)
    runs = table.groupby("policy").runs.max()
    labels = [textwrap.fill(printable(name) + f" ({runs[name]} runs)" * int(runs[name] > 1), 36) for name in policies]
    for axes in grid[:, 0]:
        axes.set_yticks(range(len(policies)), labels, parse_math=False)
        axes.set_ylim(len(policies) - 0.4, -0.6)
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    # Publishers refuse the Type 3 fonts that matplotlib would embed.
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(path, dpi=300, metadata={"Creator": mark_of(FIGURE)})


def _draw_panel(axes: Axes, rows: pd.DataFrame, name: str, policies: list[str]) -> None:
    for row in rows.to_dict("records"):
        value, low, high = (HEADINGS[name].scale * row[name + end] for end in ("", "_low", "_high"))
        place = policies.index(row["policy"])
        colour = COLOURS[place % len(COLOURS)]
        axes.plot([low, high], [place, place], color=colour, linewidth=1.2, solid_capstyle="butt")
        axes.plot(value, place, "o", color=colour, markersize=3.5, clip_on=False)
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.tick_params(labelsize=POINTS - 1, length=2, width=0.5, left=False)
    axes.grid(axis="x", color="0.9", linewidth=0.5)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_linewidth(0.5)
