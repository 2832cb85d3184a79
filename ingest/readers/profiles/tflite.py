"""The operator profile of TFLite's benchmark_model, as it is printed or as its CSV.

Operator-wise Profiling Info for Regular Benchmark Runs:
============================== Run Order ==============================
    [node type]   [first]   [avg ms]       [%]    [cdf%]   [mem KB]   [times called]   [Name]
        CONV_2D     0.431      0.412   61.000%   61.000%      0.000                1   [stem/Relu]:0

Only `Run Order` lists every node, and only once. The initialisation has such tables too. So have each subgraph and a
delegate's own operators, whose time is also part of the node that called them. Where the banners were lost,
the first table of each part is taken for its `Run Order`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.profiles.printed import searched
from benchlake.ingest.readers.profiles.records import LayerTimes, duration, numbered
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Layer, Run

_TITLE = "= Run Order ="
_HEADER = re.compile(r"node type\]?[\s,]+(?:\[?start\]?[\s,]+)?\[?first\]?[\s,]+\[?avg.ms")
_CELL = r"[\d.]+(?:e[-+]?\d+)?"
_SHARE = rf"-?(?:{_CELL}|nan|inf)%"
_ROW = re.compile(
    rf" {_CELL},? (?P<mean>{_CELL}),? (?P<share>{_SHARE}),? {_SHARE},? -?{_CELL},? (?:(?P<calls>\d{{1,9}}),? )?"
)
_PASS = re.compile(r"\b(?:curr|avg)=(\d{1,12}(?:\.\d+)?(?:e\+0\d)?)")  # there is no `avg` where all runs took as long
_COUNT = re.compile(r"Timings \(microseconds\): count=(\d{1,9})")
_CALLS_SUBGRAPHS = re.compile(r"WHILE|IF|CALL_ONCE|STABLEHLO_(?:WHILE|COMPOSITE)")
_DELEGATE = re.compile(r"(?i).*delegate.*")
_DELEGATED = re.compile(r"Delegate/(.*?)(?::\d+)?")
_NO_NODES = ("Invoke", "invoke")  # the whole call
_ROUNDING = 1.05
_WHOLE_PCT = 99
_HALF_DIGIT_S = 5e-7


@dataclass
class _NodeTables:
    """One profile's rows: the primary graph's, and those that lie within some of them."""

    graph: list[Layer] = field(default_factory=list)
    subgraphs: list[Layer] = field(default_factory=list)
    delegated: list[Layer] = field(default_factory=list)
    runs: int | None = None
    total_s: float | None = None
    listed_pct: float = 0


def profiles(log: Log, text: str, first_line: int) -> Iterator[LayerTimes]:
    """Of a whole log, whose latency is a better measure of a pass than the profile's own."""
    return (replace(found, facts=replace(found.facts, total_s={})) for found in _profiles(log, text, first_line))


def _profiles(log: Log, text: str, first_line: int) -> Iterator[LayerTimes]:
    has_banners = _TITLE in text
    for tables in _tables(log, text, first_line, has_banners) if "node type" in text else ():
        layers = _opened(log, tables.graph, tables.subgraphs, _CALLS_SUBGRAPHS)
        layers = _opened(log, layers, tables.delegated, _DELEGATE)
        layers = [replace(layer, calls=(layer.calls or 0) * (tables.runs or 0) or None) for layer in layers]
        totals = {"": tables.total_s} if tables.total_s else {}
        yield LayerTimes(layers, ProfileFacts(totals, partial=not has_banners and tables.listed_pct < _WHOLE_PCT))


def _opened(log: Log, layers: list[Layer], children: list[Layer], is_parent: re.Pattern[str]) -> list[Layer]:
    """With the children after their parent, which keeps what is left of its time. The log does not name the parent."""
    parents = [layer for layer in (*layers, *children) if is_parent.fullmatch(layer.operator or "")]
    if not children or not parents:
        return layers + children
    parent, inside = parents[0], sum(child.time_s or 0 for child in children)
    if len(parents) > 1 or parent not in layers or inside > _ROUNDING * (parent.time_s or 0):
        log.say(f"the operators within {parent.operator} are left out: the log does not say whose time they are")
        return layers
    place, own = layers.index(parent), max((parent.time_s or 0) - inside, 0)
    return [*layers[:place], replace(parent, time_s=own), *children, *layers[place + 1 :]]


