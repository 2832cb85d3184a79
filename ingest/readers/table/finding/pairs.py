"""Lines of `key=value` amid other output, as rows.

    == resnet ==
    batch=8 precision=fp16
    12:00:01 INFO iter=0 latency_ms=4.2

A line with a result is a row, and rows that share a result are a table. The settings and the heading above a row, and
the words before its pairs, are its context. They become columns where rows that ran differently would otherwise pool.
"""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from typing import NamedTuple

from benchlake.ingest.columnar import Block
from benchlake.ingest.log import Log
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import names, roles
from benchlake.ingest.readers.table.deciding import evidence
from benchlake.ingest.readers.table.deciding.variation import RowGroups
from benchlake.ingest.readers.table.finding import keys
from benchlake.ingest.readers.table.finding.tables import MAX_COLUMNS, Table
from benchlake.ingest.refusals import BadFile
from benchlake.metrics import TERMS, metric

MAX_CELLS = 10_000_000
_CELLS_A_ROW = 5  # what a row costs in memory beyond its own
_MAX_LINE_CHARS, _MAX_HEADING_CHARS, _TAIL_BYTES = 4_000, 100, 16 * 2**10
_PAIR = re.compile(
    r"""(?<![^\s,;|(\[{])([^\W\d][\w./@%-]{0,60}(?:[(\[][\w/%]{1,12}[)\]])?) ?=(?!=) ?(?![\w.]{1,60}=)"""
    r"""("[^"]*"|'[^']*'|\[[^\[\]]*\]|\([^()]*\)|(?:[^\s,;|()\[\]{}]|,(?=\d))+)"""
    r"(?: ((?:[nuµμm]?s|sec|[KMG]i?B|m?[WJ]|%|[a-z]{1,10}/s(?:ec)?))(?![^\s,;|)\]]))?"
)
_KEY_BACKWARDS = re.compile(r"= ?(\w{1,60})")  # a search that starts at the sign is many times quicker
# Progress bars, warnings, quoted code, and the requests that a server logs.
_NO_ROW = re.compile(
    r"%\||Warning:|\A(?:#|//|>>>|\$ |\+ )|\b(?:msg|caller|remote_addr|uri|url)=|=\"?(?:GET|POST|PUT)\b"
)
_CALL = re.compile(r"\w\(\w+ ?=")
_DATE = re.compile(r"\[?(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)")
_LOGGING = re.compile(
    r"\d{2,4}[-/]\d\d[-/]\d{2,4}|T?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d+/\d+\b|(?<!\S)\S+\.py:\d+"
    r"|\b(?:INFO|DEBUG|WARN(?:ING)?|ERROR)\b|\[ *\d+\.\d+s?\]"
)
_NUMBERED = re.compile(r"(?i)\b(run|round|trial|repeat|rep|seed|epoch|step|iter|iteration)[ :#\[]*(\d+)(?:/\d+)?")
_HEADING = re.compile(r"(?i)[-=*#]{2}|# |(?:running|benchmarking|testing|evaluating|model|device|backend)\b|.*:$")
_WORDS = re.compile(r"[^\W_](?:[\w./+-]*\w)?")
_AS_ZEROS = str.maketrans("123456789", "0" * 9)
_ENDS = "\"':"
_TOO_MANY = f"its key=value lines make over {MAX_CELLS:,} cells, the limit. Split it, or save a CSV"
_SECTION, _TAG = "section", "tag"

Cells = dict[str, str]


def may_hold(log: Log, promising: bool) -> bool:
    """Services log a `duration=` too, so a file that was not named needs a key that is a sign of benchmarking."""
    text = log.head + (log.beyond_head(_TAIL_BYTES, last=True) if promising else "")
    is_meant = log.named or log.hints.format is not None
    if "=" not in text or (evidence.OF_A_CONFIG.search(log.name) and not is_meant):
        return False
    found = (key[::-1] for key in set(_KEY_BACKWARDS.findall(text[::-1])))
    if not (is_meant or any(_says_what_ran(key) or (promising and _is_telling(key)) for key in found)):
        return False
    lines = (line.strip() for line in text.split("\n") if "=" in line)
    pairs = (pair for line in lines if evidence.may_name_a_measurement(line) for pair in _pairs(line)[0].items())
    return any(_is_result(key, cell.translate(_AS_ZEROS)) for key, cell in pairs)


def are_most_lines(log: Log) -> bool:
    lines = [line for line in log.head.split("\n") if line]
    return 2 * sum("=" in line.strip("= ") for line in lines) >= len(lines)


class _PairLine(NamedTuple):
    line: int
    cells: Cells
    context: Cells


def tables(log: Log) -> Iterator[Table]:
    found: list[list[_PairLine]] = []
    by_result: dict[str, list[_PairLine]] = {}
    latest: list[_PairLine] = []  # a failure has no results, and joins the table that is being printed
    context: Cells = {}
    size = 0
    for line, text in log.lines():
        cells, before = _pairs(text)
        results = [key for key, cell in cells.items() if _is_result(key, cell.translate(_AS_ZEROS))]
        if results and _CALL.search(text):  # the arguments of a call are settings, whatever their names
            cells, results = {key: cell for key, cell in cells.items() if key not in results}, []
        if not (results or any(_tells_a_failure(key, cell) for key, cell in cells.items())):
            news = _news(text, cells, before)
            context = context | news if news and len(context) < MAX_COLUMNS else context
            continue
        numbers, tag = _described(before)
        if (size := size + len(cells) + len(context) + _CELLS_A_ROW) > MAX_CELLS:
            raise BadFile(_TOO_MANY)
        known = next((by_result[key] for key in results if key in by_result), None)
        if results and known is None:
            found.append(known := [] if found else latest)
        latest = latest if known is None else known
        by_result |= {key: latest for key in results if key not in by_result}
        latest.append(_PairLine(line, numbers | cells, context | {_TAG: tag} if tag else context))
    for number, rows in enumerate(found):
        yield Table(number, rows[0].line, _block(rows, by_result), " ", nested=True)


