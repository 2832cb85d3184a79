"""A history's changes as people read them."""

import polars as pl

from benchlake.analysis.history.history import History
from benchlake.analysis.history.wording import Event, events
from benchlake.analysis.naming import cut
from benchlake.analysis.units import digits, readable

_LONGEST_SUBJECT = 60


def changes_table(found: History) -> pl.DataFrame:
    """The worst first, with one row for a change in all of a machine's series."""
    table = pl.DataFrame([_cells(event, found.metric.name) for event in events(found)], infer_schema_length=None)
    return table.select(column for column in table if any(column))


def _cells(event: Event, metric: str) -> dict[str, str]:
    row, alone = event.typical, not event.is_shared
    subject = row["subject"] or ""
    return {
        "series": event.name,
        "commit" if row["commit"] else "date": event.when,
        "verdict": row["verdict"] or "",
        "ratio": "" if event.ratio is None else f"{digits(event.ratio)}×",
        "95% interval": f"{digits(row['ci_low'])} to {digits(row['ci_high'])}" if alone and row["ratio"] else "",
        **{level: (readable(metric, row[level]) or "") * alone for level in ("before", "after")},
        "previous": event.previous,
        "flags": " ".join(event.flags),
        "also changed": event.also_changed,
        "subject": cut(subject, _LONGEST_SUBJECT, head=1),
    }
