"""What each column of a header becomes, given the user's options."""

import shlex
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from benchlake.ingest.options import Hints
from benchlake.ingest.reader import BadFile
from benchlake.ingest.readers.table import names
from benchlake.ingest.readers.table.names import RUN_COLUMNS, Value
from benchlake.ingest.spelling import measure, normalised

_NOT_PARAMETERS = (*RUN_COLUMNS, "round", "ignore")


@dataclass(frozen=True)
class Rules:
    """`--value`, `--column` and `--wide`, in a form that can key a cache."""

    values: tuple[tuple[str, str], ...] = ()
    columns: tuple[tuple[str, str], ...] = ()
    wide: str | None = None

    @classmethod
    def of(cls, hints: Hints) -> Self:
        values = tuple(("*" if name == "*" else normalised(name), text) for name, text in hints.values.items())
        columns = tuple((normalised(name), names.given_role(role)) for name, role in hints.columns.items())
        return cls(values, columns, hints.wide and names.given_role(hints.wide))


@dataclass(frozen=True)
class Column:
    """It has a `value` or a `role`. `given` says that an option chose it."""

    place: int
    written: str
    name: str
    value: Value | None = None
    role: str = ""
    given: bool = False

    @property
    def option(self) -> str:
        """Its name as an option takes it."""
        return shlex.quote(self.name)


class Layout:
    """A header's columns by use. `long` has the places of a long table's `metric`, `value` and perhaps `unit`."""

    def __init__(self, header: tuple[str, ...], rules: Rules) -> None:
        self.rules = rules
        self.columns = [_column(place, written, rules) for place, written in enumerate(header)]
        free = {column.name: column.place for column in self.columns if not column.given}
        self.long = [free[n] for n in ("metric", "value", "unit") if n in free and {"metric", "value"} <= set(free)]
        if every := dict(rules.values).get("*"):
            self.columns = [self._under_star(column, every) for column in self.columns]
        self.values = [(column, column.value) for column in self.columns if column.value]
        others = [column for column in self.columns if not column.value and column.place not in self.long]
        self.labels = [column for column in others if column.role not in ("round", "ignore")]
        self.rounds = [column for column in others if column.role == "round"]
        self.counters = [column for column in others if column.role in ("round", "ignore") and not column.given]
        self.unitless = [column for column in self.labels if not column.given and names.lacks_unit(column.name)]
        # Beside the columns that --value names, one such as compile_time_s is still what it says.
        spread = [column for column, _ in self.values if column.given] or [column for column, _ in self.values]
        self.wide = {column.place for column in spread} if rules.wide else set()
        self.is_table = bool(self.long) or any(value.known for _, value in self.values)

    @cached_property
    def clash(self) -> str | None:
        """Why the columns cannot be told apart, if they cannot."""
        uses: list[tuple[Hashable, str, Column]] = [(c.role, c.role, c) for c in (*self.labels, *self.rounds)]
        uses += [((str(v), c.written.lower() if c.place in self.wide else ""), str(v), c) for c, v in self.values]
        uses += [(c.name, c.name, c) for c in self.columns if c.place in self.long]
        first: dict[Hashable, Column] = {}
        for key, use, column in uses:
            if self.wide and column.role == self.rules.wide:
                return f"both --wide and the column '{column.written}' give the {use}. {_drop(column)}"
            if (other := first.setdefault(key, column)) is not column:
                remedy = "Rename one: --column cannot tell them apart" if other.name == column.name else _drop(column)
                wide = ", or say what the headers are with --wide" if column.value and not self.wide else ""
                return f"the columns '{other.written}' and '{column.written}' both give {use}. {remedy}{wide}"
        return None

    @cached_property
    def description(self) -> str:
        return "columns: " + ", ".join(f"{c.written or '(no name)'} → {self._use(c)}" for c in self.columns)

    def long_value(self, metric: str, unit: str = "") -> Value | None:
        """What a long table's row holds."""
        alone, unit = normalised(metric), normalised(unit)
        joined = alone if f"_{alone}".endswith(f"_{unit}") else normalised(f"{alone}_{unit}")
        given = dict(self.rules.values)
        text = given.get(joined) or given.get(alone)
        return names.given_value(joined, text) if text else names.value(joined)

    def _under_star(self, column: Column, text: str) -> Column:
        if column.value or column.given or column.role in _NOT_PARAMETERS or column.place in self.long:
            return column
        return Column(column.place, column.written, column.name, _given(column.name, text, self.rules), given=True)

    def _use(self, column: Column) -> str:
        if column.place in self.long:
            return f"each row's {column.name}"
        if column.value:
            return f"{column.value} of that {self.rules.wide}" if column.place in self.wide else str(column.value)
        if column.role == "ignore":
            return "ignored"
        return column.role if column.role in _NOT_PARAMETERS else f"parameter {column.role}"


@lru_cache(maxsize=256)
def layout(header: tuple[str, ...], rules: Rules) -> Layout:
    """Files of one folder share a header, which is worked out once."""
    return Layout(header, rules)


def lacking_unit(column: Column, line: int) -> BadFile:
    return BadFile(
        f"the column '{column.written}' holds numbers but names no unit. Pass --value "
        f"{column.option}={names.lacks_unit(column.name)}:UNIT, or --column {column.option}=ignore",
        line,
    )


def no_value_column(shown: Iterable[str]) -> str:
    return (
        f"no column is named as a quantity and its unit, such as latency_ms; its first line is "
        f"'{', '.join(shown)[:200]}'. If it holds measurements, pass --value COLUMN=METRIC:UNIT"
    )


def _column(place: int, written: str, rules: Rules) -> Column:
    name = normalised(written) or f"unnamed_{place}"
    if role := dict(rules.columns).get(name):
        return Column(place, written, name, role=role, given=True)
    if text := dict(rules.values).get(name):
        return Column(place, written, name, _given(name, text, rules), given=True)
    value = names.value(name)
    return Column(place, written, name, value, "" if value else names.role(name))


def _given(name: str, text: str, rules: Rules) -> Value:
    # In a wide table, P100 and M1 Max are devices.
    return Value(measure(text)) if rules.wide else names.given_value(name, text)


def _drop(column: Column) -> str:
    return f"Pass --column {column.option}=ignore or give it another role"
