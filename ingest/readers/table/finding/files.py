"""Which way a file's tables are found, by its name and its first bytes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from benchlake.ingest import markdown
from benchlake.ingest.columnar import Block
from benchlake.ingest.delimited import HEADER_LINES
from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.readers.table.deciding.evidence import PAGES, may_name_a_measurement, names_rivals
from benchlake.ingest.readers.table.finding import binary, documents, json_files, pairs, separated, turning
from benchlake.ingest.readers.table.finding.tables import Table
from benchlake.ingest.spelling import normalised

SEPARATED = (".csv", ".tsv")
JSON, WORKBOOKS = (".json", ".jsonl", ".ndjson"), (".xlsx", ".xlsm")
PLAIN = (".txt", ".log", ".out", ".dat", ".tab", ".data")

_NOT_NUMBERS = re.compile(r"^[^\d\n].*", re.MULTILINE)
_KEYS = re.compile(r'"([^"\n]{1,80})"\s*:\s*(?:\[?\s*"?-?\d|\{\s*"[^"\n]{1,80}"\s*:\s*\[?\s*-?\d)')  # of numbers
_UNIT = re.compile(r'"(?:\w*_)?units?"\s*:\s*"[^"\n]{1,20}"')
_JSON_LINES = re.compile(r"\{.*\}\s*\n\s*\{")
_names_one = lru_cache(maxsize=64)(may_name_a_measurement)


def tables(log: Log, promising: bool) -> Iterator[Table]:
    """Unless a file is `promising`, its top must name a measurement for the rest to be looked at."""
    for table in _tables(log, promising):
        block = turning.upright(table.block)
        is_turned = block is not table.block and _options_fit(log, block, table.block)
        yield replace(table, block=block, further=None) if is_turned else table


def _options_fit(log: Log, turned: Block, written: Block) -> bool:
    """Roles are for the table as it is written, unless they name a column that only the turned one has."""
    if not (log.hints.columns or log.hints.wide):
        return True
    return not (_keys(turned) - _keys(written)).isdisjoint(map(normalised, log.hints.columns))


def _keys(block: Block) -> set[str]:
    return {normalised(name) or f"unnamed_{place}" for place, name in enumerate(block.names)}


def _tables(log: Log, promising: bool) -> Iterator[Table]:
    name, forced = log.name, log.hints.format is not None
    if name.endswith(".parquet") or (forced and log.head_bytes.startswith(b"PAR1")):
        if log.head_bytes and (promising or _names_one(" ".join(binary.parquet_header(log)))):
            return binary.parquet_tables(log)
    elif name.endswith(WORKBOOKS):
        if log.head_bytes and not name.startswith("~$"):
            return binary.workbook_tables(log)
    elif not log.first_line or "\0" in log.first_line:
        pass
    elif name.endswith(PAGES):
        return documents.tables(log, is_page=True)
    elif name.endswith(SEPARATED):
        if promising or _names_one(log.first_line) or _top_names_one(log) or names_rivals(log.first_line):
            return separated.tables(log, by_its_name=True)
    elif name.endswith(JSON) or (log.first_line.startswith("{") and (forced or name.endswith(PLAIN))):
        if promising or _keys_name_one(log.head):
            return _json(log)
    elif forced or name.endswith(PLAIN) or "." not in name:
        if ("|" in log.head or not log.head.isascii()) and markdown.has_table(log.head):
            return documents.tables(log, is_page=False)
        has_pairs = pairs.may_hold(log, promising)
        if promising or (len(log.first_line) < 500 and _is_a_header(log.first_line)):
            return _in_text(log, forced, has_pairs)
        if has_pairs:
            return pairs.tables(log)
    return iter(())


def _keys_name_one(head: str) -> bool:
    found = (match[0] for pattern in (_KEYS, _UNIT) for match in pattern.finditer(head))
    return may_name_a_measurement(head) and may_name_a_measurement(" ".join(found))


def _top_names_one(log: Log) -> bool:
    top = log.top(HEADER_LINES)
    return may_name_a_measurement(" ".join(_NOT_NUMBERS.findall(top)))


def _is_a_header(line: str) -> bool:
    return any(mark in line for mark in (",", "\t", ";", "  ")) and may_name_a_measurement(line)


def _json(log: Log) -> Iterator[Table]:
    """Either extension is found on either form."""
    if log.name.endswith(JSON[1:]):
        by_line = log.first_line not in ("{", "[") and not log.first_line.startswith("[{")
    else:
        by_line = _JSON_LINES.match(log.top(HEADER_LINES).lstrip()) is not None
    return json_files.line_tables(log) if by_line else json_files.document_tables(log)


def _in_text(log: Log, forced: bool, has_pairs: bool) -> Iterator[Table]:
    """The tables of the first way that finds any. Lines of pairs would also pass for a CSV with an odd header."""
    ways = [partial(separated.tables, log, by_its_name=forced)]
    if len(log.head_bytes) == HEAD_BYTES:
        ways.append(partial(documents.tables, log, is_page=False))
    if has_pairs:
        ways.insert(0 if forced or pairs.are_most_lines(log) else len(ways), partial(pairs.tables, log))
    for way in ways:
        found = way()
        if first := next(found, None):
            yield first
            yield from found
            return
