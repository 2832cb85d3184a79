"""A report: figures as files, with the tables and the page that go with them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import polars as pl

from benchlake.analysis.findings import findings
from benchlake.analysis.scope import Scope
from benchlake.api.result import Result
from benchlake.charts import catalogue
from benchlake.charts.export.folder import ReportFolder
from benchlake.charts.export.index import PAGE, write_index
from benchlake.charts.export.overall import overall_tables
from benchlake.charts.export.render import Sheet, points
from benchlake.charts.export.report import write_figures
from benchlake.charts.figure import Choices, Figure
from benchlake.errors import BenchlakeError
from benchlake.lake.snapshot import Snapshot
from benchlake.notices import Notice, Option, Phrase, counted, some

_ELSEWHERE = "Name another folder, or move those files away."


def report(
    lake: Snapshot,
    folder: Path | None,
    only: Sequence[str],
    settings: Mapping[str, str],
    width: str | None,
    dpi: int,
    where: str | None,
    workers: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Result:
    """A row a figure. Without a folder they are only listed.

    Workers import the main script again, so more than one is for a program that guards its own.
    """
    sheet, scope = Sheet(points(width) if width else None, dpi), Scope(lake, "runs", conditions=(where,))
    notices: list[Notice] = []
    figures = catalogue.figures(scope, Choices(settings), only, notices.append)
    if folder is None:
        return _result(list(figures), notices)
    try:
        out = ReportFolder(folder.absolute())
        if not only and not out.may_write(PAGE):
            raise BenchlakeError(f"{out.path / PAGE} is not a report's own, so nothing was written.", _ELSEWHERE)
        written = write_figures(figures, out, sheet, workers, progress)
        if written.figures and not only:
            about = counted(scope.runs.height, "run") + (f" where {where}." if where else ".")
            write_index(out, about, list(findings(scope)), written.figures, overall_tables(scope))
    except OSError as error:
        remedy = "Free some disk space, or name a folder that can be written."
        raise BenchlakeError(f"Cannot write in {folder}: {error.strerror or error}.", remedy) from error
    notices += written.failures
    if out.kept:
        message = f"These files of {out.path} are not a report's own, and were left as they are: {some(out.kept)}."
        notices.append(Notice("not_replaced", message, _ELSEWHERE, level="error"))
    if not written.figures:
        remedy = Phrase("{} names those that the data supports.", Option("list", True))
        notices.append(Notice("no_figures", "No figure was written.", remedy, level="error"))
    result = _result(written.figures, notices)
    return result._or_raise(not result.errors)


def _result(figures: Sequence[Figure], notices: Sequence[Notice]) -> Result:
    rows = [(figure.name, figure.title) for figure in figures]
    table = pl.DataFrame(rows, {"name": pl.String, "title": pl.String}, orient="row")
    return Result(table, notices, table)
