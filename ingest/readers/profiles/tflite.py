"""The operator profile of TFLite's benchmark_model, as it is printed or as its CSV.

Operator-wise Profiling Info for Regular Benchmark Runs:
============================== Run Order ==============================
    [node type]   [first]   [avg ms]       [%]    [cdf%]   [mem KB]   [times called]   [Name]
        CONV_2D     0.431      0.412   61.000%   61.000%      0.000                1   [stem/Relu]:0

Only `Run Order` lists every node, and only once. The initialisation has such tables too. So have each subgraph and a
delegate's own operators, whose time is also part of the node that called them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.profiles.printed import searched
from benchlake.ingest.readers.profiles.records import LayerTimes, duration, numbered
from benchlake.lake.records import Layer, Run

_TITLE = "= Run Order ="
_CELL = r"[\d.]+(?:e[-+]?\d+)?"
_SHARE = rf"-?(?:{_CELL}|nan|inf)%"
_ROW = re.compile(rf" {_CELL},? (?P<mean>{_CELL}),? {_SHARE},? {_SHARE},? -?{_CELL},? (?:(?P<calls>\d{{1,9}}),? )?")
_COUNT = re.compile(r"Timings \(microseconds\): count=(\d{1,9})")
_CALLS_SUBGRAPHS = re.compile(r"WHILE|IF|CALL_ONCE|STABLEHLO_(?:WHILE|COMPOSITE)")
_DELEGATE = re.compile(r"(?i).*delegate.*")
_DELEGATED = re.compile(r"Delegate/(.*?)(?::\d+)?")
_NO_NODES = ("Invoke", "invoke")  # the whole call
_ROUNDING = 1.05


@dataclass
class _NodeTables:
    """One profile's rows: the primary graph's, and those that lie within some of them."""

    graph: list[Layer] = field(default_factory=list)
    subgraphs: list[Layer] = field(default_factory=list)
    delegated: list[Layer] = field(default_factory=list)
    runs: int | None = None


def profiles(log: Log, text: str, first_line: int) -> Iterator[LayerTimes]:
    for tables in _tables(log, text, first_line) if _TITLE in text else ():
        layers = _opened(log, tables.graph, tables.subgraphs, _CALLS_SUBGRAPHS)
        layers = _opened(log, layers, tables.delegated, _DELEGATE)
        yield LayerTimes([replace(layer, calls=tables.runs and (layer.calls or 0) * tables.runs) for layer in layers])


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


def _tables(log: Log, text: str, first_line: int) -> Iterator[_NodeTables]:
    tables, part, header = _NodeTables(), "graph", None
    for number, line in enumerate(text.split("\n"), first_line):
        if "Profiling Info for" in line or (_TITLE in line and part == "graph" and tables.graph):
            yield tables
            tables, part = _NodeTables(), "initialisation" if "Initialization" in line else "graph"
        if part == "initialisation" or not line.strip():
            continue
        if "===" in line or "Number of nodes executed" in line:
            header = "" if _TITLE in line else None
        elif "Subgraph (index" in line or "Delegate internal" in line:
            part, header = "subgraphs" if "Subgraph" in line else "delegated", None
        elif count := _COUNT.search(line):
            tables.runs, header = tables.runs or int(count[1]), None
        elif header == "":
            header = line
        elif header and "%" in line:
            try:
                layer, within = _node(line, header)
                if layer.operator not in _NO_NODES:
                    getattr(tables, "delegated" if within else part).append(layer)
            except ValueError as error:
                log.skip(number, str(error))
    yield tables


def _node(line: str, header: str) -> tuple[Layer, bool]:
    """Also whether it lies within a delegate's node. XNNPACK's operators stand in place of that node."""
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
    calls = int(row["calls"] or 1)  # in each run, so 0 for a node that ran only in the first
    return Layer(name, operator, 0, duration(row["mean"], "ms") * calls if calls else None, calls), within


def recognise(log: Log) -> bool:
    text = log.head if log.name.endswith(".csv") else searched(log)
    return _TITLE in text and "node type" in text


def read(log: Log) -> Iterator[Run]:
    return numbered(log, (profile.on(Run(tool="benchmark_model")) for profile in profiles(log, log.text(), 1)))


READER = Reader("tflite_profile", "benchmark_model's operator profile, by itself", recognise, read, last_resort=True)
