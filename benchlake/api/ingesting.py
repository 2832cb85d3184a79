"""What became of each file, as a `Result`."""

from collections.abc import Iterator, Sequence

import polars as pl

from benchlake.api.result import IngestResult
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.notices import Notice, Phrase, gathered

_SCHEMA = {
    **dict.fromkeys(("path", "outcome", "format"), pl.String),
    **dict.fromkeys(("runs", "failed_runs", "skipped_lines"), pl.Int64),
    "reason": pl.String,
}
_COLUMNS = dict.fromkeys(("path", "table", "column", "becomes", "unit", "reason"), pl.String)


def ingested(outcomes: Sequence[Outcome], dry_run: bool) -> IngestResult:
    """It raises where the command ends with status 1, once the other files are stored."""
    rows = [(o.path, str(o.fate), o.format, o.runs, o.failed_runs, o.skipped_lines, o.reason or None) for o in outcomes]
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    totals = table.group_by("outcome", "format", maintain_order=True).agg(
        pl.len().alias("files"), pl.sum("runs", "failed_runs", "skipped_lines")
    )
    decided = [
        (outcome.path, part.title or None, column.header, column.result, column.unit, column.reason)
        for outcome in outcomes
        for part in outcome.decisions
        for column in part.columns
    ]
    columns = pl.DataFrame(decided, _COLUMNS, orient="row")
    shown = columns.drop("path", "table").unique(maintain_order=True) if dry_run and decided else totals
    result = IngestResult(table, gathered(_notices(outcomes)), shown, columns=columns)
    return result._or_raise(not result.errors)


def _notices(outcomes: Sequence[Outcome]) -> Iterator[Notice]:
    for outcome in outcomes:
        path = (outcome.path,)
        yield from (Notice("reading", message, subjects=path, level="info") for message in outcome.messages)
        if outcome.path_labels:
            yield Notice("path_labels", f"Its path gives {outcome.labels_of_path}.", subjects=path, level="info")
        yield from (Notice("skipped_line", problem, subjects=path) for problem in outcome.problems)
        if outcome.is_fault:
            yield Notice("not_read", Phrase("{}.", outcome.reason), subjects=path, level="error")
        elif outcome.fate is Fate.NOT_RECOGNISED and not outcome.holds_no_results:
            yield Notice("not_read", Phrase("{}.", outcome.reason), subjects=path)
    if all(outcome.fate is Fate.NOT_RECOGNISED and not outcome.named for outcome in outcomes):
        yield Notice(
            "no_logs", "No benchmark log was found.", "`benchlake formats` lists what can be read.", level="error"
        )
