"""Columns that count calls or repeats, and what they say of the measurements beside them."""

from collections.abc import Sequence
from dataclasses import replace

from benchlake.ingest.columnar import Block
from benchlake.ingest.decisions import Use
from benchlake.ingest.readers.table import roles
from benchlake.ingest.readers.table.deciding.columns import LABELLING, Column
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.readers.table.deciding.variation import RowGroups
from benchlake.ingest.readers.table.metric_names import measure_of

OF_UNKNOWN_SPAN = "it may be the time of one call, or of all that the row counts"
SAMPLE_SIZE = "it counts the values behind the statistics"
_ANY_SPAN = roles.words("time elapsed duration runtime inference")


def with_sample_size(columns: list[Column], block: Block | None) -> list[Column] | None:
    """The `n` of a summary is no setting, unless it tells rows apart. None if that needs the `block`.

    Before the statistics, `n` and `count` are more often the size of the problem.
    """
    first = next((c.place for c in columns if c.is_measured and c.name.statistic), None)
    if first is None:
        return columns
    found = [
        c
        for c in columns
        if c.use is Use.PARAMETER and c.profile.whole and not c.given
        if roles.REPEATS.fullmatch(c.plain) or (c.place > first and roles.HOW_MANY.fullmatch(c.plain))
    ]
    if len(found) != 1:
        return columns
    if not found[0].profile.constant:
        if block is None:
            return None
        groups = RowGroups(block).by(*(c for c in columns if c.use in LABELLING and c is not found[0]))
        if groups.by(*found).count > groups.count:
            return columns
    return [column.becomes(Use.IGNORED, SAMPLE_SIZE) if column is found[0] else column for column in columns]


def with_spans(columns: Sequence[Column]) -> list[Column]:
    """Beside `num_batches`, `elapsed_s` keeps its own name, since a latency is the time of one call."""
    batched = any(column.target == "batch_size" for column in columns)
    counted = any(
        roles.CALLS.fullmatch(c.plain) or (batched and roles.INPUTS.fullmatch(c.plain))
        for c in columns
        if c.profile.whole and not c.profile.binary and c.use is not Use.IGNORED
    )
    rows_are_calls = any(c.use in (Use.STEP, Use.REPEAT) and not c.plain.startswith("unnamed") for c in columns)
    if not counted or rows_are_calls:
        return list(columns)
    return [
        replace(c, measure=measure_of(c.name, own=True), reason=OF_UNKNOWN_SPAN) if _has_any_span(c) else c
        for c in columns
    ]


def _has_any_span(column: Column) -> bool:
    name, is_latency = column.name, column.is_measured and column.measure and column.measure.metric == "latency_s"
    of_calls = column.given or name.statistic or column.profile.content is Content.ARRAYS
    return bool(is_latency and name.stem and not of_calls) and _ANY_SPAN.issuperset(name.stem)
