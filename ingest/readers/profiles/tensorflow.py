"""The ops of a TensorFlow timeline. Times are in µs.

{"traceEvents": [{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "/job:localhost/cpu:0 Compute"}},
                 {"ph": "X", "cat": "Op", "pid": 1, "ts": 910, "dur": 412, "args": {"name": "stem", "op": "Conv2D"}}]}

An op that ran on a GPU is there three times: its launch, its kernels on their stream, and those again on `stream:all`.
"""

import re
from collections import Counter
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.profiles import traces
from benchlake.ingest.readers.profiles.records import LayerTimes, numbered
from benchlake.ingest.readers.profiles.traces import Clock, Id, LayerSums, TraceEvent, text
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Run

STEP_NAME = re.compile(r"(?:trace|step)_(\d{1,15})\.json$")
_START = "_SOURCE"


def _clocks(events: list[TraceEvent]) -> dict[Id, Clock | None]:
    """By process. None for one that repeats another's ops."""
    names = {e.pid: str(e.args.name) for e in events if e.ph == "M" and e.name == "process_name"}
    gathered = any("stream:all" in name for name in names.values())
    placed = any("/job:" in name for name in names.values())

    def clock(name: str) -> Clock | None:
        if "stream:all" in name or "/memcpy" in name:
            return "device"
        if "/stream:" in name:
            return None if gathered else "device"
        return None if placed and name.startswith("/host:") else "host"

    return {pid: clock(name) for pid, name in names.items()}


def _starts(ops: list[TraceEvent]) -> list[float]:
    """Of the steps that were merged into one file: each device starts each step anew, and runs the same ops again."""
    starts: list[float] = []
    started: set[Id] = set()
    for op in ops:
        if op.args.name == _START:
            if op.pid in started or not starts:
                starts.append(op.ts)
                started.clear()
            started.add(op.pid)
    calls = Counter(op.args.name for op in ops)
    return starts if sum(count == len(starts) for count in calls.values()) > len(calls) / 2 else []


def layer_times(events: list[TraceEvent], step: int | None = None) -> LayerTimes:
    """The mean of the steps after the first, or the one step whose number is given."""
    clocks = _clocks(events)
    ops = [e for e in traces.spans(events) if e.cat == "Op" and clocks.get(e.pid, "host")]
    starts = _starts([op for op in ops if clocks.get(op.pid) != "device"]) if step is None else []
    ops = [op for op in ops if op.ts >= starts[1]] if len(starts) > 1 else ops
    sums = LayerSums()
    for op in ops:
        operator = text(op.args.op) or op.name
        if op.args.name != _START:
            name = (text(op.args.name) or op.name).removesuffix(f":{operator}")
            sums.add(op.dur, name, operator, clocks.get(op.pid) or "host")
    span = max(op.end for op in ops) - ops[0].ts if ops and len(starts) < 2 else 0
    totals = dict.fromkeys(("host", "device"), span / 1e6) if span else {}
    return LayerTimes(list(sums.layers(max(len(starts) - 1, 1))), ProfileFacts(totals, cold=step == 0))


def recognise(log: Log) -> bool:
    if log.first_line[:1] != "{" or '"traceEvents"' not in log.head or STEP_NAME.search(log.name):
        return False
    return '"Allocators"' in log.head and ' Compute"' in log.head


def read(log: Log) -> Iterator[Run]:
    return numbered(log, [layer_times(traces.events(log)).on(Run(tool="tensorflow"))])


READER = Reader(
    "tf_profile", "A TensorFlow timeline whose name gives no step", recognise, read, marks=('"Allocators"',)
)
