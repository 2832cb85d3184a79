"""Whether the rivals of a winner did the work that it did."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from benchlake.analysis.choosing.choice import Choice, Row
from benchlake.analysis.groups import CONFIGURATION
from benchlake.analysis.rivals import is_variant
from benchlake.analysis.saved_as import SAVED_AS

# A load is chosen along with the winner. The size of the work is given, and the least always wins.
_LOADS = ("concurrency", "request_rate")
_INPUTS = re.compile(r"prompt_tokens|(?:input|prompt|seq|sequence)_?len(?:gth)?|dataset|dim[1-9](?:_\d+)?")
_OUTPUTS = re.compile(r"output_(?:tokens|len|length)")  # the model has a say in them
_ALIKE = 0.1  # lengths are often measured means


def unlike_inputs(found: Choice, winner: Row) -> str:
    """In words, a rival that ran the winner's model, and never on its inputs."""
    table = _measured(found)
    own_model = table.filter(pl.col("model").eq_missing(winner["model"])) if "model" in found.groups.keys else table
    keys = _keys(found, _INPUTS)
    return next((_contrast(winner, row, keys) for row in _never_alike(found, own_model, winner, keys)), "")


def unlike_work(found: Choice, winner: Row) -> str:
    """In words, a row with work of another size, or else a rival that never had the winner's load."""
    table, sizes = _measured(found), [*_keys(found, _INPUTS), *_keys(found, _OUTPUTS)]
    for row in table.filter(_differs(winner, sizes)).head(1).iter_rows(named=True):
        return f"not every row did the same work: {_contrast(winner, row, sizes)}"
    loads = [key for key in _LOADS if key in found.groups.keys]
    for rival in _never_alike(found, table, winner, loads):
        return f"not every rival was measured at its load: {_contrast(winner, rival, loads)}"
    return ""


def _measured(found: Choice) -> pl.DataFrame:
    return found.table.filter(~pl.col("failed")).drop_nulls("value")


def _keys(found: Choice, pattern: re.Pattern[str]) -> list[str]:
    return [key for key in found.groups.keys if pattern.fullmatch(key)]


def _never_alike(found: Choice, table: pl.DataFrame, winner: Row, keys: Sequence[str]) -> Iterator[Row]:
    """The rows of each model, device, tool or variant that was never measured as the winner was in these keys."""
    rival = [key for key in found.groups.keys if key in (*CONFIGURATION, "experiment", SAVED_AS) or is_variant(key)]
    if keys and rival:
        yield from table.filter(_differs(winner, keys).all().over(rival)).iter_rows(named=True)


def _differs(winner: Row, keys: Sequence[str]) -> pl.Expr:
    return pl.any_horizontal(False, *(_far(key, winner[key]) for key in keys if winner[key] is not None))


def _far(key: str, value: str | float) -> pl.Expr:
    column = pl.col(key)
    far = column.ne(value) if isinstance(value, str | bool) else (column - value).abs() > _ALIKE * abs(value)
    return far.fill_null(False)


def _contrast(winner: Row, other: Row, keys: Sequence[str]) -> str:
    keys = [key for key in keys if None not in (winner[key], other[key]) and winner[key] != other[key]]

    def told(row: Row, unnamed: str) -> str:
        settings = [f"{key}={row[key]}" for key in keys]
        name = ", ".join(part for part in row["label"].split(", ") if part not in settings)
        return f"{name or unnamed} has {' and '.join(settings)}"

    return f"{told(winner, 'the winner')}, while {told(other, 'another')}"
