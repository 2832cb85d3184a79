"""What the columns of one header say of each other."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import isclose

from benchlake.ingest.columnar import Block
from benchlake.ingest.decisions import Use
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import roles
from benchlake.ingest.readers.table.deciding.columns import LABELLING, Caption, Column
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.readers.table.deciding.wide import is_side
from benchlake.ingest.readers.table.metric_names import measure_of
from benchlake.ingest.readers.table.names import SPREAD, Name, Scale
from benchlake.ingest.spelling import Measure
from benchlake.metrics import SECONDS, Metric

_NUMERIC = (Content.NUMBERS, Content.ARRAYS, Content.FAILURES, Content.NOTHING)
_COMPARED_ROWS = 50


def with_long_form(columns: Sequence[Column]) -> list[Column]:
    """Columns that say, row by row, what a value is: `metric` and `unit`."""
    free = [column for column in columns if not column.given]
    text = [column for column in free if column.profile.content in (Content.TEXT, Content.NOTHING)]
    values = [c for c in free if roles.VALUE.fullmatch(c.plain) and c.use is not Use.STATUS]
    values = [c for c in values if c.profile.content in _NUMERIC or c.plain == "value"]
    bare = [c for c in free if c.is_measured and not c.name.is_quantity]
    bare = [column for column in bare if not column.name.stem or is_side(column.written)]
    metric = next((c for c in text if roles.METRIC.fullmatch(c.plain) and c.profile.content is Content.TEXT), None)
    if metric is None and values:
        metric = next((column for column in text if column.profile.quantities and column.use is not Use.LABEL), None)
    changed = {}
    if metric and (values or bare):
        changed[metric.place] = metric.becomes(Use.METRIC, "a long table")
    for column in values if changed or any(c.plain != "score" for c in values) else ():
        match = roles.VALUE.fullmatch(column.plain)
        statistic = match and match[1] and ("median" if match[1] == "50" else f"p{match[1]}")
        name = Name(column.name.words, (), column.profile.scale, statistic or None)
        if changed or not column.profile.round or any(roles.UNIT.fullmatch(c.plain) for c in text):
            changed[column.place] = replace(column.becomes(Use.MEASUREMENT, "its name says so"), name=name)
    unit = next((c for c in text if roles.UNIT.fullmatch(c.plain) and (c.profile.units or metric)), None)
    if unit:
        changed[unit.place] = unit.becomes(Use.UNIT, "its cells are units")
    return [changed.get(column.place, column) for column in columns]


def with_one_of_each(columns: Sequence[Column]) -> list[Column]:
    """Of two columns for one thing, the one with the plainest name has it, and the other keeps its own name."""

    def rank(column: Column) -> tuple[bool, bool, int]:
        filled = roles.fills(column.plain)
        return not column.given, column.target != column.key, filled[1] if filled else 9

    models = [c for c in columns if c.target == "model" and not c.given]
    tools = [c for c in models if c.profile.only_tools]  # as lm-eval's `model` is, beside its `model_name`
    if 0 < len(tools) < len(models) and not any(column.target == "tool" for column in columns):
        columns = [c.becomes(Use.LABEL, "each of its cells is a tool", "tool") if c in tools else c for c in columns]
    taken: set[str] = set()
    changed = {}
    for column in sorted((c for c in columns if c.use in LABELLING), key=rank):
        target = next(t for t in (column.target, column.key, f"{column.key}_{column.place}") if t not in taken)
        if target != column.target:
            use = Use.PARAMETER if column.use is Use.LABEL else column.use
            reason = f"another column is the {column.target}"
            changed[column.place] = column.becomes(use, reason, target, column.doubtful)
        taken.add(target)
    return [changed.get(column.place, column) for column in columns]


def with_subjects(columns: Sequence[Column], caption: Caption | None) -> tuple[list[Column], set[int]]:
    """Complete the names that lack a quantity or a unit. Also gives the places that the caption completed."""
    measured = [column for column in columns if column.is_measured and not column.given]
    long = any(column.use is Use.METRIC for column in columns)
    scales: dict[tuple[str, ...], set[Scale]] = defaultdict(set)
    for column in measured:
        scales[column.name.stem] |= {column.name.scale} if column.name.scale else set()
    # Then the caption is about that column, and says nothing of the others.
    met = bool(
        caption and caption.name.unit and any(c.name.terms and c.name.unit is caption.name.unit for c in measured)
    )
    arrays = [column.name for column in measured if column.profile.content is Content.ARRAYS and column.name.terms]
    done, captioned = list(columns), set()
    owner: Name | None = None  # what a bare `std` belongs to: the measurement just before it
    for column in columns:
        name = column.name
        if not column.is_measured or column.given:
            owner = None
            continue
        bare = bool(name.statistic and not name.scale and not long)
        if bare and name.stem and len(scales[name.stem]) == 1:
            name = name.scaled(next(iter(scales[name.stem])))
        elif bare and not name.stem and owner and not (name.statistic == "mean" and owner.statistic in (None, "mean")):
            name = name.after(replace(owner, statistic=None))
        elif caption and not long and (completed := _under(caption, column, met)):
            captioned |= set() if name.is_quantity or not name.stem else {column.place}
            name = completed
        elif bare and not name.stem and len(arrays) == 1:  # the statistics of the samples beside them
            name = name.after(arrays[0])
        done[column.place], owner = replace(column, name=name), name if name.is_quantity or name.stem else None
    return done, captioned


def _under(caption: Caption, column: Column, met: bool) -> Name | None:
    name, above = column.name, caption.name
    if name.terms:
        lacks = not name.scale or name.scale.spelt == "1/s"
        return name.scaled(above.scale) if lacks and above.scale and above.scale.unit is name.unit else None
    if name.scale:
        return name.after(above) if name.scale.unit is above.unit and above.terms and not name.stem else None
    if met and name.stem:
        return None
    if (
        roles.SIZE.fullmatch(column.plain)
        or roles.OUTCOME.fullmatch(column.plain)
        or roles.parameter(column.plain, True)
    ):
        return None
    if caption.from_file_name and name.stem and not column.reason.startswith("its header is one"):
        return None
    return name.after(above)


def with_metrics(columns: Sequence[Column], block: Block | None, tokens: bool) -> list[Column] | None:
    """Name each measurement. None if two would share a name, and there is no `block` to tell if they are one."""
    stems = Counter(column.name.stem for column in columns if column.is_measured)
    done = [
        _named(column, stems[column.name.stem] == 1, tokens) if column.is_measured else column for column in columns
    ]
    sharing = defaultdict(list)
    for column in done:
        if column.is_measured and column.measure:
            sharing[column.measure.metric, column.name.statistic, column.side].append(column)
    for (metric, _, _), alike in sharing.items():
        if len(alike) > 1 and block is None:
            return None
        if len(alike) > 1 and block:
            for column in _told_apart(alike, metric, block):
                done[column.place] = column
    return done


def _named(column: Column, lone: bool, tokens: bool) -> Column:
    name = column.name
    if name.statistic == SPREAD:
        return column.becomes(Use.IGNORED, "a spread other than the standard deviation")
    if column.profile.content is Content.ARRAYS:
        name = replace(name, statistic=None)
    elif lone and name.words[-1:] == ("min",) and name.unit is SECONDS and not name.scale and not column.given:
        name = replace(name, stem=(*name.stem, "min"), statistic=None)  # minutes, as likely as not
    elif name.statistic in ("min", "max") and name.stem and not name.is_speed and not column.given:
        if lone:  # the most memory in use is the result itself, and no statistic of results
            name = replace(name, stem=(name.statistic, *name.stem), statistic=None)
    elif column.profile.spread and not name.statistic:
        name = replace(name, statistic="mean")
    if column.target in ("prompt_tokens", "output_tokens") and not name.is_quantity:
        name = replace(name, stem=(column.target,))
    return replace(column, name=name, measure=column.measure or measure_of(name, tokens=tokens))


def _told_apart(alike: Sequence[Column], metric: str, block: Block) -> list[Column]:
    """Two columns of one quantity keep their own names, unless one is the other in another unit."""
    kept: list[Column] = []
    dropped = []
    for column in sorted(alike, key=lambda c: (not c.given, -len("".join(block.columns[c.place][:_COMPARED_ROWS])))):
        if twin := next((other for other in kept[:8] if not column.given and _are_equal(column, other, block)), None):
            dropped.append(column.becomes(Use.IGNORED, f"it is {twin.written} again"))
        else:
            kept.append(column)
    if len(kept) == 1:
        return dropped
    taken = {metric} if any(column.given for column in kept) else set()
    for column in sorted((c for c in kept if not c.given), key=lambda c: (c.plain != metric, c.place)):
        own = measure_of(column.name, own=True)
        stem = Metric(own.metric).stem
        numbered = replace(own, metric=f"{stem}_{column.place}{own.metric.removeprefix(stem)}")
        dropped.append(replace(column, measure=numbered if own.metric in taken else own))
        taken.add(own.metric)
    return dropped


def _are_equal(one: Column, other: Column, block: Block) -> bool:
    """Within what rounding either to its own digits would change."""
    assert one.measure and other.measure
    pairs = zip(block.columns[one.place][:_COMPARED_ROWS], block.columns[other.place][:_COMPARED_ROWS], strict=True)
    values = [(_interval(a, one.measure), _interval(b, other.measure)) for a, b in pairs if a and b]
    exact = one.name.scale == other.name.scale
    return bool(values) and all(
        a and b and isclose(a[0], b[0], rel_tol=1e-6, abs_tol=0 if exact else max(a[1], b[1])) for a, b in values
    )


def _interval(cell: str, measure: Measure) -> tuple[float, float] | None:
    """A cell's stored value, and half a step of its last digit."""
    if not (found := spelt.figure(cell)):
        return None
    digits = found.number.replace(",", ".").partition(".")[2]
    step = 0 if "e" in found.number.lower() else 0.51 * 10 ** -len(digits)
    return measure.stored(spelt.roughly(found.number)), measure.stored(step)
