"""The output of `nvidia-smi --query-gpu=... --format=csv`. A poll prints a row for each GPU.

timestamp, index, utilization.gpu [%], memory.used [MiB], power.draw [W]
2025/01/31 14:05:09.250, 0, 87 %, 9120 MiB, 231.40 W
2025/01/31 14:05:09.251, 1, 0 %, 4 MiB, [N/A]
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.monitors.stamps import Stamps
from benchlake.ingest.readers.monitors.trace import INTERVAL, MHZ, MIB, Poll, interval, pieces
from benchlake.ingest.readers.tools.console import may_hold
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.ingest.spelling import integer, number
from benchlake.lake.records import Run
from benchlake.notices import Option, Phrase

# In lower case. Of two columns for one metric, the later here is read.
_COLUMNS = {
    "utilization.gpu [%]": ("gpu_util_pct", 1.0),
    "memory.used [mib]": ("memory_used_bytes", MIB),
    "power.draw.instant [w]": ("power_w", 1.0),
    "power.draw.average [w]": ("power_w", 1.0),
    "power.draw [w]": ("power_w", 1.0),
    "temperature.gpu": ("temperature_c", 1.0),
    "clocks.current.sm [mhz]": ("clock_hz", MHZ),
}
_WITHOUT_UNITS = {name.partition(" ")[0] for name in _COLUMNS} - set(_COLUMNS)
_IDS = ("index", "uuid", "name", "serial")
_UNIQUE = ("pci.bus_id", "pci.bus", "uuid", "serial")
# Two rows that differ in one of these are of two cards.
_TRAITS = ("name", "memory.total [mib]", "vbios_version")
_PLACEHOLDER = re.compile(r"\[.*\]|-|n/a", re.IGNORECASE)
_SIGNS, _MONTHS = (".gpu", ".used ", ".draw", ".sm "), ("/0", "/1")
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_ROW = re.compile(r"\n\d{4}/[01]\d/\d\d \d\d:\d\d:\d\d\.\d+, ")
_ONE_POLL = timedelta(milliseconds=5)
# A query of one card can take tens of ms. Rows that close are of one poll if the polls are several times further apart.
_SLOW_POLL, _BETWEEN_POLLS = timedelta(milliseconds=200), 4
_MOST_CARDS = 16
_NEXT_TIME = (
    "For the next recording: "
    "nvidia-smi --query-gpu=timestamp,index,utilization.gpu,memory.used,power.draw --format=csv -l 1"
)
_UNNUMBERED = Phrase(
    "nothing in it numbers the GPUs, and there may be several. Pass {}. {}", Option("param", {"gpus": "N"}), _NEXT_TIME
)


def recognise(log: Log) -> bool:
    # The header is near the top, unless it is as the tool wrote it, with its units in brackets.
    top = log.head[:384].lower()
    if (_SIGN.search(top) or (may_hold(log, "]") and _SIGN.search(log.head))) and _header(log):
        return True
    row = "/" in top and _ROW.search("\n" + top)
    if row and not any("," in line for line in top[: row.start()].split("\n")):
        raise Declined(
            f"it looks like nvidia-smi's rows, but has no header to tell them apart. Put it on top. {_NEXT_TIME}"
        )
    return False


def read(log: Log) -> Iterator[Run]:
    header = _header(log)
    if header is None:
        raise BadFile(f"no line is a header with a column such as 'utilization.gpu [%]'. {_NEXT_TIME}")
    timed = "timestamp" in header.cells
    if not timed and "interval_s" not in log.labels.params:
        raise Declined(
            Phrase("it has no timestamp column. Pass {}, the seconds between polls. {}", INTERVAL, _NEXT_TIME)
        )
    return pieces(log, Run("nvidia-smi", device="GPU"), _QueryRows(log, header).parse, None if timed else interval(log))


def _header(log: Log) -> delimited.Header | None:
    for line, text in enumerate(log.head.lower().split("\n"), 1):
        header = delimited.find_header(text, _is_header) if any(name in text for name in _COLUMNS) else None
        # Under another separator it was saved again, or is someone's own table with one such column copied in.
        if header and (", " in text or "timestamp" in text or all("." in c or c in _IDS for c in header.cells if c)):
            return replace(header, line=line)
    return None


def _is_header(cells: list[str]) -> bool:
    names = {cell.lower() for cell in cells}
    return not names.isdisjoint(_COLUMNS) and names.isdisjoint(_WITHOUT_UNITS)


class _Rhythm:
    """The times of rows that look alike. Those of one card come evenly, and those of several come in bursts."""

    def __init__(self) -> None:
        self._previous: datetime | None = None
        self._gap = timedelta.max
        self._rows = self._bursts = 0

    def shows_several_cards(self, moment: datetime) -> bool:
        previous, self._previous = self._previous, moment
        if previous is None:
            return False
        before, self._gap = self._gap, abs(moment - previous)
        self._rows += 1
        self._bursts += before < _SLOW_POLL and self._gap > before * _BETWEEN_POLLS
        # One card's log may stall now and then, but not after every few rows.
        return self._gap < _ONE_POLL or self._bursts * _MOST_CARDS >= self._rows


class _QueryRows:
    """Reads rows by the latest header, and tells which GPU each is of."""

    def __init__(self, log: Log, header: delimited.Header) -> None:
        self._log, self._delimiter, self._stamps = log, header.delimiter, Stamps()
        self._gpus = log.labels.params.get("gpus")
        if self._gpus is not None and (type(self._gpus) is not int or self._gpus < 1):
            raise BadFile(Phrase("{} must be a whole number above 0", Option("param", {"gpus": str(self._gpus)})))
        self._ids: dict[str, int] = {}
        self._turn, self._had_unit = -1, False
        self._rhythms: dict[int, _Rhythm] = defaultdict(_Rhythm)
        self._value = lru_cache(maxsize=2**16)(self._read_value)
        self._use(header.cells)
        self._decimal = delimited.decimal_mark(log, self._delimiter, self._first_values())

    def _use(self, header: list[str]) -> None:
        self._width = len(header)
        self._places = {cell.lower(): place for place, cell in enumerate(header)}
        self._columns = {
            metric: (self._places[name], _unit(name), scale)
            for name, (metric, scale) in _COLUMNS.items()
            if name in self._places
        }
        self._last_unit = _unit(header[-1].lower())

    def _first_values(self) -> Iterator[tuple[int, str]]:
        for line, text in enumerate(self._log.head.split("\n"), 1):
            if len(cells := delimited.split(text, self._delimiter)) >= self._width:
                yield from ((line, cells[place]) for place, _, _ in self._columns.values())

    def parse(self, line: str) -> Poll | None:
        cells = delimited.split(line, self._delimiter)
        while cells and not cells[-1] and (len(cells) > self._width or not any(cells)):
            cells.pop()
        if not cells:
            return None
        if not cells[0][:1].isdigit() and _is_header(cells):
            self._use(cells)
            return None
        if not any(cell[:1].isdigit() or _PLACEHOLDER.fullmatch(cell) for cell in cells):
            raise ValueError("it is no row of readings")
        # A row that is cut short takes its turn too, or all later rows would go to the wrong GPUs.
        self._turn += len(cells) >= min(2, self._width)
        self._check_whole(cells)
        moment = self._stamps.read(cells[self._places["timestamp"]]) if "timestamp" in self._places else None
        poll, index = self._whose(cells, moment)
        gpu = f"gpu{index}"
        values = {
            (gpu, metric): value * scale
            for metric, (place, unit, scale) in self._columns.items()
            if (value := self._value(cells[place], unit)) is not None
        }
        return Poll(moment, gpu, values, poll)

    def _check_whole(self, cells: list[str]) -> None:
        if len(cells) != self._width:
            raise ValueError(f"{len(cells)} cells, where the header has {self._width}")
        if self._last_unit and cells[-1][:1].isdigit():
            had_unit, self._had_unit = self._had_unit, cells[-1].lower().endswith(self._last_unit)
            if had_unit and not self._had_unit:
                raise ValueError(f"it is cut short: '{cells[-1][:40]}' lacks the unit that the row above has")

    def _read_value(self, cell: str, unit: str) -> float | None:
        if not cell.lstrip("+-.,")[:1].isdigit():  # such as [N/A]
            return None
        text = cell.lower().removesuffix(unit)
        return number(text, self._decimal or ("," if self._delimiter == ";" and "," in text else None))

    def _whose(self, cells: list[str], moment: datetime | None) -> tuple[int | None, int]:
        """The number of the poll, where rows are dealt in turn, and that of the GPU."""
        if "index" in self._places:
            return None, integer(cells[self._places["index"]].replace(",", "."))
        for name in _UNIQUE:
            if name in self._places and not _PLACEHOLDER.fullmatch(card := cells[self._places[name]]):
                return None, self._ids.setdefault(card, len(self._ids))
        if isinstance(self._gpus, int):
            return divmod(self._turn, self._gpus)
        traits = "\n".join(cells[self._places[name]] for name in _TRAITS if name in self._places)
        index = self._ids.setdefault(traits, len(self._ids))
        if not moment or self._rhythms[index].shows_several_cards(moment):
            raise Declined(_UNNUMBERED)
        return None, index


def _unit(name: str) -> str:
    return name.partition(" [")[2].removesuffix("]")


READER = Reader("nvidia_smi_csv", "nvidia-smi --query-gpu=... --format=csv", recognise, read, marks=_SIGNS + _MONTHS)
