"""Someone's own table of layers, or one of a tool such as `nsys stats`: a row for each, with a time that has a unit.

layer,type,time_ms
stem,Conv,0.412

It is one that the reader of tables passes over as a profile, with no doubt which time is meant.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from benchlake.ingest.columnar import Numbers
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers import table as tables
from benchlake.ingest.readers.profiles.records import LayerTimes, mean_pass, numbered
from benchlake.ingest.readers.table.deciding import evidence
from benchlake.ingest.readers.table.deciding.columns import Column, Rules
from benchlake.ingest.readers.table.deciding.layout import decide
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.readers.table.finding import captions, files
from benchlake.ingest.readers.table.finding.tables import Table
from benchlake.ingest.readers.table.labels import label
from benchlake.ingest.readers.table.roles import RUN_COLUMNS
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.ingest.spelling import Measure
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Layer, Run
from benchlake.metrics import SECONDS

_SIGNS = ("layer", "node", "module", "calls", "instances", "percent", "%")
_PART = "layer|node|module|kernel|op"
_NAMES = [re.compile(pattern) for pattern in (f"(?:{_PART}|operator|function)_?name", "name", _PART)]
_OPERATOR = re.compile(r"(?:(?:layer|node|module|op|operator)_?)?type|class|op|operator")
_CALLS = re.compile(r"(?:num_(?:of_)?|n)?calls|instances")
_NO_DURATION = re.compile(r"start|end|begin|stamp|cum|first|percent")
_TOTAL = re.compile(r"(?i)(?:grand )?(?:total|sum|overall)(?:[ _]time)?:?")
_MOST_TABLES = 20
_NEEDS = (
    "a table of layers needs a column of names, such as layer, and exactly one of times with a unit, such as time_ms, "
    "in at most 4 MiB. Rename or remove columns, or split it"
)


def _time_column(columns: Sequence[Column], has_calls: bool) -> Column | None:
    """Beside a count of calls, a mean is of one call, and only the total says how much a row weighs."""
    times = [c for c in columns if c.name.scale and c.name.scale.unit is SECONDS]
    times = [c for c in times if c.profile.content is Content.NUMBERS]
    times = [c for c in times if c.name.statistic in (None, "mean", "median") and not _NO_DURATION.search(c.plain)]
    times = [c for c in times if "self" in c.name.words] or times
    for statistic in (None,) if has_calls else ("mean", "median", None):
        if found := [column for column in times if column.name.statistic == statistic]:
            return found[0] if len(found) == 1 else None
    return None


def _runs(log: Log, table: Table) -> list[Run]:
    """A run for each setting. None for a table that is no profile, or that would take a guess."""
    block, forced = table.block, log.hints.format is not None
    layout = decide(block, Rules(), captions.of(table.above, ""), None)
    texts = [column for column in layout.columns if column.profile.content is Content.TEXT]
    name = next((column for pattern in _NAMES for column in texts if pattern.fullmatch(column.plain)), None)
    name = name or (texts[0] if forced and len(texts) == 1 else None)
    operator = next((column for column in texts if column is not name and _OPERATOR.fullmatch(column.plain)), None)
    has_calls = any(_CALLS.fullmatch(column.plain) for column in layout.columns)
    time = _time_column(layout.columns, has_calls)
    if not (name and time and time.name.scale and (forced or evidence.is_a_profile(layout, table.nested))):
        return []
    names, scale, is_own = block.columns[name.place], time.name.scale, "self" in time.name.words
    if not is_own and any("aten::" in text for text in names):  # torch's operators call each other
        return []
    numbers = Numbers(log, table.delimiter)
    numbers.settle(block, [time.place])
    values = numbers.read(block, time.place, Measure("time_s", scale.times, scale.over))
    operators = block.columns[operator.place] if operator else [""] * len(names)
    settings, counters = (
        [c for c in columns if c is not name and c is not operator and _repeats(names, block.columns[c.place])]
        for columns in (layout.labels, [*layout.counters, *filter(None, [layout.date])])
    )
    found: dict[tuple[str, ...], dict[tuple[str, ...], list[Layer]]] = defaultdict(lambda: defaultdict(list))
    for row, (text, kind, value) in enumerate(zip(names, operators, values, strict=True)):
        if text and not _TOTAL.fullmatch(text) and 0 <= value < math.inf:
            setting, turn = (tuple(block.columns[c.place][row] for c in own) for own in (settings, counters))
            found[setting][turn].append(Layer(text, kind or None, 0, value))
    return [
        _profile(list(passes.values()), is_own, has_calls).on(_labelled(settings, cells))
        for cells, passes in found.items()
    ]


def _repeats(names: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether most layers come again under each of a column's values, as they do for an iteration or a batch size."""
    count = len(set(cells))
    return count > 1 and len(set(zip(names, cells, strict=True))) >= 0.7 * count * len(set(names))


