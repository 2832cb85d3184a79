"""Pipe tables in Markdown or in a log, and the boxed ones that a terminal program prints.

| model | ms  |        +-------+-----+        ┃ model ┃ ms  ┃
| ----- | --: |        | model | ms  |        ┡━━━━━━━╇━━━━━┩
| small | 4.2 |        +-------+-----+        │ small │ 4.2 │
"""

import html
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from benchlake.ingest.log import Log
from benchlake.ingest.refusals import BadFile

LINES_ABOVE = 200
MAX_TABLE_CHARS = 16 * 2**20

_BARS = "|│┃║"
_RULE = re.compile(r"(?=.*[|+\u2500-\u257f])(?=.*[-=─━═])[-=:+|\s\u2500-\u257f]{3,}")
_RULE_BELOW_BARS = re.compile(
    rf"[{_BARS}][^{_BARS}\n]*\n[ \t]*[|+:\u2500-\u257f]?[ \t:]*[-=─━═][-=:+| \t\u2500-\u257f]{{2}}"
)
_BAR = re.compile(rf"(?<!\\)[{_BARS}]")
_LINK = re.compile(r"!?\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])")
_TAG = re.compile(r"<sup>[^<]{0,3}</sup>|</?(?:a|b|br|code|div|em|font|i|img|p|small|span|strong|su[bp]|u)\b[^<>]*>")
_EMPHASIS = re.compile(r"\*\*|`|~~|(?<!\w)__|__(?!\w)")
_ESCAPE = re.compile(r"\\([|_*\[\]<>#~-])")


@dataclass(frozen=True)
class PipeTable:
    """`line` is the header's. Cells are `plain`, and a row may have more or fewer of them than the header.

    `above` has the last lines before the header, back to the table before, as they were written.
    """

    line: int
    header: list[str]
    rows: list[tuple[int, list[str]]]
    above: list[tuple[int, str]]


def has_table(text: str) -> bool:
    """Whether this text, such as a log's head, shows a header and its rule. It is cheap, and may err towards yes."""
    return _RULE_BELOW_BARS.search(text) is not None


def tables(log: Log) -> Iterator[PipeTable]:
    """Each table that has a rule below its header."""
    above: deque[tuple[int, str]] = deque(maxlen=LINES_ABOVE)
    table, last, size = None, 0, 0
    for number, line in log.lines():
        adjoins, last = number == last + 1, number
        if _RULE.fullmatch(line):
            if adjoins and table is None and above and above[-1][0] == number - 1 and _BAR.search(above[-1][1]):
                header = above.pop()[1]
                table = PipeTable(number - 1, cells(header), [], list(above))
                above.clear()
                continue
            if adjoins and table and "|" in line and table.rows and _starts_anew(table, number):
                start, row = table.rows.pop()
                yield table
                table = PipeTable(start, row, [], [])
            if adjoins:
                continue
        elif table and adjoins and _BAR.search(line):
            table.rows.append((number, cells(line)))
            if (size := size + len(line)) > MAX_TABLE_CHARS:
                raise BadFile(f"its tables hold over {MAX_TABLE_CHARS >> 20} MiB, the limit. Save them as CSV", number)
            continue
        if table:
            yield table
            table = None
        if not _RULE.fullmatch(line):
            above.append((number, line))
    if table:
        yield table


def cells(line: str) -> list[str]:
    parts = _BAR.split(line.strip())
    return [plain(part) for part in parts[not parts[0] : len(parts) - (not parts[-1])]]


def plain(text: str) -> str:
    """Markdown as it reads: `**[fast](a.md)**<br>path` is `fast path`."""
    if "[" in text:
        text = _LINK.sub(r"\1", text)
    if "<" in text:
        text = _TAG.sub(" ", text)
    text = _ESCAPE.sub(r"\1", _EMPHASIS.sub("", text)).strip()
    if len(text) > 2 and text[0] == text[-1] and text[0] in "*_":
        text = text[1:-1]
    return " ".join(html.unescape(text).split())


def _starts_anew(table: PipeTable, rule: int) -> bool:
    """Output that is appended to a file has a header, which holds no number, straight after the last row."""
    number, row = table.rows[-1]
    return number == rule - 1 and (row == table.header or not any(cell[:1].isdigit() for cell in row))
