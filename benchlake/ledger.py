"""The list that a report keeps in its folder: a line for each file that it wrote, as `sha256sum` prints it.

A comment line says which figure holds a name, since the same name may be drawn under many conditions.
"""

import hashlib
from pathlib import Path

LEDGER = ".benchlake-report"


def entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def holding(usual: str, full: str) -> str:
    return f"# {usual} {full}"


def entries(folder: Path) -> set[str]:
    return {line for line in _lines(folder) if not line.startswith("#")}


def holders(folder: Path) -> dict[str, str]:
    """The latest of each `holding`."""
    return {words[1]: words[2] for words in map(str.split, _lines(folder)) if len(words) == 3 and words[0] == "#"}


def listed_names(folder: Path) -> set[str]:
    return {line.partition("  ")[2] for line in entries(folder)}


def _lines(folder: Path) -> list[str]:
    ledger = folder / LEDGER
    return ledger.read_text("utf-8", "replace").splitlines() if ledger.is_file() else []
