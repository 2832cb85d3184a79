"""Whether a table holds benchmark results. A data set has times and speeds too, and a config has `fps: 30`."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

from benchlake.file_words import SETTING
from benchlake.ingest.decisions import Use
from benchlake.ingest.log import Log
from benchlake.ingest.readers.table import roles
from benchlake.ingest.readers.table.deciding import counts
from benchlake.ingest.readers.table.deciding.columns import LABELLING, Column
from benchlake.ingest.readers.table.deciding.layout import Layout
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.ingest.unread import is_where_results_lie
from benchlake.metrics import BUILT_IN, PER_JOULE, PER_SECOND, SAME_WORDS, SECONDS, TERMS, UNITS
from benchlake.notices import Option, Phrase, some

ENOUGH = 3
PAGES = (".md", ".markdown")
_FOR_THE_PLACE, _FOR_BEING_NAMED = 1, 2
_FILLED = (Content.NUMBERS, Content.ARRAYS, Content.DURATIONS)
_ONLY_LETTERS = bytes(code | 32 if chr(code).isalpha() and code < 128 else 32 for code in range(256))  # in lower case
WORK = re.compile(
    r"(?:.*_)?(?:batch|bs|threads?|workers?|procs|gpus?|precision|dtype|quant\w*|concurrency|kernel|benchmark|algorithm"
    r"|impl\w*|runtime|tokens|optimizer|lr|commit|workload|solver|seq_len)(?:_.*)?"
)
_TELLTALES = {*TERMS, *SAME_WORDS, "value", "mean", "median", "avg", "lat"}
_TELLTALES |= {spelt for unit in UNITS for spelt in unit.spellings if len(spelt) > 1 or spelt == "s"}
_COMPARED = ("tool", "device", "precision")
_GLUED = ("Ms", "Time", "Latency", "Sec", "time", "latency", "f1", "F1", "op1", "op-1", "AP50", "ap50")
_OF_RESULTS = re.compile("result|latenc|timing|throughput|accurac|perplexit")
_OF_A_REPEAT = re.compile(r"(?<![a-z])(?:seed|run|rep|repeat|trial|round)[-_=]?\d+\.json$")
OF_A_CONFIG = re.compile("config|cfg|args|param|setting|option|schema|threshold|budget")
_FEW_COLUMNS = 8
_OF_WORK = roles.words(
    "wall real user sys cpu gpu took taken elapsed exec execution run compute kernel e2e train training infer",
    "inference eval forward backward prefill decode encode load compile build fit predict solve",
)
_OF_A_RECORDING = roles.words("t ts timestamp start begin end stop onset offset position length audio video clip age")
_LAYER = re.compile(r"(?:layer|node)_?(?:name|id)?|layer_?type|exec_?type")
_PART_NAME = re.compile(r"name|(?:op|operator|kernel|function)(?:_?(?:name|type))?|unnamed_0")
_SHARE = re.compile(
    r"(?:(?:self|time|total|cpu|cuda|gpu)_)*(?:pct|percent|percentage)|(?:num_(?:of_)?|n)?calls|instances"
)


def may_name_a_measurement(text: str) -> bool:
    """A cheap look at a header or at keys, which spares most files a closer one."""
    words = text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split()
    return not _TELLTALES.isdisjoint(words) or any(word in text for word in _GLUED)


def names_rivals(header: str) -> bool:
    """As cheap a look, for a header such as `N,Triton,Torch`."""
    return sum(roles.rival(cell) in _COMPARED for cell in re.split("[,;\t]", header[:500])[:20]) > 1


class Standing(NamedTuple):
    """What speaks for a file before it is opened: an option, that the user named it, or its name and folders."""

    points: int
    is_page: bool
    says_results: bool = False  # by its own name
    says_config: bool = False

    @property
    def is_meant(self) -> bool:
        return self.points >= _FOR_BEING_NAMED or self.says_results

    @classmethod
    def of(cls, log: Log) -> Self:
        is_page = log.name.endswith(PAGES)
        if log.hints.format or (log.named and log.hints.values):
            return cls(ENOUGH, is_page)
        points = _FOR_BEING_NAMED if log.named else _FOR_THE_PLACE * is_where_results_lie(log.path)
        is_config = OF_A_CONFIG.search(log.name) is not None
        if not is_config and log.name.endswith(".json") and SETTING.search(log.name):
            return cls(points or _FOR_THE_PLACE, is_page, says_results=True)
        says_results = (points and _OF_RESULTS.search(log.name)) or _OF_A_REPEAT.search(log.name)
        return cls(points, is_page, bool(says_results and not is_config), is_config)


@dataclass(frozen=True)
class Verdict:
    """`doubt` is what to tell the user of a table that is not read, if anything."""

    header: str
    holds_results: bool = False
    doubt: str | None = None


@lru_cache(maxsize=256)
def judge(layout: Layout, standing: Standing, nested: bool) -> Verdict:
    header = ", ".join(column.written for column in layout.columns)[:200]
    filled = [column for column in layout.values if column.profile.content is not Content.NOTHING]
    if standing.points >= ENOUGH:
        return Verdict(header, bool(layout.values))
    hand_written = nested and not standing.is_meant
    own = _points(layout, hand_written)
    if not own and standing.points and not standing.says_config and _points(layout, False) + standing.points >= ENOUGH:
        return Verdict(header, doubt=_unsure(layout))  # a p99 of 120 ms may be a result, or a goal
    # A page's other tables are blank forms, or lists of files.
    if not own or (standing.is_page and not any(own > 1 or column.name.terms for column in filled)):
        return Verdict(header)
    if is_a_profile(layout, nested):
        cause = "it is a profile: its rows are the layers or kernels of one run. To store each as a run, pass {}"
        return Verdict(header, doubt=Phrase(cause, Option("as_", "table")))
    if _lacks_a_header(layout):
        cause = "it has numbers, but no header. Put one on top, or name a column by its place with {}"
        remedy = Phrase(cause, Option("value", {layout.values[0].key: "METRIC:UNIT"}))
        return Verdict(header, doubt=remedy if standing.points else None)
    # A project's pages quote results, which are not the user's own.
    quoted, points = standing.is_page and not standing.points, own + standing.points
    if points >= ENOUGH and not quoted and (standing.is_meant or not _only_gauges(layout)):
        return Verdict(header, True)
    telling = standing.points or any(_weight(c, layout) > 1 or _is_a_time(c) for c in layout.values)
    likely = (telling and points + (not quoted) >= ENOUGH) or (not (quoted or nested) and _looks_measured(layout))
    return Verdict(header, doubt=_unsure(layout) if likely else None)


def _is_a_time(column: Column) -> bool:
    return bool(column.name.terms) and column.name.unit is SECONDS


def _looks_measured(layout: Layout) -> bool:
    """Tools, devices or precisions side by side, or a mean with its spread."""
    sides = {c.side for c in layout.values if c.side and c.side.role in _COMPARED and not c.profile.whole}
    return len(sides) > 1 or any(column.profile.spread and column.name.terms for column in layout.values)


def _unsure(layout: Layout) -> str:
    cause = "it may hold results, under {}, but nothing says so for sure. To read it, name it alone"
    return Phrase(cause, some([column.written or column.key for column in layout.values]))


def _only_gauges(layout: Layout) -> bool:
    """`gpu_util` and `cpu_time` with no unit and no setup, as a monitor's trace or a profile's totals have them."""
    vague = all(not c.name.scale and all(TERMS[word].weight == 1 for word in c.name.terms) for c in layout.values)
    return (
        vague and max(_weight(c, layout) for c in layout.values) == 2 and not any(map(_part_of_setup, layout.columns))
    )


def _lacks_a_header(layout: Layout) -> bool:
    """It needs none if only one column has numbers, and the file's name says what they are."""
    if len(layout.columns) < 2 or layout.rules.values or any(column.written for column in layout.columns):
        return False
    numeric = [column for column in layout.columns if column.profile.content is Content.NUMBERS]
    return not (len(numeric) == 1 and numeric[0].name.terms)


