"""Tables for a terminal. Rich lays out those that must wrap, which takes it a millisecond for each row."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_GAP = 2
_LEAST_TEXT, _LONGEST_WORD = 14, 28


@dataclass(frozen=True)
class TextTable:
    """`hidden` are the headers of the last columns, for which there was no room."""

    text: str
    hidden: Sequence[str]


def printable(text: str) -> str:
    """Text from a log, with anything that could steer a terminal spelt out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def text_table(
    headers: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[bool], width: int | None = None
) -> TextTable:
    """Within a `width`, text wraps, and the last columns go if that is not enough. Numbers are never cut."""
    lines = [[printable(cell).replace("\n", " ").replace("\t", " ") for cell in row] for row in [headers, *rows]]
    whole = [max(map(_cell_width, cells)) for cells in zip(*lines, strict=True)]
    needed = sum(whole) + _GAP * (len(whole) - 1)
    if width and needed > width:
        return _wrapped(lines, whole, right, width)
    header, *body = ((" " * _GAP).join(map(_padded, line, whole, right)).rstrip() for line in lines)
    return TextTable("\n".join([header, "─" * needed, *body]), ())


def _cell_width(cell: str) -> int:
    if cell.replace("µ", "").replace("±", "").replace("×", "").isascii():
        return len(cell)
    from rich.cells import cell_len

    return cell_len(cell)


def _padded(cell: str, width: int, is_number: bool) -> str:
    padding = " " * (width - _cell_width(cell))
    return padding + cell if is_number else cell + padding


def _wrapped(lines: Sequence[Sequence[str]], whole: Sequence[int], right: Sequence[bool], room: int) -> TextTable:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    least = [
        size if is_number else min(size, _longest_word(cells))
        for size, cells, is_number in zip(whole, zip(*lines, strict=True), right, strict=True)
    ]
    count = max(sum(total - _GAP <= room for total in accumulate(size + _GAP for size in least)), 1)
    columns = (
        Column(Text(header), justify="right" if is_number else "left", no_wrap=is_number, overflow="fold")
        for header, is_number in zip(lines[0][:count], right, strict=False)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
    for line in lines[1:]:
        table.add_row(*map(Text, line[:count]))
    out = io.StringIO()
    Console(file=out, width=room, color_system=None, force_jupyter=False, legacy_windows=False).print(table)
    return TextTable("\n".join(line.rstrip() for line in out.getvalue().rstrip("\n").split("\n")), lines[0][count:])


def _longest_word(cells: Sequence[str]) -> int:
    """The room that text needs so that no name is folded, unless it is as long as a path."""
    lengths = (len(word) for cell in cells for word in cell.split(" "))
    return max([_LEAST_TEXT, *(length for length in lengths if length <= _LONGEST_WORD)])
