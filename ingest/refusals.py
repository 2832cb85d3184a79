"""The two ways in which a reader says no."""

from benchlake.errors import BenchlakeError
from benchlake.notices import Phrase


class Declined(BenchlakeError):
    """The format is known, but reading this file would take a guess. Give the reason and the remedy."""


class BadFile(BenchlakeError):
    """The file cannot be read, and adds no rows. Give the cause and the remedy; `ingest` adds the path."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause if line is None else Phrase("line {}: {}", line, cause))
