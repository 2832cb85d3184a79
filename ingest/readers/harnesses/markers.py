"""Telling a harness's file by a few words at its start or its end, and by its name the files that repeat it."""

import glob
import re
from functools import lru_cache

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Rival
from benchlake.ingest.readers.labels import stem
from benchlake.ingest.readers.tools.console import may_hold

CONSOLE_EXTENSIONS = (".txt", ".log", ".out")

_TAIL_BYTES = 16 * 2**10
# A project's own pages quote these tools' output as an example.
_PAGE = re.compile(r"(?:readme|changelog|changes|contributing|news)\b.*|.*\.(?:rst|adoc|html?|mdx|tex|patch|diff)")
_MANUALS = ("doc", "docs")
_DATA = (".json", ".jsonl", ".csv", ".tsv", ".parquet")


def is_object_with(log: Log, *keys: str) -> bool:
    """Whether the file opens a JSON object, and shows all of these keys."""
    return log.first_line.startswith("{") and keys[0] in log.head and all(f'"{key}"' in log.head for key in keys)


def is_console_with(log: Log, character: str, marker: str) -> bool:
    """Whether the log starts or ends with this marker. Looking first for its rarest character is much quicker."""
    ends = _ends(log)
    return character in ends and marker in ends and may_be_output(log)


def may_be_output(log: Log) -> bool:
    """False for code and for a project's documentation."""
    if not may_hold(log, "\n") or _PAGE.fullmatch(log.name):
        return False
    return not (log.name.endswith(".md") and not log.direct and any(log.folder(up) in _MANUALS for up in range(3)))


def same_stem(name: str, format: str, *extensions: str) -> list[Rival]:
    """The files of a format that differ from this one's name only in their extension."""
    return [Rival(format, glob.escape(stem(name)) + extension) for extension in extensions]


@lru_cache(maxsize=1)
def _ends(log: Log) -> str:
    """The head and the tail, read once for all readers. A harness reports after its program's output, however long."""
    return "" if log.name.endswith(_DATA) else log.head + log.beyond_head(_TAIL_BYTES, last=True)
