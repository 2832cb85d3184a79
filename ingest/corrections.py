"""A user's correction of one column, as the reading options that say the same."""

from dataclasses import replace

from benchlake import metrics
from benchlake.ingest.dates import ORDERS
from benchlake.ingest.decisions import Decision, TableDecisions, Use
from benchlake.ingest.options import Hints
from benchlake.ingest.readers.table import names
from benchlake.ingest.readers.table.metric_names import measure_of
from benchlake.ingest.readers.table.roles import RUN_COLUMNS
from benchlake.ingest.spelling import normalised
from benchlake.metrics import BYTES, CELSIUS, HERTZ, JOULES, PER_JOULE, PER_SECOND, PERCENT, SECONDS, WATTS

MEASUREMENT, PARAMETER = "measurement", "parameter"
_RESERVED = (*RUN_COLUMNS, "round", *ORDERS, "ignore")
ROLES = (MEASUREMENT, PARAMETER, *_RESERVED)

# The units on offer, each with the one that it is stored in.
UNITS = {
    spelling: stored
    for stored, spellings in (
        (SECONDS, ("s", "ms", "µs", "ns", "min", "h")),
        (PER_SECOND, ("per s",)),
        (BYTES, ("bytes", "kB", "KiB", "MB", "MiB", "GB", "GiB")),
        (JOULES, ("J", "mJ", "µJ", "kJ", "mWh", "Wh", "kWh")),
        (PER_JOULE, ("per J",)),
        (WATTS, ("W", "mW", "kW")),
        (PERCENT, ("%",)),
        (CELSIUS, ("°C",)),
        (HERTZ, ("Hz", "kHz", "MHz", "GHz")),
    )
    for spelling in spellings
}


def role_of(column: Decision, hints: Hints) -> str:
    """One of `ROLES`, or else a use that only the reader gives, such as `step`."""
    if column.use is Use.DATE and hints.columns.get(column.key) in ORDERS:
        return hints.columns[column.key]
    return column.name if column.use is Use.LABEL else "ignore" if column.use is Use.IGNORED else str(column.use)


def unit_of(column: Decision) -> str | None:
    """One of `UNITS`, or else the file's own spelling. None for numbers that are stored as they stand."""
    if not (column.measure and (stored := metrics.metric(column.name).unit)):
        return None
    factors = (column.measure.times, column.measure.over)
    alike = (unit for unit, its in UNITS.items() if its is stored and stored.spellings[normalised(unit)] == factors)
    return next(alike, column.unit)


def with_role(hints: Hints, column: Decision, role: str) -> Hints:
    if role == MEASUREMENT:
        name = names.parse(column.column)
        found = replace(column, name=(measure := measure_of(name)).metric, measure=measure)
        return _with_values(hints, {column.key: _spelt(found.name, unit_of(found))})
    if role == PARAMETER:
        return with_parameter(hints, column, column.key)
    return replace(hints, columns={column.key: role}, values={}).over(hints.given())


def with_parameter(hints: Hints, column: Decision, name: str) -> Hints:
    name = normalised(name) or column.key
    return with_role(hints, column, f"{name}_label" if name in ROLES else name)


def with_unit(hints: Hints, table: TableDecisions, column: Decision, unit: str | None) -> Hints:
    """A metric keeps its name, but for the ending, which says what it is stored in."""
    before, after = metrics.metric(column.name).unit, UNITS.get(unit or "")
    stem = column.name.removesuffix(before.suffix if before else "") or "value"
    metric = stem + (after.suffix if after else "")
    if after and not before:  # as if the header had named the unit
        usual = measure_of(names.parse(f"{stem} ({unit})")).metric
        metric = usual if metrics.metric(usual).unit is after else metric
    return _with_measure(hints, table, column, metric, unit)


def with_metric(hints: Hints, table: TableDecisions, column: Decision, metric: str) -> Hints:
    """The column keeps its unit, unless the new name ends in one of another kind."""
    metric, before = normalised(metric) or column.name, metrics.metric(column.name).unit
    if (after := metrics.metric(metric).unit) is None and before:
        metric, after = metric + before.suffix, before
    return _with_measure(hints, table, column, metric, unit_of(column) if after is before else None)


def _with_measure(hints: Hints, table: TableDecisions, column: Decision, metric: str, unit: str | None) -> Hints:
    """The rivals of a wide table share their metric, and their unit too unless they had different ones."""
    rivals = [other for other in table.columns if column.side and other.side and other.name == column.name]
    same_kind = metrics.metric(metric).unit is metrics.metric(column.name).unit
    own = {other.key: unit_of(other) for other in rivals if same_kind and other.measure != column.measure}
    return _with_values(hints, {c.key: _spelt(metric, own.get(c.key, unit)) for c in rivals or [column]})


def _spelt(metric: str, unit: str | None) -> str:
    return f"{metric}:{unit}" if unit else metric


def _with_values(hints: Hints, values: dict[str, str]) -> Hints:
    return replace(hints, values=values, columns={}).over(hints.given())
