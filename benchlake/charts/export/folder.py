"""A folder that may hold the user's own files too. Only a file that a report wrote, and nobody changed, is replaced."""

import os
from pathlib import Path

from benchlake.ledger import LEDGER, entries, entry


class ReportFolder:
    """`kept` names the files that were left as they are, because they are someone else's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.kept: list[str] = []
        self._written = entries(path)

    def may_write(self, name: str) -> bool:
        file = self.path / name
        if file.is_file() and not file.is_symlink():
            return entry(name, file.read_bytes()) in self._written
        return not os.path.lexists(file)

    def write(self, name: str, content: bytes) -> None:
        if not self.may_write(name):
            self.kept.append(name)
            return
        self.path.mkdir(parents=True, exist_ok=True)
        if (line := entry(name, content)) not in self._written:  # first, so that a kill leaves no file unlisted
            self._written.add(line)
            with open(self.path / LEDGER, "a", encoding="utf-8") as ledger:
                ledger.write(f"{line}\n")
        draft = self.path / f".{os.urandom(8).hex()}.tmp"
        try:
            draft.write_bytes(content)
            draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)
