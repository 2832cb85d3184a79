"""A finished table, as LaTeX and as Markdown, and the digits that an interval supports."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from benchlake.charts.figure import Figure
from benchlake.charts.latex import latex_text
from benchlake.charts.tables import markdown_text

_LONE_DIGITS, _MOST_DIGITS = 3, 6
_LINE, _FOOTNOTE_LINE = 68, 90  # letters that fit across a page, in the normal size and in that of a footnote
_LONGEST_NAME, _LONGEST_HEAD = 34, 22  # letters; longer ones wrap
_GAP = 3  # between columns, in letters


@dataclass(frozen=True)
class Cell:
    """`rest` follows the value, and is never bold: its interval, or the sign of a note."""

    value: str
    rest: str = ""
    bold: bool = False

    @property
    def text(self) -> str:
        return self.value + self.rest


@dataclass(frozen=True)
class PaperTable:
    """`rows` have a cell for each of `heads`. `corner` stands above the rows' `names`."""

    corner: str
    heads: Sequence[str]
    names: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def blocks(self, widths: Sequence[float], room: float) -> list[list[int]]:
        """The columns, in as few runs as fit beside the names. The runs go one below the other."""
        found: list[list[int]] = [[]]
        for column, width in enumerate(widths):
            if found[-1] and sum(widths[other] for other in found[-1]) + width > room:
                found.append([])
            found[-1].append(column)
        return found


@dataclass(frozen=True, kw_only=True)
class TableFigure(Figure):
    """A figure that is a table. Its title and subtitle are the caption."""

    printed: PaperTable

    @property
    def documents(self) -> dict[str, str]:
        """Its text, by the ending of a file's name."""
        caption, notes = f"{self.title}. {self.subtitle}", list(map(str, self.notes))
        return {"tex": _latex(self.printed, caption, notes, self.name), "md": _markdown(self.printed, caption, notes)}


def rounded(value: float, half_width: float | None) -> tuple[str, str | None]:
    """A value and the half-width of its interval, both to the place of the half-width's first digit.

    A half-width that starts with 1 or 2 keeps two digits, because one would change it by up to a third.
    """
    magnitude = _magnitude(value or half_width or 1)
    if half_width is None:
        return _at(value, _magnitude(float(f"{value:.{_LONE_DIGITS}g}") or 1) + 1 - _LONE_DIGITS), None
    if half_width <= abs(value) * 1e-12:  # repeats that agree exactly leave only the error of arithmetic
        return f"{Decimal(f'{value:.{_MOST_DIGITS}g}'):f}", "0"
    first = f"{half_width:.1e}"
    place = _magnitude(float(first)) - (first[0] in "12")
    place = max(min(place, magnitude), magnitude + 1 - _MOST_DIGITS)
    return _at(value, place), _at(max(half_width, 10.0**place), place)


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _at(value: float, place: int) -> str:
    return f"{Decimal(repr(round(value, -place) + 0.0)):.{max(-place, 0)}f}"


def _markdown(table: PaperTable, caption: str, notes: Sequence[str]) -> str:
    rows = [[markdown_text(text) for text in (table.corner, *table.heads)], ["---", *["---:"] * len(table.heads)]]
    for name, cells in zip(table.names, table.rows, strict=True):
        rows.append([markdown_text(name), *(_cell(cell, markdown_text, "**{}**") for cell in cells)])
    lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    # A paragraph that starts with a user's `-` or `1.` would be a list.
    below = [f"Note: {markdown_text(note)}" for note in notes]
    return "\n\n".join([f"Table: {markdown_text(caption)}", lines, *below]) + "\n"


def _latex(table: PaperTable, caption: str, notes: Sequence[str], label: str) -> str:
    names = min(max(map(len, [table.corner, *table.names])), _LONGEST_NAME)
    widths = [
        _GAP + max(min(len(head), _LONGEST_HEAD), *(len(row[column].text) for row in table.rows))
        for column, head in enumerate(table.heads)
    ]
    lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}[htbp]", r"\centering"]
    lines += [rf"\caption{{{latex_text(caption)}}}", rf"\label{{tab:{label}}}", r"\smallskip"]
    lines += [r"\footnotesize"] * (names + sum(widths) > _LINE)
    for block in table.blocks(widths, _FOOTNOTE_LINE - names):
        heads = [_wrapped(table.heads[column], _LONGEST_HEAD, "b", "raggedleft") for column in block]
        lines += [rf"\begin{{tabular}}{{l{'r' * len(block)}}}", r"\toprule"]
        lines += [" & ".join([latex_text(table.corner), *heads]) + r" \\", r"\midrule"]
        for name, row in zip(table.names, table.rows, strict=True):
            cells = [_cell(row[column], latex_text, r"\textbf{{{}}}") for column in block]
            lines.append(" & ".join([_wrapped(name, _LONGEST_NAME, "t", "raggedright"), *cells]) + r" \\")
        lines += [r"\bottomrule", r"\end{tabular}\par\smallskip"]
    if notes:
        lines += [r"{\footnotesize\raggedright", *(latex_text(note) + r"\par" for note in notes), "}"]
    return "\n".join([*lines, "\\end{table}\n"])


def _wrapped(text: str, letters: int, anchor: str, ragged: str) -> str:
    spelt = latex_text(text)
    if len(text) <= letters:
        return spelt
    for joint in (r"\_", "/"):
        spelt = spelt.replace(joint, joint + r"\allowbreak{}")
    return rf"\parbox[{anchor}]{{{letters / 2:g}em}}{{\{ragged}\strut {spelt}\strut}}"


def _cell(cell: Cell, escaped: Callable[[str], str], bold: str) -> str:
    return (bold if cell.bold else "{}").format(escaped(cell.value)) + escaped(cell.rest)