def _labelled(settings: Sequence[Column], cells: Sequence[str]) -> Run:
    params = {column.target: label(column.target, cell) for column, cell in zip(settings, cells, strict=True) if cell}
    columns: dict[str, Any] = {name: params.pop(name) for name in RUN_COLUMNS if name in params}
    return Run(**columns, params=params)


def _profile(passes: list[list[Layer]], is_own: bool, has_calls: bool) -> LayerTimes:
    order = [[layer.name for layer in layers] for layers in passes[-2:]]
    if len(order[-1]) < len(order[0]) and order[0][: len(order[-1])] == order[-1]:  # the last pass was cut short
        passes = passes[:-1]
    layers = mean_pass(passes) if len(passes) > 1 else passes[0]
    # Rows that all come again, with nothing to number them, may be several passes or a stack of equal blocks.
    is_one_pass = not has_calls and 1 in Counter(layer.name for layer in layers).values()
    return LayerTimes(layers if is_own else _less_children(layers), ProfileFacts(passes=1 if is_one_pass else None))


def _less_children(layers: Sequence[Layer]) -> list[Layer]:
    """Each module's own time, where hooks timed `block` as well as `block.conv`."""
    whole: dict[str, float] = defaultdict(float)
    inside: dict[str, float] = defaultdict(float)
    for layer in layers:
        whole[layer.name] += layer.time_s or 0
    for name, time_s in whole.items():
        parent = name[:1000].rpartition(".")[0]
        while parent and parent not in whole:
            parent = parent.rpartition(".")[0]
        inside[parent] += time_s
    return [
        replace(layer, time_s=max(layer.time_s - inside[layer.name] * (layer.time_s / whole[layer.name]), 0))
        if layer.time_s
        else layer
        for layer in layers
    ]


@lru_cache(maxsize=1)  # a file is read straight after it is recognised
def _profiles(log: Log) -> list[tuple[Table, list[Run]]]:
    found = list(islice(files.tables(log, promising=True), _MOST_TABLES + 1))
    if len(found) > _MOST_TABLES or len({table.number for table in found}) < len(found):  # too long for a network
        return []
    return [(table, runs) for table in found if (runs := _runs(log, table))]


def recognise(log: Log) -> bool:
    if not log.name.endswith((*files.SEPARATED, ".json")) or not any(map(log.head[:1024].lower().__contains__, _SIGNS)):
        return False
    try:
        tables.recognise(log)
    except Declined:
        if _profiles(log):
            return True
        raise
    return False


def read(log: Log) -> Iterator[Run]:
    found = _profiles(log)
    if not found:
        raise BadFile(_NEEDS)
    for table, _ in found:
        table.block.report(log)
    runs = [run for _, own in found for run in own]
    return numbered(log, runs) if len(found) > 1 else iter(runs)


READER = Reader(
    "layer_table", "Any CSV or JSON table with a time for each layer", recognise, read, last_resort=True, marks=_SIGNS
)
