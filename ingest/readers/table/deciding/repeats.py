"""Whether the rows that an `iteration` numbers are calls of one round, or rounds as people write them."""

from collections import Counter
from collections.abc import Sequence

from benchlake.ingest.columnar import Block
from benchlake.ingest.decisions import Use
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import roles
from benchlake.ingest.readers.table.deciding.columns import LABELLING, Column
from benchlake.ingest.readers.table.deciding.dating import days
from benchlake.ingest.readers.table.deciding.variation import RowGroups
from benchlake.metrics import PER_SECOND, SECONDS

_MOST_ROUNDS = 20
_MANY_CALLS = 100
_OF_STEPS = ("steps", "iterations", "batches")
_OF_A_WHOLE_ROUND = roles.words("total elapsed wall duration")


def with_rounds_of_rates(columns: list[Column], block: Block | None) -> list[Column] | None:
    """A rate is already a figure over many calls, so a few of them are rounds. None if that needs the `block`."""
    counters = [c for c in columns if c.use in (Use.ROUND, Use.STEP, Use.REPEAT) and not c.plain.startswith("unnamed")]
    if len(counters) != 1 or counters[0].given or not roles.ITERATION.fullmatch(counters[0].plain):
        return columns
    values = [column for column in columns if column.is_measured]
    rates = [column for column in values if _is_rate(column, columns)]
    if not rates or any(map(_is_of_training, columns)) or any(c.side and c.side.role == "round" for c in values):
        return columns
    if block is None:
        return None
    times = [column for column in values if column.name.unit is SECONDS and not column.name.statistic]
    if not all(_spans_many_calls(time, rates[0], block) for time in times) or not _are_few(counters[0], columns, block):
        return columns
    reason = "it numbers a few rates, each of many calls"
    return [column.becomes(Use.ROUND, reason) if column is counters[0] else column for column in columns]


def _is_rate(column: Column, columns: Sequence[Column]) -> bool:
    if column.measure and column.measure.metric.endswith(PER_SECOND.suffix):
        return True
    return not column.name.unit and any(c.use is Use.UNIT and c.profile.units == {PER_SECOND.suffix} for c in columns)


def _is_of_training(column: Column) -> bool:
    return bool(
        roles.TRAINING.fullmatch(column.plain) or (column.name.scale and column.name.scale.counted in _OF_STEPS)
    )


def _spans_many_calls(time: Column, rate: Column, block: Block) -> bool:
    """Beside the time of one call, a rate only says that time again."""
    if not (time.name.scale and time.measure and rate.measure and _OF_A_WHOLE_ROUND.intersection(time.name.stem)):
        return False
    for cells in zip(block.columns[time.place], block.columns[rate.place], strict=True):
        seconds, speed = map(spelt.figure, cells)
        if seconds and speed:
            taken = time.measure.stored(spelt.roughly(seconds.number))
            return taken >= 1 and taken * rate.measure.stored(spelt.roughly(speed.number)) >= _MANY_CALLS
    return False


def _are_few(counter: Column, columns: Sequence[Column], block: Block) -> bool:
    """Each configuration has a few rows, each with a small number of its own. A log of every 100th step has not."""
    groups = RowGroups(block).by(*(column for column in columns if column.use in (*LABELLING, Use.METRIC)))
    groups = groups.by_cells(*(days(c, block) for c in columns if c.use is Use.DATE and c.parts_steps))
    if max(Counter(groups.numbers).values(), default=0) > _MOST_ROUNDS or groups.by(counter).count < len(block.lines):
        return False
    return all(spelt.roughly(cell) <= _MOST_ROUNDS for cell in block.columns[counter.place])
