"""Bytes to clean lines, once for all readers: decoding, line ends, colours and a CI job's timestamps."""

import codecs
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import IO

from benchlake.ingest.refusals import BadFile
from benchlake.notices import Option, Phrase

MAX_LINE_BYTES = 32 * 2**20
CHUNK_BYTES = 4 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_CUT_CHARACTER = re.compile(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")

_LINE_END = re.compile(r"\r+\n?")
_ANSI = re.compile(r"\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\(B)")
# GitHub's and Azure's `2031-01-02T03:04:05.6Z `, GitLab's with `01O ` behind, and bracketed ones such as Jenkins's.
_STAMP = (
    r"(?:\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z(?: \d\d[OE])?"
    r"|\[(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\])(?: |$)"
)
_CI_STAMP, _SOME_CI_STAMP = re.compile(f"^{_STAMP}", re.MULTILINE), re.compile(f"\n{_STAMP}", re.MULTILINE)
_OPENING_CHARS = 1024
_LAST_NUMBER = re.compile(r"-?(\d+)(?:[.,](\d*))?")
_FEWEST_ROWS = 3


def not_text(encoding: str | None) -> str:
    return Phrase(
        "it is not {} text. If it is a log, name its encoding with {}, such as utf-16-le or gbk",
        encoding or "UTF-8, UTF-16 or Windows-1252",
        Option("encoding"),
    )


def opening(start: bytes, encoding: str | None) -> str:
    """The clean text of a file's first bytes, or UnicodeError."""
    decoder = _decoder(start, encoding)
    return clean(decoder.decode(start) if decoder else start.decode("ascii"))


def excerpt(part: bytes, start: bytes, encoding: str | None) -> str:
    """Bytes from the middle of a file that begins with `start`, to search in. Their ends may be cut anywhere."""
    if (decoder := _decoder(start, encoding)) is None:
        return part.decode(errors="replace")
    decoder.errors = "replace"
    decoder.decode(start[:4])  # a byte order mark, if there is one
    return decoder.decode(part)


def _decoder(chunk: bytes, encoding: str | None) -> codecs.IncrementalDecoder | None:
    """None for ASCII, which says nothing yet of the rest of the file."""
    if encoding is None and not chunk.isascii():
        from charset_normalizer import from_bytes

        # The library ranks by how much a text looks like prose, which no log does, so the order is ours.
        fitting = from_bytes(_CUT_CHARACTER.sub(b"", chunk), cp_isolation=_ENCODINGS, threshold=math.inf)
        encoding = min((match.encoding for match in fitting), key=_ENCODINGS.index, default="utf_8")
    return codecs.getincrementaldecoder(encoding)() if encoding else None


def clean(text: str) -> str:
    """Text with `\\n` for every kind of line end, and without what a terminal or a CI job added."""
    text = text.removeprefix("\ufeff").replace("\xa0", " ")  # a log pasted from a web page has hard spaces
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)  # macOS spells é in two parts
    if "\r" in text:
        text = _LINE_END.sub("\n", text) if "\r\r" in text else text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = _ANSI.sub("", text)
    # Not the first line alone: a job's log may open with lines of its own.
    if ":" in text and _SOME_CI_STAMP.search("\n" + text[:_OPENING_CHARS]):
        text = _CI_STAMP.sub("", text)
    return text


def is_cut_short(row: str, above: Sequence[str]) -> bool:
    """Whether a last row without a line end stops within a number, as `a,1` does below `a,125.84` and its like.

    Programs drop a final zero, so one decimal less than every row above shows a cut only in a far smaller number.
    """
    separator = next((sign for sign in "\t;," if sign in row), None)
    width = len(row.split(separator))
    ends = [cells[-1].strip() for line in (*above, row) if len(cells := line.split(separator)) == width > 0]
    # Two words are a console's `name: value`, and the lines above have other quantities.
    if not ends or (width == 2 and not separator) or not _LAST_NUMBER.fullmatch(ends[-1]):
        return False
    *others, last = filter(None, map(_LAST_NUMBER.fullmatch, ends))
    if len(others) < _FEWEST_ROWS:
        return False
    lacking = min(len(number[2] or "") for number in others) - len(last[2] or "")
    *sizes, size = (float(f"{number[1]}.{number[2] or 0}") for number in (*others, last))
    return lacking > 1 or (lacking == 1 and size < min(sizes) / 2)


def blocks(file: IO[bytes], encoding: str | None, max_line: int = MAX_LINE_BYTES) -> Iterator[tuple[int, str]]:
    """Clean text in blocks of whole lines, each with its first line's number. Only the last may lack its `\\n`."""
    decoder, number, rest = None, 1, ""
    while True:
        chunk = file.read(CHUNK_BYTES)
        decoder = decoder or _decoder(chunk, encoding)
        try:
            # Never final: a log may be cut inside a character.
            text = rest + (decoder.decode(chunk) if decoder else chunk.decode("ascii"))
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
