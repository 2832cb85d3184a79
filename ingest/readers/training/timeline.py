"""A TensorFlow timeline of one step, named `...trace_<N>.json` or `...step_<N>.json`. Times are in µs.

{"traceEvents": [{"ph": "X", "name": "Conv2D", "ts": 1000, "dur": 700},
                 {"ph": "X", "name": "Relu", "ts": 1400, "dur": 500}]}

Ops overlap, so a step's time is their span and never their sum. A timeline of another name may merge many steps.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.reader import BadFile, Reader, Rival
from benchlake.ingest.readers.training.steps import duration_s, step_run
from benchlake.ingest.spelling import number
from benchlake.lake.records import Run

_NAME = re.compile(r"(?:trace|step)_(\d{1,15})\.json$")


def recognise(log: Log) -> bool:
    if not (log.name.endswith(".json") and log.first_line[:1] == "{" and _NAME.search(log.name)):
        return False
    with suppress(BadFile):
        return '"traceEvents"' in log.head or (len(log.head_bytes) == HEAD_BYTES and "traceEvents" in log.json())
    return False


def read(log: Log) -> Iterator[Run]:
    ops = [event for event in log.json()["traceEvents"] if event.get("ph") == "X"]
    if not ops:
        return
    starts = [number(str(op["ts"])) for op in ops]
    first = min(starts)
    span = max(start - first + number(str(op["dur"])) for start, op in zip(starts, ops, strict=True))
    step = _NAME.search(log.name)  # a format that the user names may bring any name
    yield step_run(log, [duration_s(span, "us")], [int(step[1])] if step else None)


READER = Reader(
    "tf_timeline",
    "TensorFlow timeline of one step: *trace_N.json, *step_N.json",
    recognise,
    read,
    gives_way_to=lambda name: [Rival("step_summary", "summary.json")],
)
