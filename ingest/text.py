"""Bytes to clean lines, once for all readers: decoding, line ends, colours and a CI job's timestamps."""

import codecs
import re
from collections.abc import Iterator
from typing import IO

from benchlake.ingest.reader import BadFile

MAX_LINE_BYTES = 32 * 2**20
_CHUNK_BYTES = 4 * 2**20

_LINE_END = re.compile(r"\r+\n?")
_ANSI = re.compile(r"\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\(B)")
# GitHub's and Azure's `2031-01-02T03:04:05.6Z `, GitLab's with `01O ` behind, and bracketed ones such as Jenkins's.
_STAMP = (
    r"(?:\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z(?: \d\d[OE])?"
    r"|\[(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\])(?: |$)"
)
_CI_STAMP, _SOME_CI_STAMP = re.compile(f"^{_STAMP}", re.MULTILINE), re.compile(f"\n{_STAMP}", re.MULTILINE)
_OPENING_CHARS = 1024


def not_text(encoding: str | None) -> str:
    return (
        f"it is not {encoding or 'UTF-8'} text. If it is a log, name its encoding: --encoding utf-16 for what "
        "PowerShell's > writes, or --encoding cp1252 for a CSV from Excel"
    )


def opening(start: bytes, encoding: str | None) -> str:
    """The clean text of a file's first bytes, or UnicodeError."""
    return clean(decoder(encoding).decode(start))


def decoder(encoding: str | None) -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder(encoding or "utf-8")()


def clean(text: str) -> str:
    """Text with `\\n` for every kind of line end, and without what a terminal or a CI job added."""
    text = text.removeprefix("\ufeff").replace("\xa0", " ")  # a log pasted from a web page has hard spaces
    if "\r" in text:
        text = _LINE_END.sub("\n", text) if "\r\r" in text else text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = _ANSI.sub("", text)
    # Not the first line alone: a job's log may open with lines of its own.
    if ":" in text and _SOME_CI_STAMP.search("\n" + text[:_OPENING_CHARS]):
        text = _CI_STAMP.sub("", text)
    return text


def blocks(file: IO[bytes], encoding: str | None, max_line: int = MAX_LINE_BYTES) -> Iterator[tuple[int, str]]:
    """Clean text in blocks of whole lines, each with its first line's number. Only the last may lack its `\\n`."""
    decode, number, rest = decoder(encoding).decode, 1, ""
    while True:
        chunk = file.read(_CHUNK_BYTES)
        try:
            text = rest + decode(chunk)  # never final: a log may be cut inside a character
        except UnicodeError as error:
            before = error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
            raise BadFile(not_text(encoding), number + before) from error
        # A `\r` at the very end may be the first half of a line end.
        end = (text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1) if chunk else len(text)
        block, rest = clean(text[:end]), text[end:]
        if block:
            yield number, block
            number += block.count("\n")
        if len(rest) > max_line:
            raise BadFile(f"it is over {max_line >> 20} MiB long, the limit for one line. Split it", number)
        if not chunk:
            return
