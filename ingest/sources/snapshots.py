"""Copies of one growing log, taken at several times, that all come in one call."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from benchlake.ingest.log import Log, first_bytes
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.sources.content import scan
from benchlake.ingest.sources.finding import InputFile

_OPENING_BYTES = 512


def later_snapshots(files: Iterable[InputFile]) -> list[InputFile]:
    """Those that begin with the whole of another, the longest first. They have to wait until that one is known."""
    alike = defaultdict(list)
    for file in files:
        if opening := _opening(file.path):
            alike[opening].append(file)
    later = []
    for group in (group for group in alike.values() if len(group) > 1):
        scanned = []
        for file in group:
            with suppress(OSError, BadFile):
                (log := Log(file.path)).check_size()
                scanned.append((file, scan(log).content))
        sizes, digests = sorted({c.size for _, c in scanned}), {c.sha256 for _, c in scanned}
        for file, content in scanned:
            with suppress(OSError, BadFile):
                if content.size > sizes[0] and scan(Log(file.path), sizes, digests).beginnings:
                    later.append((content.size, file))
    return [file for _, file in sorted(later, key=lambda item: -item[0])]


def first_lines(head: bytes) -> tuple[bytes, ...]:
    """Two, which few files share."""
    return tuple(head[:_OPENING_BYTES].splitlines()[:2])


def _opening(path: str) -> tuple[bytes, ...]:
    """A file that is no text has none, since it may be a large model."""
    try:
        head = Log(path).head_bytes[:_OPENING_BYTES] if path.endswith(".gz") else first_bytes(path, _OPENING_BYTES)
    except (OSError, BadFile):  # it is reported when its turn comes
        return ()
    return () if b"\0" in head else first_lines(head)
