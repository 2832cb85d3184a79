"""What `torch.utils.benchmark` prints of a `Measurement`, and the tables of its `Compare`.

<torch.utils.benchmark.utils.common.Measurement object at 0x7fa436e8b950>       [------- Batched dot -------]
Batched dot: [8, 8]                                                                           |  mul  |  bmm
  Median: 13.92 us                                                              1 threads: ------------------
  14 measurements, 1000 runs per measurement, 1 thread                                [8, 8]  |  15.8 |  1.5
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import stated, summaries
from benchlake.ingest.readers.harnesses.markers import is_console_with
from benchlake.ingest.readers.labels import numbered, saved_as
from benchlake.ingest.spelling import number, seconds
from benchlake.lake.records import Param, Run

_OPENING, _THREADS_MARK = "common.Measurement object at ", " threads: -"
_TITLE = re.compile(r"\[-* (.*) -*\]")
_THREADS = re.compile(r"(\d{1,9}) threads: -*")
_UNIT = re.compile(r"Times are in \w+ \(([num]?s)\)\.")
_ENV = re.compile(r"\((.*?)\)  +(.+)")
_TIME = re.compile(r" *(Median: )?(\d+\.\d+) ([num]?s)")
_QUARTILES = re.compile(r" *IQR: .*\((\d+\.\d+) to (\d+\.\d+)\)")
_COUNTS = re.compile(r" *(\d{1,9}) measurements?, (\d{1,15}) runs (?:per measurement)?, (\d{1,9}) thread")

Lines = Sequence[tuple[int, str]]


def recognise(log: Log) -> bool:
    return (is_console_with(log, "<", _OPENING) and is_console_with(log, ",", " thread")) or (
        is_console_with(log, "|", _THREADS_MARK) and is_console_with(log, "[", "-]")
    )


def read(log: Log) -> Iterator[Run]:
    runs: list[Run] = []
    measurement: list[tuple[int, str]] = []
    table: list[tuple[int, str]] = []
    for line, text in enumerate(log.text().split("\n"), 1):
        text = text.rstrip()
        if measurement and (counts := _COUNTS.match(text)):
            runs += _measured(log, measurement, counts)
            measurement = []
        elif table and (unit := _UNIT.fullmatch(text.strip())):
            runs += _compared(log, table, unit[1])
            table = []
        # In a printed list, the next measurement opens on the last line of this one.
        if _OPENING in text or _TITLE.fullmatch(text.strip()):
            _skip_unended(log, measurement, table)
            measurement, table = ([(line, text)], []) if _OPENING in text else ([], [(line, text)])
        elif text and (measurement or table):
            (measurement or table).append((line, text))
    _skip_unended(log, measurement, table)
    return numbered([replace(run, params={**run.params, **saved_as(log)}) for run in _without_repeats(runs)])


def _skip_unended(log: Log, measurement: Lines, table: Lines) -> None:
    if measurement:
        log.skip(measurement[0][0], "this measurement ends before its number of threads")
    if any(_THREADS_MARK in text for _, text in table[:3]):
        log.skip(table[0][0], "this table ends before the line that gives its unit")


def _measured(log: Log, lines: Lines, counts: re.Match[str]) -> list[Run]:
    """A single timing is the mean of its calls. Of several, only the median and the quartiles are printed."""
    texts = [text for _, text in lines[1:]]
    quartiles = _QUARTILES.fullmatch(texts[-1]) if texts else None
    texts = texts[: -1 if quartiles else None]
    if len(texts) < 2 or not (time := _TIME.fullmatch(texts.pop())):
        log.skip(lines[0][0], "this measurement has no title or no time")
        return []
    printed = {"median" if time[1] else "mean": time[2]}
    printed |= {"p25": quartiles[1], "p75": quartiles[2]} if quartiles else {}
    figures = {name: seconds(number(text), time[3]) for name, text in printed.items()}
    setup = next((at for at, text in enumerate(texts) if at and text.startswith("setup:")), len(texts))
    model, case, variant = _task(texts[:setup])
    return [
        Run(
            tool="torch_benchmark",
            model=model,
            params=stated(case=case, variant=variant, threads=int(counts[3])),
            env=stated(setup="; ".join(map(str.strip, texts[setup:])).removeprefix("setup:").lstrip("; ")),
            summaries=summaries("latency_s", figures, int(counts[1 if time[1] else 2])),
        )
    ]


def _task(texts: Sequence[str]) -> tuple[str, str, str]:
    """The label or else the statement, the sub-label and the description."""
    if texts[0].startswith("stmt:"):
        statement = [text.strip() for text in texts[1:] if text.startswith(" ")]
        return "; ".join(statement), texts[0][5:].strip()[1:-1], " ".join(texts[1 + len(statement) :])
    label, _, sub_label = texts[0].strip().partition(": ")
    return label, sub_label, " ".join(texts[1:])


def _compared(log: Log, lines: Lines, unit: str) -> Iterator[Run]:
    title = _TITLE.fullmatch(lines[0][1].strip())
    header = [cell.strip() for _, text in lines[1:2] for cell in text.split("|")[1:]]
    threads = None
    for line, text in lines[2:]:
        if found := _THREADS.fullmatch(text.strip()):
            threads = int(found[1])
            continue
        name, *cells = (cell.strip() for cell in text.rsplit("|", len(header)))
        try:
            if not cells or len(cells) < len(header):
                raise ValueError(f"it has {len(cells)} times, and the header has {len(header)}")
            times = [seconds(number(cell.partition("(!")[0].strip()), unit) if cell else None for cell in cells]
        except ValueError as error:
            log.skip(line, str(error))
            continue
        env, case = match.groups() if (match := _ENV.fullmatch(name)) else (None, name)
        for variant, time_s in zip(header, times, strict=True):
            params: dict[str, Param] = stated(case=case, variant=variant, threads=threads, environment=env)
            if figures := summaries("latency_s", {"median": time_s}):
                yield Run(tool="torch_benchmark", model=title and title[1], params=params, summaries=figures)


def _without_repeats(runs: Sequence[Run]) -> list[Run]:
    """A script may print each measurement, and then a table, which merges their repeats and names their `env`."""

    def task(run: Run) -> tuple[object, ...]:
        return run.model, run.params.get("variant"), run.params.get("threads")

    def is_cell(run: Run) -> bool:
        return bool(run.summaries) and run.summaries[0].count is None

    cells = {(*task(run), case) for run in runs if is_cell(run) for case in (run.params.get("case"), None)}
    return [run for run in runs if is_cell(run) or (*task(run), run.params.get("case")) not in cells]


# The script may also print a profile, which says more.
READER = Reader(
    "torch_benchmark",
    "torch.utils.benchmark: a printed Measurement or Compare",
    recognise,
    read,
    last_resort=True,
    marks=(_OPENING, _THREADS_MARK),
)
