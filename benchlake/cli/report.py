"""`benchlake report` and `benchlake findings`."""

from pathlib import Path
from typing import Annotated

import typer

from benchlake.cli.messages import progress_bar, say, warn
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption, WhereOption
from benchlake.cli.output import print_rows
from benchlake.errors import BenchlakeError, UsageError
from benchlake.notices import counted

commands = typer.Typer()


@commands.command(epilog="Example: benchlake report figures --only violin-steady_latency_s-big_dense --width 85mm")
def report(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Where to write.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A figure's name, a kind or a pattern. May be repeated.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="K=V", help="A choice that a page offers, such as scale=log.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Name the figures, and write nothing.")] = False,
    width: Annotated[str | None, typer.Option(metavar="LENGTH", help="The exact width, such as 85mm or 3.3in.")] = None,
    dpi: Annotated[int, typer.Option(min=30, max=1200, help="The resolution of the PNG files.")] = 300,
    where: WhereOption = None,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Write every figure that the data supports as PDF and PNG, with tables as CSV and a page that works offline."""
    import polars as pl

    from benchlake.analysis.findings import findings
    from benchlake.analysis.scope import Scope
    from benchlake.charts import catalogue
    from benchlake.charts.export.index import write_index
    from benchlake.charts.export.overall import overall_tables
    from benchlake.charts.export.render import Sheet, points
    from benchlake.charts.export.report import write_figures
    from benchlake.charts.figure import Choices
    from benchlake.lake.labels import pairs
    from benchlake.lake.snapshot import open_lake

    if folder is None and not listing:
        raise UsageError("Name the folder to write, as in `benchlake report figures`, or pass --list.")
    sheet, choices = Sheet(points(width) if width else None, dpi), Choices(pairs("--set", settings or []))
    scope = Scope(open_lake(lake), "runs", conditions=(where,))
    figures = catalogue.figures(scope, choices, only or (), warn)
    if folder is None or listing:
        names = [(figure.name, figure.title) for figure in figures]
        print_rows(pl.DataFrame(names, {"name": pl.String, "title": pl.String}, orient="row"), format)
        return
    with progress_bar("Drawing") as progress:
        written = write_figures(figures, folder, sheet, progress)
    for failure in written.failures:
        say(failure, "red")
    if not written.figures:
        raise BenchlakeError("No figure was written. `benchlake report --list` names those that the data supports.")
    if only:
        say(f"Wrote {counted(len(written.figures), 'figure')} as PDF, PNG and CSV in {folder.absolute()}")
    else:
        about = f"{counted(scope.runs.height, 'run')}" + (f" where {where}." if where else ".")
        page = write_index(folder, about, list(findings(scope)), written.figures, overall_tables(scope))
        say(f"Wrote {counted(len(written.figures), 'figure')}. Open {page.absolute()}")
    if written.failures:
        raise typer.Exit(1)


@commands.command("findings", epilog="Example: benchlake findings --where \"experiment = 'nightly'\"")
def print_findings(
    where: WhereOption = None, lake: LakeOption = DEFAULT_LAKE, format: FormatOption = Format.TABLE
) -> None:
    """Say which device wins where, which series are not to be trusted, and what failed."""
    import polars as pl

    from benchlake.analysis.findings import findings
    from benchlake.analysis.scope import Scope
    from benchlake.lake.snapshot import open_lake

    found = findings(Scope(open_lake(lake), "runs", conditions=(where,)))
    rows = [(finding.topic, finding.text, " ".join(finding.notes) or None) for finding in found]
    table = pl.DataFrame(rows, dict.fromkeys(("topic", "finding", "notes"), pl.String), orient="row")
    print_rows(
        table,
        format,
        table.select("topic", finding=pl.concat_str("finding", "notes", separator=" ", ignore_nulls=True)),
    )
