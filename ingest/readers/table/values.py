"""A column of measurements as numbers, and which rows failed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchlake.ingest.columnar import Block, Numbers
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import notations, roles
from benchlake.ingest.readers.table.deciding.columns import Column
from benchlake.ingest.readers.table.deciding.profile import FALSE, TRUE, Content
from benchlake.ingest.readers.table.names import SPREAD, Scale, parse
from benchlake.ingest.spelling import Measure
from benchlake.metrics import BYTES, JOULES, PER_SECOND, SECONDS, WATTS, metric

_NEVER_NEGATIVE = (SECONDS, PER_SECOND, BYTES, JOULES, WATTS)
_SIGNED = roles.RATIOS | {"penalty", "overhead", "saved", "saving", "savings", "offset", "increase", "growth", "drift"}
_SOUND = TRUE | {"ok", "okay", "success", "successful", "succeeded", "pass", "passed", "done", "complete", "completed"}
_SOUND |= {"finished", "valid", "good", "no error", "no errors"}


@dataclass(slots=True)
class ColumnValues:
    """`numbers` has a stored value for each row, and NaN where there is none. The rest is by the row's place.

    `nans` are the rows in which a loss is written as NaN.
    """

    column: Column
    numbers: list[float]
    spreads: dict[int, float] = field(default_factory=dict)
    arrays: dict[int, list[float]] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    nans: set[int] = field(default_factory=set)

    def put(self, other: "ColumnValues", rows: list[int]) -> None:
        """Take the values of some rows, which were read apart."""
        for row, number in zip(rows, other.numbers, strict=True):
            self.numbers[row] = number
        self.spreads.update((rows[place], spread) for place, spread in other.spreads.items())
        self.arrays.update((rows[place], array) for place, array in other.arrays.items())
        self.failures.update((rows[place], cause) for place, cause in other.failures.items())
        self.nans.update(rows[place] for place in other.nans)


@dataclass(frozen=True, slots=True)
class _Notation:
    """What a column shows of its cells that do not speak for themselves.

    `clock` is how it writes durations, if that is known. `no_unit` says why a bare number cannot be read, if so.
    """

    clock: str | None
    no_unit: str | None

    @classmethod
    def of(cls, column: Column, cells: Sequence[str]) -> "_Notation":
        assert column.measure
        scale, own = column.name.scale, parse(column.written).scale
        if scale and ":" in scale.spelt:
            clock = scale.spelt if scale.spelt != notations.IN_THREE_PARTS else _clock_in(cells)
            return cls(clock, f"is not written as {scale.spelt}")
        if own or column.given:
            return cls(notations.HOURS_FIRST if column.measure.times == 3600 else notations.MINUTES_FIRST, None)
        figures = map(spelt.figure, set(cells)) if column.profile.scale else ()
        mixed = len({(found.scale.times, found.scale.over) for found in figures if found and found.scale}) > 1
        timed = column.profile.content is Content.DURATIONS
        return cls(_clock_in(cells), "has no unit, and the cells around it have several" if mixed or timed else None)


def _clock_in(cells: Sequence[str]) -> str | None:
    """Beside `1:02:03` or `1:02.5`, `1:30` is minutes and seconds."""
    seconds = any(cell.count(":") == 2 or (":" in cell and "." in cell) for cell in cells)
    return notations.MINUTES_FIRST if seconds else None


def read(block: Block, column: Column, numbers: Numbers) -> ColumnValues:
    """A line with a cell that is no value goes into `block.bad`."""
    assert column.measure
    cells = block.columns[column.place]
    scale = column.name.scale
    plain = None if scale and ":" in scale.spelt else numbers.at_once(cells, column.measure)
    notation = None if plain is not None else _Notation.of(column, cells)
    values = ColumnValues(column, plain or [math.nan] * len(cells))
    for row, cell in enumerate(cells) if notation else ():
        assert notation
        try:
            _read_cell(values, row, cell, numbers, notation)
        except ValueError as error:
            cause = str(error)
            if spelt.FAILURE.search(cell[:200]):
                values.failures[row], cause = cell[:200], f"'{cell[:40]}' is no value, and counts as a failed run"
            block.bad.setdefault(block.lines[row], f"{cause} (under {column.written or column.key})")
    if "-" in "".join(cells).replace("−", "-") and _is_never_negative(column):
        for row, number in enumerate(values.numbers):
            if number < 0:
                values.numbers[row], values.failures[row] = math.nan, f"{column.written} is {cells[row]}"
        values.arrays = {row: [number for number in array if number >= 0] for row, array in values.arrays.items()}
    return values


def _read_cell(values: ColumnValues, row: int, cell: str, numbers: Numbers, notation: _Notation) -> None:
    column, measure = values.column, values.column.measure
    assert measure
    if spelt.is_gap(cell):
        if cell.lower() == "nan" and (known := metric(measure.metric)).is_quality and known.better == "lower":
            values.nans.add(row)
        return
    if (array := spelt.array(cell)) is not None:
        values.arrays[row] = [measure.stored(number) for number in array]
        return
    found = spelt.figure(cell) or (
        _duration(cell, notation.clock, column) if metric(measure.metric).unit is SECONDS else None
    )
    if found is None:
        raise ValueError(f"'{cell[:40]}' is not a finite number")
    if notation.no_unit and not found.scale and spelt.roughly(found.number):
        raise ValueError(f"'{cell[:40]}' {notation.no_unit}")
    # Under a header that says (M), the M of 25.6M says no more.
    times = 1 if cell.rstrip()[-1].lower() in column.name.words else found.times
    values.numbers[row] = numbers.one(found.number, _in(found.scale, column, cell)) * times
    if column.name.second == SPREAD:
        return
    if column.name.second and not found.spread and found.aside and spelt.figure(found.aside):
        values.spreads[row] = numbers.one(found.aside, _in(found.scale, column, cell)) * times
    elif (
        found.spread and found.spread_scale and found.spread_scale.spelt == "pct" and found.scale != found.spread_scale
    ):
        values.spreads[row] = values.numbers[row] * numbers.one(found.spread) / 100
    elif found.spread:
        values.spreads[row] = numbers.one(found.spread, _in(found.spread_scale, column, cell)) * times


def _duration(cell: str, clock: str | None, column: Column) -> spelt.CellNumbers | None:
    if spelt.has_two_readings(cell):
        if clock is None:
            raise ValueError(f"'{cell[:40]}' may be hours or minutes. Add (h:mm) or (m:ss) to the column's name")
        return spelt.duration(f"{cell}:00" if clock == notations.HOURS_FIRST else cell)
    scale = column.name.scale
    if scale and scale.spelt == notations.MINUTES_FIRST and cell.count(":") == 2 and cell.endswith(":00"):
        raise ValueError(f"'{cell[:40]}' is not written as m:ss. A spreadsheet may have taken its minutes for hours")
    return spelt.duration(cell)


def _in(scale: Scale | None, column: Column, cell: str) -> Measure:
    """How to store a number that has a unit of its own."""
    measure, own = column.measure, column.name.scale
    assert measure
    stored = metric(measure.metric).unit
    if scale is None or (stored is None and column.given):
        return measure
    counted = (scale.counted, own.counted if own else "")
    if all(thing in BYTES.spellings for thing in counted):
        ratio = BYTES.spellings[counted[0]][0] / BYTES.spellings[counted[1]][0]
        return Measure(measure.metric, scale.times * ratio, scale.over)
    if scale.unit is not stored:
        raise ValueError(f"'{cell[:40]}' is not in a unit of {measure.metric}")
    return Measure(measure.metric, scale.times, scale.over)


def _is_never_negative(column: Column) -> bool:
    assert column.measure
    unit = metric(column.measure.metric).unit or column.name.unit
    return unit in _NEVER_NEGATIVE and _SIGNED.isdisjoint([*column.name.words, *column.measure.metric.split("_")])


def has_failed(column: Column, cell: str) -> bool | None:
    """What a cell of a status column says. None if it is about something else, as `cold` is."""
    text, name = cell.lower(), column.plain
    if roles.OWN_STATUS.fullmatch(name) and spelt.NOT_RUN.match(text.lstrip("⏭⚠️⏸ [(")):
        return True
    if spelt.is_gap(cell):
        return False
    if column.profile.content is Content.NUMBERS and spelt.figure(cell):
        code = spelt.roughly(cell)
        if roles.SUCCESS.fullmatch(name) or (column.profile.binary and not roles.EXIT_CODE.fullmatch(name)):
            return code == 0 if roles.SUCCESS.fullmatch(name) else None
        return not (code == 0 and "http" not in name and name != "status_code") and not 200 <= code < 400
    if roles.FAILED.fullmatch(name) or roles.ERROR.fullmatch(name):
        return text not in FALSE and text not in _SOUND - TRUE and text != "0"
    if text in _SOUND or text.strip("✅✓✔ ") in _SOUND:
        return False
    return True if text in FALSE or spelt.FAILURE.search(cell[:200]) else None
