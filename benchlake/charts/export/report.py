"""Many figures as files."""

from __future__ import annotations

import gc
import multiprocessing
import pickle
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice

from benchlake.charts.export.folder import ReportFolder
from benchlake.charts.export.render import Sheet, render
from benchlake.charts.figure import Figure
from benchlake.charts.paper_table import TableFigure
from benchlake.charts.readable import figure_csv
from benchlake.errors import BenchlakeError
from benchlake.notices import Notice

_WORTH_WORKERS = 4  # figures; a worker takes about two seconds to start

Files = dict[str, bytes]  # by format


@dataclass(frozen=True)
class Written:
    figures: list[Figure] = field(default_factory=list)
    failures: list[Notice] = field(default_factory=list)


def write_figures(
    figures: Iterable[Figure], folder: ReportFolder, sheet: Sheet, workers: int, progress: Callable[[int, int], None]
) -> Written:
    """Write each figure as PDF, PNG and CSV, and a table as LaTeX and Markdown too. One that fails stops no other."""
    written = Written()
    for figure, files in _rendered(iter(figures), sheet, workers, progress):
        if isinstance(files, Notice):
            written.failures.append(files)
            continue
        for format, content in files.items():
            folder.write(f"{figure.name}.{format}", content)
        written.figures.append(figure)
    return written


def _rendered(
    figures: Iterator[Figure], sheet: Sheet, workers: int, progress: Callable[[int, int], None]
) -> Iterator[tuple[Figure, Files | Notice]]:
    first = list(islice(figures, _WORTH_WORKERS))
    if workers < 2 or len(first) < _WORTH_WORKERS:
        yield from ((figure, _files(figure, sheet)) for figure in chain(first, figures))
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker)
    try:
        jobs = []
        for figure in chain(first, figures):
            # The pool would pickle it in a thread of its own. Polars then holds the GIL and waits for its threads,
            # which may be waiting for the GIL to run a function of ours for the next figure.
            jobs.append((figure, pool.submit(_unpickled_files, pickle.dumps(figure), sheet)))
            progress(sum(job.done() for _, job in jobs), len(jobs))
        for done in range(total := len(jobs)):
            figure, job = jobs.pop(0)
            yield figure, job.result()
            progress(done + 1, total)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(200_000)  # as the command does: imports and charts make many objects, and few cycles


def _unpickled_files(figure: bytes, sheet: Sheet) -> Files | Notice:
    return _files(pickle.loads(figure), sheet)


def _files(figure: Figure, sheet: Sheet) -> Files | Notice:
    try:
        documents = figure.documents if isinstance(figure, TableFigure) else {}
        texts = {format: text.encode() for format, text in documents.items()}
        return {**render(figure, ("pdf", "png"), sheet), "csv": figure_csv(figure), **texts}
    except BenchlakeError as error:
        return Notice("not_drawn", error.cause, error.remedy, level="error")
    except ValueError as error:
        return Notice("not_drawn", f"{figure.name} cannot be drawn: {error}", level="error")