def _pairs(text: str) -> tuple[Cells, str]:
    """A line's pairs, and what stands before them."""
    if "=" not in text or len(text) > _MAX_LINE_CHARS or _NO_ROW.search(text) or not (first := _PAIR.search(text)):
        return {}, ""
    found = _PAIR.findall(text, first.start())
    return {key: f"{cell.strip(_ENDS)} {unit}".strip() for key, cell, unit in found}, text[: first.start()]


@lru_cache(maxsize=4096)
def _is_result(key: str, shape: str) -> bool:
    """`shape` is the cell with zeros for digits. A whole `memory_gb` is more often a setting."""
    name, figure = names.parse(key), spelt.figure(shape)
    if not (figure or spelt.array(shape)):
        return (
            name.is_quantity and not _is_a_status(key) and bool(spelt.FAILURE.search(shape) or shape.lower() == "nan")
        )
    if figure and figure.scale and not name.scale:
        key = f"{key} ({figure.scale.spelt})"
    name = names.parse(key)
    return (
        name.is_quantity and ("." in shape or name.is_speed) and keys.is_result(key, figure.number if figure else shape)
    )


def _tells_a_failure(key: str, cell: str) -> bool:
    return _is_a_status(key) and spelt.FAILURE.search(cell[:200]) is not None


@lru_cache(maxsize=4096)
def _is_a_status(key: str) -> bool:
    return roles.OWN_STATUS.fullmatch(key.lower()) is not None


@lru_cache(maxsize=4096)
def _says_what_ran(key: str) -> bool:
    plain = "_".join(names.parse(key).words)
    filled = roles.fills(plain)
    return bool(filled and filled[0] != "host") or evidence.WORK.fullmatch(plain) is not None


@lru_cache(maxsize=4096)
def _is_telling(key: str) -> bool:
    """Such as `iter`, `p99`, `latency` or `accuracy`, but not `elapsed`."""
    name = names.parse(key)
    counts = roles.STEP.fullmatch(key.lower()) or roles.ROUND.fullmatch(key.lower())
    return bool(counts or name.statistic) or any(TERMS[w].weight > 2 or metric(w).is_quality for w in name.terms)


@lru_cache(maxsize=4096)
def _counts(key: str) -> bool:
    plain = "_".join(names.parse(key).words)
    return any(pattern.fullmatch(plain) for pattern in (roles.STEP, roles.REPEAT, roles.DATE))


def _news(text: str, cells: Cells, before: str) -> Cells:
    """What a line that is no row says of the rows below it."""
    if not cells and (len(text) > _MAX_HEADING_CHARS or "Warning" in text):
        return {}
    plain = _LOGGING.sub("", before if cells else text).strip(" []|")
    numbers, words = _described(before if cells else text)
    is_heading = not cells and words and (_HEADING.match(plain.removeprefix("- ")) or roles.rival(words))
    news = numbers | cells | ({_SECTION: words} if is_heading else {})
    return {key: cell for key, cell in news.items() if not (_counts(key) or _is_a_status(key))}


def _described(text: str) -> tuple[Cells, str]:
    """The date and the counters in some words, such as `Run 2/5`, and the rest of them without a logger's."""
    if not text:
        return {}, ""
    date = _DATE.match(text)
    cells = ({"timestamp": date[1]} if date else {}) | {name.lower(): n for name, n in _NUMBERED.findall(text)}
    return cells, " ".join(_WORDS.findall(_LOGGING.sub("", _NUMBERED.sub("", text))))


def _block(rows: list[_PairLine], results: Container[str]) -> Block:
    own = dict.fromkeys(key for row in rows for key in row.cells)
    outer = [key for key in dict.fromkeys(key for row in rows for key in row.context) if key not in own]
    if len(rows) * (len(own) + len(outer)) > MAX_CELLS:
        raise BadFile(_TOO_MANY)
    columns = {key: [row.cells.get(key) or row.context.get(key, "") for row in rows] for key in (*outer, *own)}
    kept = {key for key in outer if _says_what_ran(key) or roles.ROUND.fullmatch(key)}
    block = Block([], [row.line for row in rows], [])
    # Only sure labels count here: a measurement would tell all rows apart, and hide what the context adds.
    labels = [key for key in own if key not in results and _is_a_label(key, columns[key][0])]
    groups = RowGroups(block).by_cells(*(columns[key] for key in (*kept, *labels) if not roles.ROUND.fullmatch(key)))
    for key in sorted(set(outer) - kept, key=lambda key: (key in (_SECTION, _TAG), key)):
        if (finer := groups.by_cells(columns[key])).count > groups.count:
            groups = finer
            kept.add(key)
    header = [key for key in columns if key in kept or key in own]
    return Block(header, block.lines, [columns[key] for key in header])


def _is_a_label(key: str, cell: str) -> bool:
    named = _says_what_ran(key) or keys.is_setting(key) or cell[:1].isalpha()
    return named and not (_counts(key) or _is_a_status(key))
