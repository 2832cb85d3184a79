"""The report of GNU's or BusyBox's `time -v`. Each is of one process, so a command's reports are its rounds.

Command being timed: "make -j 2"
Elapsed (wall clock) time (h:mm:ss or m:ss): 1:02.50
Maximum resident set size (kbytes): 51200
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import ENDS_EARLY
from benchlake.ingest.readers.harnesses.markers import is_console_with
from benchlake.ingest.readers.harnesses.processes import Process, as_rounds
from benchlake.ingest.readers.labels import PROCESS_MEMORY, numbered, saved_as
from benchlake.ingest.readers.tools.console import Passage
from benchlake.lake.records import Run

_MARKER = "Command being timed: "
_CLOCK = "Elapsed (wall clock) time"
# Lines in the order of a report. People trim reports, so the next begins wherever the order starts again.
_LANDMARKS = re.compile(
    r"(Command (?:exited with non-zero status|(?:terminated|stopped) by signal))|(Command being timed:)"
    r"|(User time \(seconds)|(Elapsed \(wall clock)|(Maximum resident set size)"
)
_ELAPSED = r"Elapsed \(wall clock\) time \(h:mm:ss or m:ss\): *(\d+(?::\d\d)+(?:[.,]\d+)?|\d+[hm](?: \d+m)? [\d.]+s)"
# Each metric's labels, whose values add up, and the size of their unit.
_FIGURES = {
    "user_time_s": ([r"User time \(seconds\):"], 1),
    "system_time_s": ([r"System time \(seconds\):"], 1),
    "peak_memory_bytes": ([r"Maximum resident set size \(kbytes\):"], 1024),
    "major_faults": ([r"Major \(requiring I/O\) page faults:"], 1),
    "minor_faults": ([r"Minor \(reclaiming a frame\) page faults:"], 1),
    "context_switches": (["Voluntary context switches:", "Involuntary context switches:"], 1),
}


def recognise(log: Log) -> bool:
    return is_console_with(log, "E", _CLOCK) or is_console_with(log, '"', _MARKER)


def read(log: Log) -> Iterator[Run]:
    labels = Run(tool="gnu_time", params={**saved_as(log), **PROCESS_MEMORY})
    whole = Passage.whole(log)
    processes = [_process(report) for report in whole.cut(_starts(whole.text))]
    yield from as_rounds(labels, (process for process in processes if process.command))
    # Where the command's line was trimmed away, nothing says that two reports are of one command.
    yield from numbered([replace(run, key=None) for p in processes if not p.command for run in as_rounds(labels, [p])])


def _starts(text: str) -> Iterator[int]:
    last = _LANDMARKS.groups
    for found in _LANDMARKS.finditer(text):
        if (place := found.lastindex or 0) <= last:
            yield found.start()
        last = place


def _process(report: Passage) -> Process:
    command = report.word(rf'(?s){_MARKER}"(.*?)"\s+User time') or report.word(rf'{_MARKER}"(.*)"')
    status, clock = report.word(r"Exit status: *(\d+)"), report.word(_ELAPSED)
    # After a signal, the exit status is printed as 0.
    if cause := report.word(r"\ACommand (exited .*|terminated .*|stopped .*)"):
        return Process(command, error=f"the command {cause}")
    if status not in (None, "0"):
        return Process(command, error=f"the command exited with non-zero status {status}")
    if clock is None:
        return Process(command, error=ENDS_EARLY)
    parts = re.findall(r"[\d.]+", clock.replace(",", "."))
    values = {"total_time_s": reduce(lambda total, part: total * 60 + float(part), parts, 0.0)}
    for metric, (labels, size) in _FIGURES.items():
        found = [value for label in labels if (value := report.number(label)) is not None]
        if len(found) == len(labels):
            values[metric] = sum(found) * size
    return Process(command, values)


# It may wrap a program whose own output another reader knows, which then says more.
READER = Reader("gnu_time", "The report of time -v", recognise, read, last_resort=True, marks=(_CLOCK, _MARKER))
