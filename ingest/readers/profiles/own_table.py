"""Someone's own table of layers, or one of a tool such as `nsys stats`: a row for each, with a time that has a unit.

layer,type,time_ms
stem,Conv,0.412

It is one that the reader of tables passes over as a profile, with each name once, and no doubt which time is meant.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from benchlake.ingest.columnar import Numbers
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers import table as tables
from benchlake.ingest.readers.profiles.records import LayerTimes, numbered
from benchlake.ingest.readers.table.deciding import evidence
from benchlake.ingest.readers.table.deciding.columns import Column, Rules
from benchlake.ingest.readers.table.deciding.layout import decide
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.readers.table.finding import captions, files
from benchlake.ingest.readers.table.finding.tables import Table
from benchlake.ingest.refusals import Declined
from benchlake.ingest.spelling import Measure
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Layer, Run
from benchlake.metrics import SECONDS

_SIGN = re.compile(r"layer|node|calls|instances|percent|%")
_NAMES = [re.compile(p) for p in (r"(?:layer|node|op|operator|kernel|function)_?name", "name", "layer|node|kernel|op")]
_OPERATOR = re.compile(r"(?:(?:layer|node|op|operator)_?)?type|op|operator")
_CALLS = re.compile(r"(?:num_(?:of_)?|n)?calls|instances")
_NO_DURATION = re.compile(r"start|end|begin|stamp|cum|first|percent")
_TOTAL = re.compile(r"(?i)(?:grand )?(?:total|sum|overall)(?:[ _]time)?:?")
_MOST_TABLES = 20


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


def _profile(log: Log, table: Table) -> LayerTimes:
    """Empty for a table that is no profile, or that would take a guess."""
    layout = decide(table.block, Rules(), captions.of(table.above, ""), None)
    texts = [column for column in layout.columns if column.profile.content is Content.TEXT]
    name = next((column for pattern in _NAMES for column in texts if pattern.fullmatch(column.plain)), None)
    operator = next((column for column in texts if column is not name and _OPERATOR.fullmatch(column.plain)), None)
    has_calls = any(_CALLS.fullmatch(column.plain) for column in layout.columns)
    time = _time_column(layout.columns, has_calls)
    if not (name and time and time.name.scale and evidence.is_a_profile(layout, table.nested)):
        return LayerTimes()
    block, scale = table.block, time.name.scale
    names = block.columns[name.place]
    # torch's operators call each other, and only their own times can be added.
    if len(set(names)) < len(names) or ("self" not in time.name.words and any("aten::" in text for text in names)):
        return LayerTimes()
    numbers = Numbers(log, table.delimiter)
    numbers.settle(block, [time.place])
    values = numbers.read(block, time.place, Measure("time_s", scale.times, scale.over))
    operators = block.columns[operator.place] if operator else [""] * len(names)
    rows = {
        text: (kind, value)
        for text, kind, value in zip(names, operators, values, strict=True)
        if text and not _TOTAL.fullmatch(text) and 0 <= value < math.inf
    }
    inside = {} if "self" in time.name.words else _children(rows)
    layers = [Layer(text, kind or None, 0, max(value - inside.get(text, 0), 0)) for text, (kind, value) in rows.items()]
    return LayerTimes(layers, ProfileFacts(passes=None if has_calls else 1))


def _children(rows: dict[str, tuple[str, float]]) -> dict[str, float]:
    """The time within each module, where hooks timed `block` as well as `block.conv`."""
    inside: dict[str, float] = defaultdict(float)
    for name, (_, time_s) in rows.items():
        parent = name[:1000].rpartition(".")[0]
        while parent and parent not in rows:
            parent = parent.rpartition(".")[0]
        inside[parent] += time_s
    return inside


@lru_cache(maxsize=1)  # a file is read straight after it is recognised
def _profiles(log: Log) -> list[tuple[Table, LayerTimes]]:
    found = list(islice(files.tables(log, promising=True), _MOST_TABLES + 1))
    if len(found) > _MOST_TABLES or len({table.number for table in found}) < len(found):  # too long for a network
        return []
    return [(table, profile) for table in found if (profile := _profile(log, table)).layers]


def recognise(log: Log) -> bool:
    if not log.name.endswith((*files.SEPARATED, ".json")) or not _SIGN.search(log.head[:1024].lower()):
        return False
    try:
        tables.recognise(log)
    except Declined:
        if _profiles(log):
            return True
        raise
    return False


def read(log: Log) -> Iterator[Run]:
    for table, _ in _profiles(log):
        table.block.report(log)
    return numbered(log, (profile.on(Run()) for _, profile in _profiles(log)))


READER = Reader("layer_table", "Any CSV or JSON table with a time for each layer", recognise, read, last_resort=True)
