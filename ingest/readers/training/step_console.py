"""What DirectML's TensorFlow samples print: a step a line, in any order. `Train Step` gives an accuracy, not a time.

Train Step 1    :  0.25
cifar_trace_1.json duration : 9.5 ms
cifar_trace_0.json duration : 310.5 ms
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.training.steps import duration_s, step_run
from benchlake.lake.records import Run

_MARK = ".json duration"
_STEP = re.compile(r"_(\d{1,15})\.json duration\s*:\s*(\S+)\s*ms\b")
_ACCURACY = re.compile(r"Train Step \d+\s*:")


def recognise(log: Log) -> bool:
    if ":" not in log.head:
        return False
    if _MARK in log.head:
        return _STEP.search(log.head) is not None
    # The times come after training, so a long run's accuracies fill the head.
    long_training = len(log.head_bytes) == HEAD_BYTES and _ACCURACY.search(log.head, len(log.head) - 500)
    return bool(long_training) and any(_STEP.search(line) for _, line in log.lines())


def read(log: Log) -> Iterator[Run]:
    times_s: dict[int, float] = {}
    for number, line in log.lines():
        if _MARK not in line:
            continue
        try:
            step, time_s = _step(line)
        except ValueError as error:
            log.skip(number, str(error))
            continue
        if step in times_s:
            yield _run(log, times_s)
            times_s = {}
        times_s[step] = time_s
    if times_s:
        yield _run(log, times_s)


def _step(line: str) -> tuple[int, float]:
    if not (match := _STEP.search(line)):
        raise ValueError(f"'{line[-60:]}' is not like 'cifar_trace_3.json duration : 24.5 ms'")
    return int(match[1]), duration_s(match[2], "ms")


def _run(log: Log, times_s: dict[int, float]) -> Run:
    steps = sorted(times_s)
    return step_run(log, [times_s[step] for step in steps], steps)


READER = Reader("step_console", "DirectML step times: console output", recognise, read, marks=(_MARK,))
