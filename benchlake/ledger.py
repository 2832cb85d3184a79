"""The list that a report keeps in its folder: a line for each file that it wrote, as `sha256sum` prints it."""

import hashlib
from pathlib import Path

LEDGER = ".benchlake-report"


def entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def entries(folder: Path) -> set[str]:
    ledger = folder / LEDGER
    return set(ledger.read_text("utf-8", "replace").splitlines() if ledger.is_file() else ())


def listed_names(folder: Path) -> set[str]:
    return {line.partition("  ")[2] for line in entries(folder)}
