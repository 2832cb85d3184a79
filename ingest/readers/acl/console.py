"""What a `graph_*_2` program prints. Each process repeats the header, and the program exits 0 even when it fails.

CPU:1, GPU:0, Images:10
Completed CPU: 10 inferences
0.62 per image
0.124 per inference
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.acl.cells import cell_run, count, device
from benchlake.ingest.spelling import NUMBER
from benchlake.lake.records import Run

_HEADER = re.compile(rf"CPU: *({NUMBER}), *GPU: *({NUMBER}), *Images: *({NUMBER})[ \t]*$", re.MULTILINE)
_COMPLETED = re.compile(rf"Completed (CPU|GPU): *({NUMBER}) inferences")
_TIME = re.compile(rf"({NUMBER}|-?inf|-?nan) +per (image|inference)")


@dataclass
class _Printed:
    """What one start of the program has printed so far."""

    workers: tuple[str, ...]
    n: int
    builds: dict[str, int] = field(default_factory=dict)
    seconds_per: dict[str, float] = field(default_factory=dict)
    build_failed: bool = False

    def note(self, line: str) -> None:
        if match := _TIME.fullmatch(line):
            if match[2] in self.seconds_per or "inference" in self.seconds_per:
                raise ValueError("this time's header, such as 'CPU:1, GPU:0, Images:10', is missing or damaged")
            self.seconds_per[match[2]] = float(match[1])
        elif self.seconds_per:
            return  # the program has ended
        elif match := _COMPLETED.search(line):
            self.builds[match[1]] = count(match[2])
        elif "Test FAILED" in line:
            self.build_failed = True

    def run(self) -> Run:
        image, inference = (self.seconds_per.get(name, math.nan) for name in ("image", "inference"))
        timed = 0 < image < math.inf and 0 < inference < math.inf and math.isfinite(image / inference)
        params = {"n": self.n, "i": round(image / inference)} if timed else {"n": self.n}
        builds = (self.builds.get("CPU", 0), self.builds.get("GPU", 0))
        return cell_run(None, device(" ".join(self.workers)), params, image * self.n, builds, self._error(timed))

    def _error(self, timed: bool) -> str | None:
        if self.build_failed:
            return "a build failed (Test FAILED)"
        if lost := [worker for worker in self.workers if worker not in self.builds]:
            return f"the {lost[0]} worker did not complete"
        return None if timed and self.workers else "a time is missing or not finite"


def recognise(log: Log) -> bool:
    return "G" in log.head and "Images:" in log.head and _HEADER.search(log.head) is not None


def read(log: Log) -> Iterator[Run]:
    printed = None
    for number, line in log.lines():
        try:
            if header := _HEADER.search(line):
                workers = tuple(name for name, flag in (("CPU", header[1]), ("GPU", header[2])) if count(flag))
                fresh = _Printed(workers, count(header[3]))
                if printed is None:
                    printed = fresh
                elif printed.seconds_per or (printed.workers, printed.n) != (fresh.workers, fresh.n):
                    yield printed.run()
                    printed = fresh
            elif printed:
                printed.note(line)
        except ValueError as error:
            log.skip(number, str(error))
    if printed:
        yield printed.run()


READER = Reader("acl_console", "Arm Compute Library graph_*_2 console output", recognise, read, marks=("Images:",))
