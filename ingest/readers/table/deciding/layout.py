"""A table's columns, decided."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from benchlake.ingest.columnar import Block
from benchlake.ingest.decisions import Decision, Use
from benchlake.ingest.readers.table import names, roles
from benchlake.ingest.readers.table.deciding import alone, counts, dating, kin, repeats, together, variation, wide
from benchlake.ingest.readers.table.deciding.columns import LABELLING, Caption, Column, Rules
from benchlake.ingest.readers.table.deciding.profile import Content, Profile, profile
from benchlake.ingest.readers.table.metric_names import measure_of
from benchlake.ingest.spelling import normalised
from benchlake.notices import Option, Phrase


class Layout:
    """The columns by use. In a `summarised` table, a row stands for a whole round."""

    def __init__(self, columns: Sequence[Column], rules: Rules) -> None:
        self.columns, self.rules = columns, rules
        self.values = self._of(Use.MEASUREMENT)
        self.labels = self._of(*LABELLING)
        self.rounds, self.statuses = self._of(Use.ROUND), self._of(Use.STATUS)
        self.counters = self._of(Use.ROUND, Use.STEP, Use.REPEAT)
        self.date, self.clock, self.metric, self.unit = (
            next(iter(self._of(use)), None) for use in (Use.DATE, Use.CLOCK, Use.METRIC, Use.UNIT)
        )
        self.date = self.date or next((column for column in self.rounds if column.profile.surely_dates), None)
        self.side_count = len({column.side for column in self.values})
        self.by_day = self.date is not None and (self.date.parts_steps or not self._of(Use.STEP))
        self.summarised = any(c.name.statistic or c.profile.content is Content.ARRAYS for c in self.values)
        # Only beside a deviation is `runs` surely the number of values behind the mean.
        deviates = any(c.name.statistic == "std" or c.profile.spread for c in self.values)
        sizes = [c for c in columns if deviates and roles.COUNT.fullmatch(c.plain) and c.profile.whole]
        sizes = sizes or [c for c in columns if c.reason == counts.SAMPLE_SIZE and roles.HOW_MANY.fullmatch(c.plain)]
        self.count = sizes[0] if len(sizes) == 1 else None
        self._by_row: dict[tuple[int, str, str], Column] = {}

    @cached_property
    def decisions(self) -> tuple[Decision, ...]:
        shown = (replace(c, measure=None) if self.depends_on_row(c) else c for c in self.columns)
        return tuple(column.decision() for column in shown)

    @cached_property
    def clash(self) -> str | None:
        """Why the user's options cannot all be followed, if they cannot."""
        first: dict[object, Column] = {}
        for column in self.labels:
            if column.target == self.rules.wide:
                cause = "both {} and the column '{}' give the {}. Pass {} or give it another role"
                drop = Option("column", {column.key: "ignore"})
                return Phrase(cause, Option("wide"), column.written, column.target, drop)
        for column in (column for column in self.values if column.given and column.measure):
            if (other := first.setdefault(column.decision().result, column)) is not column:
                cause = "the columns '{}' and '{}' both give {}. Name two metrics, or say what the headers are with {}"
                return Phrase(cause, other.written, column.written, column.decision().result, Option("wide"))
        return None

    def depends_on_row(self, column: Column) -> bool:
        return column.place in self._of_rows

    @cached_property
    def _of_rows(self) -> set[int]:
        """The places of the values whose metric or unit another column gives, row by row."""
        free = [column for column in self.values if not column.given]
        unnamed = [c for c in free if not c.name.stem and c.name.scale in (None, c.profile.scale)]
        if self.metric or self.unit is None:
            return {column.place for column in unnamed if self.metric}
        free, subject = [column for column in free if not column.name.scale], set(self.unit.name.stem[:-1])
        named = [column for column in free if subject and subject.issubset(column.name.stem)]
        fitting = [c for c in free if c.name.unit and c.name.unit.suffix in self.unit.profile.units]
        others = [column for column in free if len(self.values) == 1 or column.side]
        return {column.place for column in named or unnamed or fitting or others}

    def in_row(self, column: Column, metric: str, unit: str) -> Column:
        """The column as it is in the rows that name this metric and this unit."""
        key = (column.place, metric, unit)
        if key not in self._by_row:
            self._by_row[key] = self._in_row(column, metric, unit)
        return self._by_row[key]

    def _in_row(self, column: Column, metric: str, unit: str) -> Column:
        name = replace(column.name, scale=None).after(names.parse(metric)) if metric else column.name
        scale = names.unit_alone(unit)
        if scale and not (name.scale and name.scale.spelt != "1/s" and name.scale.unit is not scale.unit):
            name = name.scaled(scale)
        elif unit and not scale and not name.scale and not name.stem:
            name = replace(name, stem=names.parse(unit).stem)
        column, given = replace(column, name=name), dict(self.rules.values)
        if text := given.get(normalised(f"{metric} {unit}")) or given.get(normalised(metric)):
            return alone.given_value(column, text, self.rules)
        return replace(column, measure=measure_of(name, tokens=name.is_about_tokens))

    def _of(self, *uses: Use) -> list[Column]:
        return [column for column in self.columns if column.use in uses]