def _tables(log: Log, text: str, first_line: int, has_banners: bool) -> Iterator[_NodeTables]:
    tables, part, header = _NodeTables(), "graph", None
    is_first = True  # the next table, of its part
    uneven: list[tuple[list[Layer], int, float]] = []  # the nodes that some runs lack: their list, place and share
    for number, line in enumerate(text.split("\n"), first_line):
        starts = _TITLE in line if has_banners else is_first and _HEADER.search(line) is not None
        if "Profiling Info for" in line or (starts and part == "graph" and tables.graph):
            yield tables
            tables, part = _NodeTables(), "initialisation" if "Initialization" in line else "graph"
            is_first, uneven = True, []
        if part == "initialisation" or not line.strip():
            continue
        if starts:
            header, is_first = "" if has_banners else line, False
        elif "===" in line or "Number of nodes executed" in line or (header and "ode type" in line):
            header, is_first = None, is_first and "Top by" not in line
        elif "Subgraph (index" in line or "Delegate internal" in line:
            part, header, is_first = "subgraphs" if "Subgraph" in line else "delegated", None, True
        elif count := _COUNT.search(line):
            tables.runs, header, is_first = tables.runs or int(count[1]), None, True
            if timed := _PASS.findall(line):
                _spread(uneven, pass_s := duration(timed[-1], "us"))
                if part == "graph" and not tables.delegated:  # it would count those twice
                    tables.total_s = tables.total_s or pass_s
            uneven = []
        elif header == "":
            header = line
        elif header and "%" in line:
            try:
                layer, within, share_pct = _node(line, header)
                tables.listed_pct += share_pct * (part == "graph")
                if layer.operator not in _NO_NODES:
                    (layers := getattr(tables, "delegated" if within else part)).append(layer)
                    uneven += [] if layer.calls else [(layers, len(layers) - 1, share_pct)]
            except ValueError as error:
                log.skip(number, str(error))
    yield tables


def _spread(uneven: list[tuple[list[Layer], int, float]], pass_s: float) -> None:
    """A node that ran in few of the runs costs a pass its share, and not the mean of its calls."""
    for layers, place, share_pct in uneven:
        time_s = pass_s * share_pct / 100
        if _ROUNDING * time_s + _HALF_DIGIT_S < (layers[place].time_s or 0):
            layers[place] = replace(layers[place], time_s=time_s)


def _node(line: str, header: str) -> tuple[Layer, bool, float]:
    """Also whether it lies within a delegate's node, and its share. XNNPACK's operators stand in place of that node."""
    if header.partition("[node type]")[0].strip() and "\t" in header:  # a logger's words before each line
        line = line.partition("\t")[2]
    line = " ".join(line.split())
    if (row := _ROW.search(line)) is None:
        raise ValueError("it is not a node's type, times and name")
    operator, name = line[: row.start()].rstrip(","), line[row.end() :]
    if "start" in header:
        operator = operator.rpartition(" ")[0].rstrip(",")
    within = operator == "DelegateOpInvoke"
    if within and (named := _DELEGATED.fullmatch(name)):
        operator = named[1]
    calls = int(row["calls"] or 1)  # in each run and rounded down, so 0 for a node that missed even one
    time_s, share_pct = duration(row["mean"], "ms"), float(row["share"].rstrip("%"))
    layer = Layer(name, operator, 0, time_s * calls if calls else time_s or None, calls)
    return layer, within, share_pct if 0 <= share_pct <= 100 else 100


def recognise(log: Log) -> bool:
    text = log.head if log.name.endswith(".csv") else searched(log)
    return "node type" in text and (_TITLE in text or _HEADER.search(text) is not None)


def read(log: Log) -> Iterator[Run]:
    return numbered(log, (profile.on(Run(tool="benchmark_model")) for profile in _profiles(log, log.text(), 1)))


READER = Reader(
    "tflite_profile",
    "benchmark_model's operator profile, by itself",
    recognise,
    read,
    last_resort=True,
    marks=("node type",),
)
