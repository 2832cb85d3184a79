"""Where a report goes, among the user's own files. Only a file that a report wrote, and nobody changed, is replaced."""

import os
from pathlib import Path

from benchlake.ledger import LEDGER, entries, entry, holders, holding

_LARGEST_FILE = 10**8  # bytes; no report is near it


class ReportFolder:
    """`kept` names the files that were left as they are, because they are someone else's.

    `renamed` has the figures that could not have their usual names.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.kept: list[str] = []
        self.renamed: list[str] = []
        self._written, self._holders = entries(path), holders(path)

    def name_for(self, usual: str, full: str, replace: bool = False) -> str:
        """The `usual` name, unless another figure holds it. The `full` one also spells the condition and choices."""
        if not replace and self._holders.get(usual, full) != full:
            self.renamed.append(f"{usual}--all" if full == usual else full)
            return self.renamed[-1]
        if self._holders.get(usual) != full:
            self._holders[usual] = full
            self._note(holding(usual, full))
        return usual

    def may_write(self, name: str) -> bool:
        file = self.path / name
        if file.is_file() and not file.is_symlink():
            return entry(name, file.read_bytes()) in self._written
        return not os.path.lexists(file)

    def write(self, name: str, content: bytes) -> None:
        if not self.may_write(name):
            self.kept.append(name)
            return
        if (line := entry(name, content)) not in self._written:  # first, so that a kill leaves no file unlisted
            self._written.add(line)
            self._note(line)
        _write_whole(self.path / name, content)

    def _note(self, line: str) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with open(self.path / LEDGER, "a", encoding="utf-8") as ledger:
            ledger.write(f"{line}\n")


class ReportFile:
    """A report of one file. It ends in a checksum of the rest, so it needs no list beside it, wherever it goes."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def may_write(self) -> bool:
        if not self.path.is_file() or self.path.is_symlink():
            return not os.path.lexists(self.path)
        if self.path.stat().st_size > _LARGEST_FILE:
            return False
        content, length = self.path.read_bytes(), len(_seal(b""))
        return content[-length:] == _seal(content[:-length])

    def write(self, content: bytes) -> bool:
        """Whether it was written. Someone else's file may have come while the report was made."""
        if allowed := self.may_write():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            _write_whole(self.path, content + _seal(content))
        return allowed


def _seal(content: bytes) -> bytes:
    return f"<!-- {entry('benchlake report', content)} -->\n".encode()


def _write_whole(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, and a failure leaves the old."""
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
