"""Columns that take their quantity from another: percentiles written `95%`, and `run 1,run 2` beside their mean."""

from collections.abc import Sequence
from dataclasses import replace

from benchlake.ingest.columnar import Block
from benchlake.ingest.decisions import Use
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import notations
from benchlake.ingest.readers.table.deciding.columns import Caption, Column
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.readers.table.deciding.wide import setting_in
from benchlake.ingest.readers.table.names import Name
from benchlake.metrics import SECONDS

_COMPARED_ROWS = 20
_ENDS: dict[float, str] = {0: "min", 50: "median", 100: "max"}


def with_percentiles(columns: Sequence[Column], caption: Caption | None) -> list[Column]:
    """With no time or statistic beside them, `50%,90%` may as well say how much was pruned."""
    shares = {c.place: share for c in columns if not c.given and (share := notations.share(c.written)) is not None}
    if not shares or max(shares.values()) > 100:
        return list(columns)
    measured = [column for column in columns if column.is_measured and column.place not in shares]
    measured.sort(key=lambda c: (c.name.unit is not SECONDS, not c.name.statistic, abs(c.place - min(shares))))
    subject = next((c.name for c in measured if c.name.unit is SECONDS or c.name.statistic), None)
    timed = bool((subject and subject.unit is SECONDS) or (caption and caption.name.unit is SECONDS))
    said = {column.name.statistic for column in measured if subject and column.name.stem == subject.stem} - {None}
    least = min(shares.values())
    has_tail = least >= 25 and any(95 <= share < 100 for share in shares.values())
    if not ((has_tail and (timed or said)) or (timed and said and least >= 50) or said >= {"min", "max"}):
        return list(columns)
    done = list(columns)
    for place, share in shares.items():
        statistic, column = _ENDS.get(share, f"p{share:g}"), columns[place]
        stem, scale = (subject.stem, subject.scale) if subject else ((), None)
        name = Name(column.name.words, stem, column.profile.scale or scale, statistic)
        done[place] = replace(column.becomes(Use.MEASUREMENT, "its name is a percentile's"), name=name)
        if statistic in said:
            done[place] = column.becomes(Use.IGNORED, f"another column is the {statistic}")
    return done


def with_all_rounds(columns: Sequence[Column]) -> list[Column]:
    """`run 1,run 2,run 3` were all measured, however round the numbers of one."""
    rounds = {c.place for c in _rounds(columns) if c.profile.content is Content.NUMBERS}
    reason = "its header numbers a round"
    return [
        replace(c.becomes(Use.MEASUREMENT, reason), name=c.name.scaled(c.profile.scale))
        if len(rounds) > 1 and c.place in rounds and c.use is Use.PARAMETER
        else c
        for c in columns
    ]


def with_rounds_named(columns: Sequence[Column], block: Block | None) -> list[Column] | None:
    """Rounds with no quantity have that of a mean that lies among them in each row. None if that needs the `block`."""
    rounds = [column for column in _rounds(columns) if column.is_measured]
    means = [c for c in columns if c.is_measured and c.name.statistic in ("mean", "median") and c.name.is_quantity]
    if len(rounds) < 2 or not means:
        return list(columns)
    if block is None:
        return None
    mean = next((column for column in means if _lies_among(column, rounds, block)), None)
    if mean is None:
        return list(columns)
    above = replace(mean.name, statistic=None, second=None)
    return [replace(column, name=column.name.after(above)) if column in rounds else column for column in columns]


def _rounds(columns: Sequence[Column]) -> list[Column]:
    bare = (column for column in columns if not (column.given or column.name.is_quantity))
    return [column for column in bare if (side := setting_in(column.written)) and side.role == "round"]


def _lies_among(mean: Column, rounds: Sequence[Column], block: Block) -> bool:
    verdicts = []
    for cells in zip(*(block.columns[column.place][:_COMPARED_ROWS] for column in (mean, *rounds)), strict=True):
        numbers = [spelt.roughly(found.number) for cell in cells if (found := spelt.figure(cell))]
        if len(numbers) > 1 and spelt.figure(cells[0]):
            verdicts.append(0.95 * min(numbers[1:]) <= numbers[0] <= 1.05 * max(numbers[1:]))
    return bool(verdicts) and all(verdicts)
