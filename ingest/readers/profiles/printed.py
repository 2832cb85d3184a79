"""Finding a profile that a program printed among its other output, often at the very end."""

import os
import re
from functools import lru_cache

from benchlake.ingest.log import HEAD_BYTES, Log

_LOGS = frozenset((".log", ".out", ".txt", ".err", ".stdout", ".stderr", ".profile", ".prof", ".perf", ".table"))
_PAGES = frozenset((".md", ".rst"))  # they quote profiles, so they are read only when they are named
_END_BYTES = 2**17
_NAMED_BYTES = 2**24
_GAP = re.compile(r"\s{2,}|\t")


@lru_cache(maxsize=1)  # each reader asks for the same file in turn
def searched(log: Log) -> str:
    """The start and the end of a file that may be a log, and more of one that was named. Empty for any other."""
    extension = os.path.splitext(log.name)[1]
    if not (extension in _LOGS or not extension[1:].isalpha() or (log.named and extension in _PAGES)):
        return ""
    if len(log.head_bytes) < HEAD_BYTES:
        return log.head
    size = _NAMED_BYTES if log.named else _END_BYTES
    start = log.head + log.beyond_head(size, last=False)
    return start + log.beyond_head(size, last=True) if os.path.getsize(log.path) > HEAD_BYTES + size else start


def cells(line: str) -> list[str]:
    """Of a table whose columns are padded with spaces."""
    return _GAP.split(line.strip())
