"""The JSON objects in a file: one, a list, one a line, or several among the lines of a log."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.readers.harnesses.markers import may_be_output
from benchlake.ingest.readers.llm.results import ToolResult, skipping
from benchlake.ingest.refusals import BadFile

Fields = Mapping[str, Any]

MAX_BROKEN = 200
_OPENING = re.compile(r"[\[\s]*\{")
_START = re.compile(r'(?m)(?:^|(?<=[\[}]))[ \t,]*+(\{)\s*+"')


def holds_json(log: Log) -> bool:
    """Whether it opens with an object, or is a log or a note of the user's that has one."""
    if "{" not in log.head:
        return False
    return _OPENING.match(log.head) is not None or (may_be_output(log) and _START.search(log.head) is not None)


def objects(log: Log) -> Iterator[tuple[int, Fields]]:
    """The outermost objects, with their lines. A benchmark that crashes leaves its list open."""
    try:
        whole = log.json()
    except BadFile:
        yield from _among_lines(log)
    else:
        yield from ((1, item) for item in (whole if isinstance(whole, list) else [whole]) if isinstance(item, dict))


def opens_with(log: Log, fits: Callable[[Fields], bool]) -> bool:
    """Whether the first object is the tool's own, and not someone's table that quotes its fields.

    It parses the file, so ask only once the head has shown the tool's keys.
    """
    with suppress(BadFile):
        for _, fields in objects(Log(log.path, hints=log.hints)):
            return fits(fields)
    return True  # it is too damaged to tell, which reading will report


def parsed(
    log: Log, records: Iterable[tuple[int, Fields]], parse: Callable[[Fields], ToolResult]
) -> Iterator[ToolResult]:
    for line, fields in records:
        with skipping(log, line):
            yield parse(fields)


def beside(log: Log, name: str) -> list[Fields]:
    """The objects of a file that adds to this one. If it is damaged, this one is still read."""
    try:
        other = log.beside(name)
        found = [fields for _, fields in objects(other)] if other else []
        if not (other and other.skipped):
            return found
    except (BadFile, OSError, RecursionError):
        pass
    log.say(f"{name} beside it cannot be read, and is left out")
    return []


def flattened(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value of nested JSON, under its keys joined by dots. The items of a list share its path."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from flattened(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from flattened(item, path)
    elif value is not None:
        yield path, value


def _among_lines(log: Log) -> Iterator[tuple[int, Fields]]:
    text, decode = log.text(), json.JSONDecoder().raw_decode
    line, counted, end, broken = 1, 0, 0, 0
    while match := _START.search(text, end):
        start = match.start(1)
        line, counted = line + text.count("\n", counted, start), start
        try:
            fields, end = decode(text, start)
        except json.JSONDecodeError as error:
            log.skip(line, f"bad JSON ({error.msg}). If it was cut short, copy it again")
            # The next record may be what ended this one.
            end = max(text.rfind("\n", start, error.pos) + 1, text.find("\n", start) + 1 or len(text))
            if (broken := broken + 1) > MAX_BROKEN:
                raise BadFile(f"over {MAX_BROKEN} of its JSON objects are broken. Copy it again", line) from error
        else:
            yield line, fields
