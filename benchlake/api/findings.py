"""`findings` as a `Result`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from benchlake.analysis import findings as finding
from benchlake.analysis.findings.footnotes import Footnotes
from benchlake.analysis.scope import Scope
from benchlake.api.result import Result
from benchlake.lake.snapshot import Snapshot
from benchlake.notices import Spelling, gathered, joined, worded

if TYPE_CHECKING:
    from benchlake.charts.figure import Choices, Figure


def findings(lake: Snapshot, where: str | None, spell: Spelling = str) -> Result:
    """Advice is part of a finding's text, so `spell` words the options that it names."""
    scope = Scope(lake, "runs", conditions=(where,))
    found = list(finding.findings(scope))
    rows = [(f.topic, worded(f.text, spell), joined(note.text for note in f.notes) or None) for f in found]
    table = pl.DataFrame(rows, dict.fromkeys(("topic", "finding", "notes"), pl.String), orient="row")

    def figures(choices: Choices) -> Iterator[Figure]:
        from benchlake.charts.figures.comparisons import grids

        return grids(scope, choices)

    # People read each caveat once, as a footnote.
    notes = Footnotes()
    marked = [(f.topic, worded(f.text, spell) + "".join(f" [{n}]" for n in notes.marks(f))) for f in found]
    marked += [(f"[{number}]", worded(note.text, spell)) for number, note in notes.unsaid()]
    shown = pl.DataFrame(marked, dict.fromkeys(("topic", "finding"), pl.String), orient="row")
    if not found:
        return Result(table, [finding.why_none(scope)], pl.DataFrame(), figures)
    return Result(table, gathered(note for f in found for note in f.notes), shown, figures)
