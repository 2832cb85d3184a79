"""A folder of figures, tables and one HTML page."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from benchlake.charts.export.render import Sheet, render
from benchlake.charts.figure import Figure
from benchlake.charts.readable import public
from benchlake.charts.tables import as_csv
from benchlake.errors import BenchlakeError

FORMATS = ("pdf", "png")
_WORTH_WORKERS = 4  # figures; a worker takes about two seconds to start


@dataclass(frozen=True)
class Written:
    figures: list[Figure]
    failures: list[str]


def write_figures(
    figures: Iterable[Figure],
    folder: Path,
    sheet: Sheet,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Written:
    """Write each figure's files, on every core. One that cannot be drawn does not stop the others."""
    figures = iter(figures)
    first = list(islice(figures, _WORTH_WORKERS))
    if first:
        folder.mkdir(parents=True, exist_ok=True)
    if len(first) < _WORTH_WORKERS:
        return _collect(first, [_write(figure, folder, sheet) for figure in first])
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(_cores(), context, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        jobs: dict[Future[str | None], Figure] = {}
        for figure in chain(first, figures):
            jobs[pool.submit(_write, figure, folder, sheet)] = figure
            progress(sum(job.done() for job in jobs), len(jobs))
        for done, _ in enumerate(as_completed(jobs), 1):
            progress(done, len(jobs))
        return _collect(list(jobs.values()), [job.result() for job in jobs])
    finally:
        pool.shutdown(cancel_futures=True)


def _write(figure: Figure, folder: Path, sheet: Sheet) -> str | None:
    """Gives the reason if the figure cannot be drawn."""
    try:
        files = render(figure, FORMATS, sheet)
    except (BenchlakeError, ValueError) as error:
        return str(error) if isinstance(error, BenchlakeError) else f"{figure.name} cannot be drawn: {error}"
    for format, content in {**files, "csv": as_csv(public(figure.table)).encode()}.items():
        (folder / f"{figure.name}.{format}").write_bytes(content)
    return None


def _collect(figures: Sequence[Figure], reasons: Sequence[str | None]) -> Written:
    drawn = [figure for figure, reason in zip(figures, reasons, strict=True) if reason is None]
    return Written(drawn, [reason for reason in reasons if reason])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
