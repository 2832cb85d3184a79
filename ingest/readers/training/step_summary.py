"""The `summary.json` of DirectML's TensorFlow samples: step times in ms, sorted, warm-up included.

{"min": 11.0, "max": 398.0, "median": 12.5, "measurements": [11.0, 12.0, 12.5, 398.0]}

Its median is the upper one, so only the measurements are kept.
"""

from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.training.steps import duration_s, step_run
from benchlake.ingest.refusals import BadFile
from benchlake.lake.records import Run

_KEYS = {"min", "max", "median", "measurements"}


def recognise(log: Log) -> bool:
    if log.first_line[:1] != "{" or '"measurements"' not in log.head:
        return False
    try:
        return bool(log.json().keys() >= _KEYS)  # in sorted order, two of the keys follow the long list
    except BadFile:
        return all(f'"{key}"' in log.head for key in _KEYS)


def read(log: Log) -> Iterator[Run]:
    measurements = log.json()["measurements"]
    if not isinstance(measurements, list):
        raise TypeError("its measurements are no list")
    if measurements:
        yield step_run(log, [duration_s(value, "ms") for value in measurements], None)


READER = Reader("step_summary", "DirectML step times: summary.json", recognise, read, marks=('"measurements"',))
