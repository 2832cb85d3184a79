"""Caveats as numbered footnotes, so that each is said once however many findings it belongs to."""

import re
from dataclasses import replace

from benchlake.analysis.findings.finding import Finding
from benchlake.notices import Notice


class Footnotes:
    """Mark some findings, then show what is `unsaid`, and so on for each part of a page.

    A footnote names no models, as the findings that share it may be about different ones.
    """

    def __init__(self) -> None:
        self._numbers: dict[Notice, int] = {}
        self._said = 0

    def marks(self, finding: Finding) -> list[int]:
        notes = (replace(note, message=part, subjects=()) for note in finding.notes for part in _parts(note))
        return sorted({self._numbers.setdefault(note, len(self._numbers) + 1) for note in notes})

    def unsaid(self) -> list[tuple[int, Notice]]:
        """The notes that were first marked since the last call."""
        new, self._said = [(number, note) for note, number in self._numbers.items()][self._said :], len(self._numbers)
        return new


def _parts(note: Notice) -> list[str]:
    """A run's note may join several, of which other runs have only one."""
    return re.split(r"(?<=[a-z]{4}\.) (?=[A-Z])", note.message) if note.code == "note" else [note.message]
