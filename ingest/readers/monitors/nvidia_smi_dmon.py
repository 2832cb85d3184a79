"""The output of `nvidia-smi dmon`. The columns vary, and the header repeats and may first come after some rows.

# gpu    pwr  gtemp     sm    mem   pclk
# Idx      W      C      %      %    MHz
    0    212     64     97     41   1860
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.monitors.stamps import Stamps, clocks_went_back
from benchlake.ingest.readers.monitors.trace import MHZ, MIB, Poll, interval, pieces
from benchlake.ingest.readers.tools.console import may_hold
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import integer, number
from benchlake.lake.records import Run

# `mem` is the time that memory was busy, not the memory in use.
_COLUMNS = {
    "sm": ("gpu_util_pct", 1.0),
    "fb": ("memory_used_bytes", MIB),
    "pwr": ("power_w", 1.0),
    "temp": ("temperature_c", 1.0),
    "gtemp": ("temperature_c", 1.0),
    "pclk": ("clock_hz", MHZ),
}


def recognise(log: Log) -> bool:
    return may_hold(log, "#") and (" Idx" in log.head or "idx" in log.head[:256].lower()) and bool(_header(log))


def read(log: Log) -> Iterator[Run]:
    names = _header(log)
    if not names:
        raise BadFile("no line is a header such as '# gpu pwr gtemp sm', with '# Idx' below it")
    interval_s = None if "time" in names else interval(log)
    return pieces(log, Run("nvidia-smi", device="GPU"), _DmonRows(names).parse, interval_s, dated="date" in names)


def _words(line: str) -> list[str]:
    """`--format csv` puts a comma behind each."""
    return line.lower().replace(", ", " ").replace("#", " ").split()


def _header(log: Log) -> list[str]:
    comments = (_words(line) for line in log.head.split("\n") if line.lstrip().startswith("#"))
    # A header with pid is that of pmon.
    headers = (names for names, units in pairwise(comments) if "gpu" in names and "idx" in units)
    return next((names for names in headers if "pid" not in names), [])


class _DmonRows:
    def __init__(self, names: list[str]) -> None:
        self._names, self._stamps = names, Stamps()
        self._previous, self._days = datetime.min, timedelta()

    def parse(self, line: str) -> Poll | None:
        cells = _words(line)
        if "#" in line and ("gpu" in cells or "idx" in cells):
            self._names = self._names if "idx" in cells else cells
            return None
        if len(cells) != len(self._names):
            raise ValueError(f"{len(cells)} cells, where the header has {len(self._names)}")
        row = dict(zip(self._names, cells, strict=True))
        gpu = f"gpu{integer(row['gpu'])}"
        values = {
            (gpu, metric): number(row[name]) * scale
            for name, (metric, scale) in _COLUMNS.items()
            if row.get(name, "").lstrip("+-")[:1].isdigit()
        }
        return Poll(self._moment(row) if "time" in row else None, gpu, values)

    def _moment(self, row: dict[str, str]) -> datetime:
        if date := row.get("date"):
            return self._stamps.read(f"{date[:4]}-{date[4:6]}-{date[6:]} {row['time']}")
        moment = self._stamps.read(f"2000-01-01 {row['time']}")
        if moment < self._previous and not clocks_went_back(self._previous, moment):  # midnight has passed
            self._days += timedelta(days=1)
        self._previous = moment
        return moment + self._days


READER = Reader("nvidia_smi_dmon", "nvidia-smi dmon", recognise, read, marks=("Idx",))
