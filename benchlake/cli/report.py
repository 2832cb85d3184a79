"""`benchlake report` and `benchlake findings`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchlake.cli.answers import answered, finish, print_answer
from benchlake.cli.messages import as_flag, progress_bar, say
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption, WhereOption
from benchlake.cli.output import print_rows
from benchlake.errors import UsageError
from benchlake.notices import counted
from benchlake.processes import usable_cores

commands = typer.Typer()


@commands.command(epilog="Example: benchlake report results.html --where \"model = 'big_dense'\"")
def report(
    path: Annotated[Path | None, typer.Argument(metavar="DIR|FILE.html", help="Where to write.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A figure's name, a kind or a pattern. May be repeated.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="K=V", help="A choice that a page offers, such as scale=log.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Name the figures, and write nothing.")] = False,
    width: Annotated[str | None, typer.Option(metavar="LENGTH", help="The exact width, such as 85mm or 3.3in.")] = None,
    dpi: Annotated[
        int | None, typer.Option(min=30, max=1200, help="The PNG files' resolution: 300 unless given.")
    ] = None,
    where: WhereOption = None,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Write one HTML file to send, or a folder with every figure as PDF and PNG, its tables as CSV, and a page."""
    from benchlake.api import reporting
    from benchlake.lake.labels import pairs
    from benchlake.lake.snapshot import open_lake

    if path is None and not listing:
        raise UsageError("Name a file or folder to write, as in `benchlake report results.html`, or pass --list.")
    out, chosen = None if listing else path, pairs("--set", settings or [])
    ask = partial(reporting.report, open_lake(lake), out, only or (), chosen, width, dpi, where)
    if out is None:
        print_answer(ask, format)
        return
    with progress_bar("Drawing") as progress:
        result = answered(lambda: ask(usable_cores(), progress), has_own_progress=True)
    if reporting.is_one_file(out):
        if all(notice.code != "no_figures" for notice in result.notices):
            size = out.stat().st_size / 1e6
            say(f"Wrote {out.absolute()}: {counted(result.table.height, 'chart')}, {size:.1f} MB. It opens offline.")
    elif result.table.height:
        written = f"Wrote {counted(result.table.height, 'figure')}"
        tables = ", and tables as LaTeX and Markdown," * result.table["name"].str.starts_with("table-").any()
        say(
            f"{written} as PDF, PNG and CSV{tables} in {out.absolute()}"
            if only
            else f"{written}. Open {out.absolute() / 'index.html'}"
        )
    finish(result.notices)


@commands.command("findings", epilog="Example: benchlake findings --where \"experiment = 'nightly'\"")
def print_findings(
    where: WhereOption = None, lake: LakeOption = DEFAULT_LAKE, format: FormatOption = Format.TABLE
) -> None:
    """Say what wins where, which series are not to be trusted, and what failed."""
    from benchlake.api.findings import findings
    from benchlake.lake.snapshot import open_lake

    result = answered(lambda: findings(open_lake(lake), where, as_flag))
    if result.table.height or format in (Format.JSON, Format.CSV):
        print_rows(result.table, format, result.readable)
    if result.table.is_empty():  # else each finding has its notes with it
        finish(result.notices)
