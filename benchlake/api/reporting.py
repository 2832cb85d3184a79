"""A report: one HTML file, or a folder of figures with the tables and the page that go with them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.scope import Scope
from benchlake.api.result import Result
from benchlake.charts import catalogue
from benchlake.charts.export.folder import ReportFile, ReportFolder
from benchlake.charts.export.index import PAGE, write_index
from benchlake.charts.export.render import Sheet, points
from benchlake.charts.export.report import write_figures
from benchlake.charts.export.selection import telling_metrics
from benchlake.charts.export.single import Request, single
from benchlake.charts.figure import Choices, Figure
from benchlake.charts.kind import FigureEntry
from benchlake.errors import BenchlakeError, UsageError
from benchlake.lake.quoting import one_of
from benchlake.lake.snapshot import Snapshot
from benchlake.lake.upkeep.anonymous import anonymous_lake
from benchlake.notices import Notice, Option, Phrase, some

_ELSEWHERE = "Name another folder, or move those files away."


def is_one_file(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm") and not path.is_dir()


def report(
    lake: Snapshot,
    path: Path | None,
    only: Sequence[str],
    settings: Mapping[str, str],
    width: str | None,
    dpi: int | None,
    where: str | None,
    workers: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Result:
    """A row a figure. `path` is a folder or an HTML file. Without one the figures are only listed.

    Workers import the main script again, so more than one is for a program that guards its own.
    """
    if path and is_one_file(path):
        if strays := [Option(name) for name, value in (("width", width), ("dpi", dpi)) if value is not None]:
            cause = Phrase("{} does not apply to {}, whose charts fit the reader's window.", strays[0], path.name)
            raise UsageError(cause, "Leave it out, or name a folder to get PDF and PNG files.")
        with _writing(path):
            return _one_file(lake, ReportFile(path.absolute()), only, settings, where, progress)
    sheet = Sheet(points(width) if width else None, Sheet.dpi if dpi is None else dpi)
    scope, notices = Scope(lake, "runs", conditions=(where,)), list[Notice]()
    if path is None:
        return _result(list(catalogue.entries(scope, Choices(settings), only, notices.append)), notices)
    with _writing(path):
        out = ReportFolder(path.absolute())
        if not only and not out.may_write(PAGE):
            raise BenchlakeError(f"{out.path / PAGE} is not a report's own, so nothing was written.", _ELSEWHERE)
        figures = catalogue.figures(scope, Choices(settings), only, notices.append, out.name_for)
        written = write_figures(figures, out, sheet, workers, progress)
        if written.figures and not only:
            write_index(out, scope, where, written.figures)
    notices += written.failures
    if out.renamed:
        message = (
            f"Written as {some(out.renamed)}, since the usual names hold figures of another condition or other choices."
        )
        remedy = Phrase("To replace one of those, give its whole name to {}.", Option("only"))
        notices.append(Notice("renamed", message, remedy, level="info"))
    if out.kept:
        message = f"These files of {out.path} are not a report's own, and were left as they are: {some(out.kept)}."
        notices.append(Notice("not_replaced", message, _ELSEWHERE, level="error"))
    return _written(written.figures, notices, bool(written.figures))


def _one_file(
    lake: Snapshot,
    out: ReportFile,
    only: Sequence[str],
    settings: Mapping[str, str],
    where: str | None,
    progress: Callable[[int, int], None],
) -> Result:
    not_ours = BenchlakeError(
        f"{out.path} is not a report's own, or has been changed since, so it was left as it is.",
        "Name another file, or move that one away.",
    )
    if not out.may_write():
        raise not_ours
    chosen = Scope(lake, "runs", conditions=(where,)).runs["run_id"]
    if chosen.is_empty():
        cause = f"No run meets the condition {where}" if where else "The lake has no runs"
        raise BenchlakeError(f"{cause}, so nothing was written.")
    with anonymous_lake(lake) as others:
        whole = Scope(others.whole, "runs", conditions=(where,))
        if not whole.runs["run_id"].equals(chosen):  # the condition names a home folder or a secret
            whole = Scope(others.whole, "runs", conditions=(one_of("run_id", chosen),))
        scope, kept = whole, telling_metrics(whole, settings.values())
        if not only and len(kept) < len(inventory.stored_metrics(whole)):
            scope = replace(whole, lake=others.with_metrics(kept))
        choices = Choices({name: others.label(value) for name, value in settings.items()})
        made = single(Request(scope, whole, choices, only, where), progress)
    # Runs that give no figure, such as those that failed, still have findings and origins to show.
    if (worth := bool(made.figures) or not only) and not out.write(made.content):
        raise not_ours
    return _written(made.figures, made.notices, worth)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Free some disk space, or name a place that can be written."
        raise BenchlakeError(f"Cannot write {path}: {error.strerror or error}.", remedy) from error


def _written(figures: Sequence[Figure], notices: Sequence[Notice], anything: bool) -> Result:
    remedy = Phrase("{} names those that the data supports.", Option("list", True))
    nothing = [] if anything else [Notice("no_figures", "No figure was written.", remedy, level="error")]
    result = _result(figures, [*notices, *nothing])
    return result._or_raise(not result.errors)


def _result(figures: Sequence[Figure | FigureEntry], notices: Sequence[Notice]) -> Result:
    rows = [(figure.name, figure.title) for figure in figures]
    table = pl.DataFrame(rows, {"name": pl.String, "title": pl.String}, orient="row")
    return Result(table, notices, table)
