"""What the sweep script prints: a heading a series, then `<n> <i> <total seconds>` a cell.

graph_tiny_2 cpu gpu
10 5 6.2
20 5 11.6
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.acl.cells import TARGETS, cell_run, count, device
from benchlake.ingest.spelling import NUMBER
from benchlake.lake.records import Run

_OPENING_CHARS = 400  # room for a shell prompt or a title above the first heading
_HEADING_END = re.compile(r"pu[ \t]*\n")  # a far quicker search than for a whole heading
_HEADING = re.compile(rf"^[ \t]*(\S+)[ \t]+({TARGETS})[ \t]*$", re.IGNORECASE | re.MULTILINE)
_CELL = re.compile(rf"^[ \t]*({NUMBER})[ \t]+({NUMBER})[ \t]+({NUMBER}|inf|nan)[ \t]*$", re.MULTILINE)


def recognise(log: Log) -> bool:
    if not _HEADING_END.search(log.head[:_OPENING_CHARS].lower()):
        return False
    heading = _HEADING.search(log.head, 0, _OPENING_CHARS)
    return heading is not None and _CELL.search(log.head, heading.end(), 2 * _OPENING_CHARS) is not None


def read(log: Log) -> Iterator[Run]:
    heading = None
    seen: set[tuple[int, int]] = set()
    after_bad_line = False
    for number, line in log.lines():
        if match := _HEADING.match(line):
            heading, seen, after_bad_line = match, set(), False
        elif heading or seen or _CELL.match(line):
            try:
                n, i, total_s = _cell(line)
                # Cells that start over after a bad line: it was their heading, and they belong to an unknown series.
                if heading is None or (after_bad_line and (n, i) in seen):
                    heading = None
                    raise ValueError("this cell's heading, such as 'graph_tiny_2 cpu', is missing or damaged")
            except ValueError as error:
                log.skip(number, str(error))
                after_bad_line = True
                continue
            seen.add((n, i))
            yield cell_run(heading[1], device(heading[2]), {"n": n, "i": i}, total_s)


def _cell(line: str) -> tuple[int, int, float]:
    if not (match := _CELL.match(line)):
        raise ValueError(f"'{line[:60]}' is neither a heading nor the three numbers n, i and seconds")
    return count(match[1]), count(match[2]), float(match[3])


READER = Reader(
    "acl_sweep_log",
    "Arm Compute Library sweep output: perf_results.log",
    recognise,
    read,
    gives_way_to=lambda name: [Rival("acl_cache")],
    marks=("cpu", "gpu"),
)
