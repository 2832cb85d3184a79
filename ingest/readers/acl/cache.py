"""The sweep script's cache, `perf_cache.dat`: `"<model> <targets>": {"<n> <i>": [CPU builds, GPU builds, s a build]}`.

{"graph_tiny_2 cpu gpu": {"10 5": [4, 6, 0.62], "20 5": [7, 13, 0.58]},
 "graph_tiny_2 cpu": {}}
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.acl.cells import TARGETS, cell_run, count, device
from benchlake.ingest.refusals import BadFile
from benchlake.lake.records import Run

_SERIES = re.compile(rf"(.+?)\s+({TARGETS})", re.IGNORECASE)
_OPENING = re.compile(rf'\s*\{{\s*"[^"]{{1,200}} {TARGETS}"\s*:\s*\{{\s*(?:\}}|"\d[^" ]* \d)', re.IGNORECASE)


def recognise(log: Log) -> bool:
    return log.first_line[:1] == "{" and _OPENING.match(log.head) is not None


def read(log: Log) -> Iterator[Run]:
    for series, cells in log.json().items():
        if not (match := _SERIES.fullmatch(series)):
            raise BadFile(f"the key '{series[:80]}' does not end in cpu, gpu or cpu gpu. Mend or remove it")
        for cell, values in cells.items():
            try:
                run = _run(match[1], device(match[2]), cell, values)
            except (ValueError, TypeError) as error:
                raise BadFile(
                    f"the cell '{cell[:40]}' of '{series[:80]}' is not "
                    '"n i": [CPU builds, GPU builds, seconds a build]. Mend or remove it'
                ) from error
            # Keys have no order, so a cell's place would not find it again in a cache that has been rewritten.
            yield replace(run, key=f"{series} {cell}")


def _run(model: str, device: str | None, cell: str, values: list[Any]) -> Run:
    n, i = map(count, cell.split())
    cpu, gpu, per_build_s = map(str, values)
    return cell_run(model, device, {"n": n, "i": i}, float(per_build_s) * n, (count(cpu), count(gpu)))


READER = Reader(
    "acl_cache",
    "Arm Compute Library sweep cache: perf_cache.dat",
    recognise,
    read,
    gives_way_to=lambda name: [Rival("acl_cache")],
    marks=('cpu"', 'gpu"'),  # an older copy has some of the same cells
)
