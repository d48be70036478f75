"""The table as text, for a terminal, Markdown, LaTeX and spreadsheets. A user's names stay text in each."""

import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from footfall.config import display, markdown
from footfall.report.scores.table import HEADINGS
from footfall.storage.outputs import mark_of

TABLE = "a table of results"

_BRACKETS, _SCRIPTS = "{} [{}, {}]", r"${}\,_{{{}}}^{{{}}}$"
_LATEX = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},  # or they could extend the command before, or make a ligature
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def as_terminal(table: pd.DataFrame, metrics: Sequence[str]) -> str:
    header, rows = _cells(table, metrics, _BRACKETS)
    header[3 : 3 + len(metrics)] = [name + " %" * (HEADINGS[name].scale == 100) for name in metrics]
    if table.p_value.notna().any():
        header[-2:] = "lead", "p", "by episode"
        for cells, won, lost in zip(rows, table.won, table.lost, strict=True):
            cells.append("" if pd.isna(won) else f"{won} won, {lost} lost")
    caption = textwrap.fill(_caption(table, metrics, display.printable), 120)
    return f"{display.table([title.lower() for title in header], rows)}\n\n{caption}"


def as_markdown(table: pd.DataFrame, metrics: Sequence[str]) -> str:
    header, rows = _cells(table, metrics, _BRACKETS, markdown.text)
    lines = markdown.lines(header, rows)
    return f"{lines}\n\n{_caption(table, metrics, markdown.text)}\n\n<!-- {mark_of(TABLE)} -->\n"


def as_latex(table: pd.DataFrame, metrics: Sequence[str]) -> str:
    """A `table*` for booktabs. Each dataset heads its own rows, so that the table fits a page."""
    header, rows = _cells(table, metrics, _SCRIPTS, _latex)
    titles = [r"\shortstack[r]{" + _latex(title).replace(" ", r"\vphantom{g}\\") + "}" for title in header[3:]]
    lines = [
        f"% {mark_of(TABLE)}. It needs \\usepackage{{booktabs}}.",
        r"\begin{table*}",
        r"\centering\small\setlength{\tabcolsep}{5pt}\renewcommand{\arraystretch}{1.35}",
        rf"\caption{{{_latex(_caption(table, metrics, intervals='Subscripts and superscripts'))}}}\smallskip",
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 2)}}}",
        r"\toprule",
        " & ".join([*header[1:3], *titles]) + r" \\",
    ]
    for index, (dataset, *cells) in enumerate(rows):
        if index == 0 or dataset != rows[index - 1][0]:
            lines += [r"\midrule", rf"\multicolumn{{{len(cells)}}}{{l}}{{\emph{{{dataset}}}}} \\"]
        lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""])


def as_csv(table: pd.DataFrame) -> str:
    """Every metric, unrounded. A spreadsheet would run a name that begins like a formula, so that gets a quote."""
    names = {
        column: table[column].map(lambda name: re.sub(r"^(?=\s*[-+=@])", "'", display.printable(name)))
        for column in ("dataset", "policy")
    }
    return table.assign(**names, kind=mark_of(TABLE)).to_csv(index=False, lineterminator="\n")


def _cells(
    table: pd.DataFrame, metrics: Sequence[str], layout: str, escaped: Callable[[str], str] = str
) -> tuple[list[str], list[list[str]]]:
    tested = table.p_value.notna().any()
    names = [*metrics, *["lead"] * int(tested)]
    rows = [
        [
            escaped(row["dataset"]),
            escaped(row["policy"] + f" ({row['runs']} runs)" * (row["runs"] > 1)),
            f"{row['episodes']:,}",
            *(_estimate(row, name, layout) for name in names),
            *[_p_value(row["p_value"], layout)] * int(tested),
        ]
        for row in table.to_dict("records")
    ]
    return ["Dataset", "Policy", "Episodes", *(HEADINGS[name].title for name in names), *["p"] * int(tested)], rows


def _estimate(row: dict[Any, Any], name: str, layout: str) -> str:
    _, scale, decimals = HEADINGS[name]
    ends = (row[name + end] for end in ("", "_low", "_high"))
    numbers = [f"{scale * number:z.{decimals}f}" for number in ends if not pd.isna(number)]
    return layout.format(*numbers) if len(numbers) == 3 else "".join(numbers)


def _p_value(p: float, layout: str) -> str:
    tiny = "$<0.001$" if layout == _SCRIPTS else "< 0.001"
    return "" if pd.isna(p) else tiny if p < 0.001 else f"{p:.3f}"


def _caption(
    table: pd.DataFrame, metrics: Sequence[str], escaped: Callable[[str], str] = str, intervals: str = "Brackets"
) -> str:
    parts = [f"{intervals} are 95% intervals over episodes{' and runs' if table.runs.max() > 1 else ''}."]
    if "towards_person" in metrics:
        parts.append("Towards: episodes that ended in contact while the robot moved towards the person.")
    if "newcomer" in metrics:
        parts.append("Newcomer: contact with somebody who had appeared within 0.5 s.")
    if table.p_value.notna().any():
        parts.append(f"Lead: the success of {escaped(table.policy.iloc[0])} less the row's, on the same episodes.")
        parts.append("Its p is two-sided, and not corrected for the number of rows.")
    return " ".join(parts)


def _latex(text: str) -> str:
    return "".join(_LATEX.get(sign, sign if sign.isprintable() else " ") for sign in text).replace("--", "-{}-")
