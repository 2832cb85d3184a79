"""A TensorFlow timeline of one step, named `...trace_<N>.json` or `...step_<N>.json`. Times are in µs.

{"traceEvents": [{"ph": "X", "name": "Conv2D", "ts": 1000, "dur": 700},
                 {"ph": "X", "name": "Relu", "ts": 1400, "dur": 500}]}

Ops overlap, so a step's time is their span and never their sum. A timeline of another name may merge many steps.
"""

from collections.abc import Iterator
from contextlib import suppress

from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.profiles import torch_trace, traces
from benchlake.ingest.readers.profiles.tensorflow import STEP_NAME, layer_times
from benchlake.ingest.readers.training.steps import duration_s, step_run
from benchlake.ingest.refusals import BadFile
from benchlake.lake.records import Run


def recognise(log: Log) -> bool:
    if not (log.name.endswith(".json") and log.first_line[:1] == "{" and STEP_NAME.search(log.name)):
        return False
    if torch_trace.recognise(log):
        return False
    with suppress(BadFile):
        return '"traceEvents"' in log.head or (len(log.head_bytes) == HEAD_BYTES and "traceEvents" in log.json())
    return False


def read(log: Log) -> Iterator[Run]:
    events = traces.events(log)
    ops = [event for event in events if event.ph == "X"]
    if not ops:
        return
    first = min(op.ts for op in ops)
    span = max(op.ts - first + op.dur for op in ops)
    named = STEP_NAME.search(log.name)  # a format that the user names may bring any name
    step = int(named[1]) if named else None
    yield layer_times(events, step).on(step_run(log, [duration_s(span, "us")], None if step is None else [step]))


READER = Reader(
    "tf_timeline",
    "TensorFlow timeline of one step: *trace_N.json, *step_N.json",
    recognise,
    read,
    gives_way_to=lambda name: [Rival("step_summary", "summary.json", is_part=True)],
    marks=("traceEvents",),
)