def _points(layout: Layout, hand_written: bool) -> int:
    """Points towards `ENOUGH`, and none without a measurement. A `hand_written` format is one that configs have."""
    if any(column.given for column in layout.values) or (layout.metric and layout.rules.values):
        return ENOUGH
    values = [c for c in layout.values if c.profile.content is not Content.NOTHING or _weight(c, layout) >= ENOUGH]
    if hand_written:
        values = [column for column in values if not column.profile.round and column.profile.content in _FILLED]
        values = [column for column in values if not column.profile.whole or _weight(column, layout) >= ENOUGH]
    weights = sorted((_weight(column, layout) for column in values), reverse=True)
    if not weights or not weights[0]:
        return 0
    setup = min(2, len({_part_of_setup(column) for column in layout.columns} - {None}))
    several = weights[1:2] >= [2] or (len(values) > 1 and all(column.name.terms for column in layout.columns))
    if weights[0] == 1 and (hand_written or not any(column.name.unit for column in values)):
        return 1 + (setup == 2)
    return weights[0] + several + (setup // 2 if hand_written else setup)


def _weight(column: Column, layout: Layout) -> int:
    name, scale = column.name, column.name.scale
    weight = max((TERMS[word].weight for word in name.terms), default=0)
    if layout.depends_on_row(column):
        return max(c.profile.quantities or 2 * bool(c.profile.units) or 1 for c in (layout.metric, layout.unit) if c)
    if scale and column.measure:
        usual = column.reason == counts.OF_UNKNOWN_SPAN or column.measure.metric in BUILT_IN
        usual = usual and column.measure.metric not in ("power_w", "temperature_c")
        if usual:  # a catalogue of songs has a `duration_ms` too, among many other columns
            return 1 if name.stem == ("duration",) and len(layout.columns) > _FEW_COLUMNS else 3
        if scale.unit in (PER_SECOND, PER_JOULE):
            return 3 if scale.counted else max(weight, 1)
        if scale.unit is SECONDS and _is_time_taken(column, layout):
            return 3
        if scale.unit is SECONDS and scale.times == 1:
            return 3 if weight and roles.PHASES.intersection(name.stem) else max(weight, 2 if scale.over > 1 else 1)
    if name.unit is SECONDS and {"inference", "infer", "forward", "train", "training", "exec", "execution"} & {
        *name.stem
    }:
        return 3
    if weight and {"gpu", "cpu", "peak", "used"}.intersection(name.stem):
        return max(weight, 2)
    return weight or int(bool(column.side or name.statistic or column.profile.precise or column.profile.spread))


def _is_time_taken(column: Column, layout: Layout) -> bool:
    """`wall_s`, or `parse_seconds` that varies as measured times do. A recording's `start_s` and `length_s` are not."""
    stem, cells = column.name.stem, column.profile
    if cells.content is Content.NOTHING or _OF_A_RECORDING.intersection(stem):
        return False
    if _OF_WORK.intersection(stem):
        return True
    return len(layout.columns) <= _FEW_COLUMNS and not (cells.whole or cells.round or cells.constant)


def _is_rival(column: Column) -> bool:
    return column.profile.content is Content.TEXT and column.profile.rival is not None


def _part_of_setup(column: Column) -> str | None:
    """What benchmarks vary, and data sets seldom have."""
    if column.side:
        return column.side.role
    if column.use in (Use.ROUND, Use.STEP):
        return "counter"
    if column.use in LABELLING and (column.use is Use.LABEL or _is_rival(column) or WORK.fullmatch(column.plain)):
        return column.target
    return "statistics" if column.is_measured and column.name.statistic in ("std", "p90", "p95", "p99") else None


def is_a_profile(layout: Layout, nested: bool) -> bool:
    """Whether its rows are the layers or kernels of one run, and so no runs. Within a result they need no times."""
    text = [c for c in layout.columns if c.profile.content is Content.TEXT and not c.profile.constant and not c.given]
    timed = any(column.name.unit is SECONDS for column in layout.values)
    if any(column.use is Use.LABEL for column in text) or not (timed or nested):
        return False
    if any(_LAYER.fullmatch(column.plain) and column.plain != "node" for column in text):
        return True
    if any(column.plain in ("module", "module_name") and column.profile.layers for column in text):
        return True
    return any(_PART_NAME.fullmatch(c.plain) for c in text) and any(_SHARE.fullmatch(c.plain) for c in layout.columns)
