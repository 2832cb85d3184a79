"""Which column of dates says when the rows were measured, and which are labels that look like it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import time
from enum import IntEnum, auto

from benchlake.ingest import dates
from benchlake.ingest.columnar import Block
from benchlake.ingest.decisions import Use
from benchlake.ingest.readers.table import roles
from benchlake.ingest.readers.table.deciding.columns import LABELLING, Column
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.readers.table.deciding.variation import RowGroups
from benchlake.notices import Option, Phrase

BY_ITS_CELLS = "its cells are dates"
_GLANCED_AT = 20


class _Claim(IntEnum):
    """Why a column may say when the rows were measured, the surest first."""

    GIVEN = auto()
    BY_NAME = auto()
    BY_CELLS = auto()
    OF_ROUNDS = auto()
    OF_A_THING = auto()  # such as `release_date`


def names_what_was_measured(column: Column) -> bool:
    """A model's version or a data set's, which may be spelt as a date."""
    name = column.plain
    patterns = (roles.DATED_THING, roles.VERSION, roles.SETTING)
    return bool(any(pattern.fullmatch(name) for pattern in patterns) or roles.fills(name) or roles.rival(name))


def needs_rows(columns: Sequence[Column]) -> bool:
    dated = [column for column in columns if _is_dated(column)]
    stepped = any(column.use is Use.STEP for column in columns)
    return len(dated) > 1 or any(_rank(c) > _Claim.BY_NAME or (stepped and not c.profile.constant) for c in dated)


def settle(columns: Sequence[Column], block: Block) -> list[Column]:
    """Leave one date at most. Another that tells rows apart is a parameter, so that those do not pool."""
    done = list(columns)
    if not needs_rows(columns):
        return done
    labels = [column for column in columns if column.use in (*LABELLING, Use.METRIC)]
    groups, date = RowGroups(block).by(*labels), None
    for column in sorted(filter(_is_dated, columns), key=_rank):
        if column.use is Use.ROUND:
            date = date or column
        elif reason := _why_a_label(column, date, labels, groups, block):
            done[column.place], groups = column.becomes(Use.PARAMETER, reason), groups.by(column)
        elif date:
            done[column.place] = column.becomes(Use.IGNORED, "another column is the date")
        else:
            date = column
    if date and any(column.use is Use.STEP for column in columns):
        steps, own_days = groups.by(*(c for c in columns if c.use is Use.STEP)), days(date, block)
        are_jobs = steps.count == groups.count or _are_nights(date, columns, block)
        done[date.place] = replace(date, parts_steps=are_jobs or _begin_again(steps, groups, own_days))
    return done


def note(date: Column | None) -> str | None:
    if date is None or date.reason != BY_ITS_CELLS or date.profile.constant:
        return None
    said = "the dates under {} are taken for when the rows were measured. If they name what was measured, pass {}"
    return Phrase(said, date.written, Option("column", {date.key: date.key}))


def days(column: Column, block: Block) -> list[str]:
    cells = block.columns[column.place]
    return list(map({cell: dates.day(cell) for cell in set(cells)}.__getitem__, cells))


def _is_dated(column: Column) -> bool:
    return column.use is Use.DATE or (column.use is Use.ROUND and column.profile.surely_dates)


def _rank(column: Column) -> _Claim:
    if column.given:
        return _Claim.GIVEN
    if column.use is Use.ROUND:
        return _Claim.OF_ROUNDS
    if column.reason == BY_ITS_CELLS:
        return _Claim.BY_CELLS
    is_of_a_thing = column.profile.content is Content.DATES and names_what_was_measured(column)
    return _Claim.OF_A_THING if is_of_a_thing else _Claim.BY_NAME


def _why_a_label(
    column: Column, date: Column | None, labels: Sequence[Column], groups: RowGroups, block: Block
) -> str | None:
    cells, rank = block.columns[column.place], _rank(column)
    if column.given or all(roles.DATE.fullmatch(word) for word in column.name.words):  # `date`, `start` and `end`
        return None
    if date is None and rank is _Claim.BY_NAME:
        return None
    if date is None and rank is _Claim.BY_CELLS:
        series = RowGroups(block).by(*(label for label in labels if label.target != "commit"))
        return "its dates take turns, as settings do" if _take_turns(series, cells) else None
    moments = filter(None, (dates.moment(cell, True) for cell in cells[:_GLANCED_AT]))
    if any(moment.time() != time() for moment in moments) and (
        rank is _Claim.BY_NAME or 2 * len(set(cells)) > max(len(cells), 2)
    ):
        return None  # the time of each row
    if date is None:  # a release's date orders its versions, where another column names those
        is_label = column.profile.constant or groups.by(column).count > groups.count
        return "the date of what was measured" if is_label else None
    daily = groups.by_cells(days(date, block))
    return "another column is the date" if rank > _Claim.BY_NAME or daily.by(column).count > daily.count else None


def _take_turns(series: RowGroups, cells: Sequence[str]) -> bool:
    """Whether a series keeps coming back to dates that it had left. One row that was added late does not show it."""
    last: dict[int, str] = {}
    stretches = 0
    for number, cell in zip(series.numbers, cells, strict=True):
        stretches += last.get(number) != cell
        last[number] = cell
    return stretches >= 2 * series.by_cells(cells).count


def _are_nights(date: Column, columns: Sequence[Column], block: Block) -> bool:
    """Calls that are counted on from night to night, as against a training that takes days."""
    if len(set(block.columns[date.place])) > len(set(days(date, block))):
        return False
    of_calls = all(roles.ITERATION.fullmatch(column.plain) for column in columns if column.use is Use.STEP)
    return of_calls and not any(roles.TRAINING.fullmatch(column.plain) for column in columns)


def _begin_again(steps: RowGroups, series: RowGroups, own_days: Sequence[str]) -> bool:
    """Whether a series has its first step on several days, and goes on to other steps in between."""
    first: dict[int, tuple[int, str]] = {}
    gone_on: set[int] = set()
    for number, step, day in zip(series.numbers, steps.numbers, own_days, strict=True):
        first_step, first_day = first.setdefault(number, (step, day))
        if step != first_step:
            gone_on.add(number)
        elif day and first_day and day != first_day and number in gone_on:
            return True
    return False
