"""What the formats share as text: one JSON value a line, with blank lines and `#` comments anywhere."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.refusals import BadFile

T = TypeVar("T")

_COMMENTS = re.compile(r"(?:\s*+#.*+)*+\s*")
_OPENING_CHARS = 40
_BAD_LINE = (ValueError, TypeError, LookupError, OverflowError, RecursionError)

encode = msgspec.json.Encoder().encode


def decoder(shape: type[T]) -> Callable[[str | bytes | msgspec.Raw], T]:
    """Decodes JSON of that shape. Where the shape says `Any`, `8.0` and `8e0` become 8, as they are to TVM."""
    return msgspec.json.Decoder(shape, float_hook=_plain_number).decode


def first_record(log: Log, opening: re.Pattern[str]) -> str:
    """The first line that is no comment, whole, if it starts with `opening`; else nothing."""
    if log.first_line[:1] not in ("{", "[", "#"):
        return ""
    start = _COMMENTS.match(log.head).end()  # type: ignore[union-attr]
    goes_on = len(log.head_bytes) == HEAD_BYTES
    if not (opening.match(log.head, start) or (goes_on and len(log.head) - start < _OPENING_CHARS)):
        return ""
    line, ended, _ = log.head[start:].partition("\n")
    if goes_on and not ended:
        with suppress(BadFile):  # the reader will meet the fault again, and report it
            line = next(record_lines(log), "")
    return line if opening.match(line) else ""


def record_lines(log: Log) -> Iterator[str]:
    return (line for _, line in log.lines() if not line.startswith("#"))


def parsed_blocks(
    log: Log, parse: Callable[[str], T], skip: Callable[[int, str], None]
) -> Iterator[tuple[list[int], list[T]]]:
    """The good lines' numbers and what `parse` made of them, a few MiB at a time. The bad ones go to `skip`."""
    for first, lines in log.blocks():
        numbers, records = [], []
        for number, line in enumerate(lines, first):
            try:
                records.append(parse(line))
            except _BAD_LINE:
                if line.lstrip()[:1] in ("", "#"):
                    continue
                try:
                    # Python writes NaN and Infinity, which the quick decoder refuses. This makes them null.
                    records.append(parse(encode(json.loads(line)).decode()))
                except _BAD_LINE as error:
                    skip(number, _cause(error))
                    continue
            numbers.append(number)
        if records:
            yield numbers, records


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not whole JSON ({error.msg.removesuffix(' at').removesuffix(' starting')}, column {error.colno})"
    if isinstance(error, RecursionError):
        return "its JSON is nested past the limit of about 1,000 levels"
    return f"it is no tuning record of this format ({f'it has no {error}' if isinstance(error, KeyError) else error})"


def _plain_number(text: str) -> Any:
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