def decide(block: Block, rules: Rules, caption: Caption | None, earlier: Layout | None = None) -> Layout:
    """The columns of a table, from its first rows. What was decided `earlier` of a column that had cells stands."""
    profiles = tuple(map(profile, block.columns))
    columns, tokens, ready = _draft(tuple(block.names), profiles, rules, caption)
    if ready is None:
        ready = _finish(dating.settle(variation.settle(columns, block), block), block, rules, caption, tokens)
    assert ready
    if ready.clash and rules.values and not rules.wide:
        ready = _with_own_sides(ready, decide(block, rules._replace(values=()), caption))
    if earlier is None:
        return ready
    kept = {c.place: c for c in earlier.columns if c.profile.content is not Content.NOTHING}
    return Layout([kept.get(column.place, column) for column in ready.columns], rules)


def _with_own_sides(given: Layout, found: Layout) -> Layout:
    """Columns that are given one metric are still the rivals that their headers make them, as cpu and gpu are."""
    pairs = zip(given.columns, found.columns, strict=True)
    kept = [replace(own, side=other.side) if own.given and own.is_measured else other for own, other in pairs]
    return Layout(kept, given.rules)


@lru_cache(maxsize=256)  # the files of a folder share a header, and most headers settle everything
def _draft(
    header: tuple[str, ...], profiles: tuple[Profile, ...], rules: Rules, caption: Caption | None
) -> tuple[list[Column], bool, Layout | None]:
    columns = [Column.of(place, written, profiles[place]) for place, written in enumerate(header)]
    tokens = any(column.name.is_about_tokens for column in columns)
    columns = [alone.decide(column, rules, tokens) for column in columns]
    columns = kin.with_all_rounds(kin.with_percentiles(columns, caption))
    columns = together.with_one_of_each(together.with_long_form(wide.with_bare_values(columns, caption)))
    if variation.needs_rows(columns) or dating.needs_rows(columns):
        return columns, tokens, None
    any_row = Block(header, [0], [[""]] * len(header))
    return columns, tokens, _finish(variation.settle(columns, any_row), None, rules, caption, tokens)


def _finish(
    columns: Sequence[Column], block: Block | None, rules: Rules, caption: Caption | None, tokens: bool
) -> Layout | None:
    if (completed := kin.with_rounds_named(columns, block)) is None:
        return None
    columns, captioned = together.with_subjects(completed, caption)
    named = together.with_metrics(wide.spread(columns, rules, captioned), block, tokens)
    named = named and counts.with_sample_size(counts.with_spans(named), block)
    named = named and repeats.with_rounds_of_rates(named, block)
    return None if named is None else Layout(named, rules)
