"""What a walk through a stranger's folder leaves alone, unless it is named: the work of other programs, and our own."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from benchlake import ledger
from benchlake.ingest.outcome import HIDDEN, INSTALLED

_HIDDEN_RESULTS = (".benchmarks", ".asv")  # where pytest-benchmark and asv save theirs
_OF_ASV = ("env", "html")  # its environments, and its site, which repeats the results


def why_not_entered(folder: str) -> str | None:
    above, name = os.path.split(folder)
    if name.startswith((".", "__MACOSX")) and name not in _HIDDEN_RESULTS:
        return HIDDEN
    if name in ("node_modules", "site-packages") or (name in _OF_ASV and os.path.basename(above) == ".asv"):
        return INSTALLED
    return None


def written_by_reports(folder: str, names: Collection[str]) -> set[str]:
    """Those of a folder's files that would bring a report's figures back as measurements."""
    if ledger.LEDGER in names:
        with suppress(OSError):
            return ledger.listed_names(Path(folder))
    return set()
