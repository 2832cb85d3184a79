"""A finished table, as LaTeX and as Markdown, and the digits that an interval supports."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from benchlake.charts.figure import Figure
from benchlake.charts.latex import latex_letters, latex_text
from benchlake.charts.tables import markdown_text

_LONE_DIGITS, _MOST_DIGITS = 3, 6
_LINE, _FOOTNOTE_LINE = 68, 81  # letters that fit across `article`, in the normal size and in that of a footnote
_LONGEST_NAME, _LONGEST_HEAD = 34, 22  # letters; longer ones wrap
_PAGE = 38  # lines, beside a caption and notes
_GAP = 3  # between columns, in letters


@dataclass(frozen=True)
class PaperCell:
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
    rows: Sequence[Sequence[PaperCell]]


@dataclass(frozen=True, kw_only=True)
class TableFigure(Figure):
    """A figure that is a table. Its title and subtitle are the caption."""

    printed: PaperTable

    @property
    def documents(self) -> dict[str, str]:
        """Its text, by the ending of a file's name."""
        caption, notes = f"{self.title}. {self.subtitle}", list(map(str, self.notes))
        return {"tex": _latex(self.printed, caption, notes, self.name), "md": _markdown(self.printed, caption, notes)}


def runs(sizes: Sequence[float], room: float) -> list[list[int]]:
    """The places of columns or rows, in as few runs as each fit the room."""
    found: list[list[int]] = [[]]
    for place, size in enumerate(sizes):
        if found[-1] and sum(sizes[other] for other in found[-1]) + size > room:
            found.append([])
        found[-1].append(place)
    return found


def rounded(value: float, half_width: float | None) -> tuple[str, str | None]:
    """A value and the half-width of its interval, both to the place of the half-width's first digit.

    A half-width that starts with 1 or 2 keeps two digits, because one would change it by up to a third.
    It is empty if there is no spread.
    """
    magnitude = _magnitude(value or half_width or 1)
    if half_width is None:
        return _at(value, _magnitude(float(f"{value:.{_LONE_DIGITS}g}") or 1) + 1 - _LONE_DIGITS), None
    if half_width <= abs(value) * 1e-12:  # repeats that agree exactly leave only the error of arithmetic
        return f"{Decimal(f'{value:.{_MOST_DIGITS}g}'):f}", ""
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
    """A float cannot break, so what is too long for one page goes on in another."""
    names = _GAP + min(max(map(latex_letters, [table.corner, *table.names])), _LONGEST_NAME)
    widths = [
        _GAP + max(min(latex_letters(head), _LONGEST_HEAD), *(len(row[column].text) for row in table.rows))
        for column, head in enumerate(table.heads)
    ]
    heights = [math.ceil(latex_letters(name) / _LONGEST_NAME) for name in table.names]
    parts = [(rows, columns) for rows in runs(heights, _PAGE) for columns in runs(widths, _FOOTNOTE_LINE - names)]
    floats = runs([3 + sum(heights[row] for row in rows) for rows, _ in parts], _PAGE)
    lines = [r"% Needs \usepackage{booktabs}"]
    for own in floats:
        lines += [r"\begin{table}[htbp]", r"\centering"]
        if own is floats[0]:
            lines += [rf"\caption{{{latex_text(caption)}}}", rf"\label{{tab:{label}}}", r"\smallskip"]
        else:
            lines += [rf"Table~\ref{{tab:{label}}}, continued.\par\smallskip"]
        lines += [r"\footnotesize"] * (names + sum(widths) > _LINE or len(floats) > 1)
        lines += [line for part in own for line in _tabular(table, *parts[part])]
        if notes and own is floats[-1]:
            lines += [r"{\footnotesize\raggedright", *(latex_text(note) + r"\par" for note in notes), "}"]
        lines.append(r"\end{table}")
    return "\n".join(lines) + "\n"


def _tabular(table: PaperTable, rows: Sequence[int], columns: Sequence[int]) -> list[str]:
    heads = [_wrapped(table.heads[column], _LONGEST_HEAD, "b", "raggedleft") for column in columns]
    lines = [rf"\begin{{tabular}}{{l{'r' * len(columns)}}}", r"\toprule"]
    lines += [" & ".join([latex_text(table.corner), *heads]) + r" \\", r"\midrule"]
    for row in rows:
        cells = [_cell(table.rows[row][column], latex_text, r"\textbf{{{}}}") for column in columns]
        lines.append(" & ".join([_wrapped(table.names[row], _LONGEST_NAME, "t", "raggedright"), *cells]) + r" \\")
    return [*lines, r"\bottomrule", r"\end{tabular}\par\smallskip"]


def _wrapped(text: str, letters: int, anchor: str, ragged: str) -> str:
    spelt = latex_text(text)
    if latex_letters(text) <= letters:
        return spelt
    for joint in (r"\_", "/", "{]}"):
        spelt = spelt.replace(joint, joint + r"\allowbreak{}")
    return rf"\parbox[{anchor}]{{{letters / 2:g}em}}{{\{ragged}\strut {spelt}\strut}}"


def _cell(cell: PaperCell, escaped: Callable[[str], str], bold: str) -> str:
    return (bold if cell.bold else "{}").format(escaped(cell.value)) + escaped(cell.rest)
