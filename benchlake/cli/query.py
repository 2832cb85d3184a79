"""`benchlake sql`."""

from itertools import chain, islice
from typing import Annotated

import typer

from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption
from benchlake.cli.output import print_json, print_rows
from benchlake.cli.waiting import waiting

commands = typer.Typer()


@commands.command(epilog='Example: benchlake sql "SELECT model, device, median(value) FROM samples GROUP BY ALL"')
def sql(
    query: Annotated[
        str | None, typer.Argument(help="One query. SHOW TABLES lists the views, DESCRIBE runs their columns.")
    ] = None,
    where: Annotated[
        str | None,
        typer.Option(
            "--where", metavar="SQL", help="A condition on the result's columns, or on the runs that the query sees."
        ),
    ] = None,
    saved: Annotated[str | None, typer.Option("--saved", metavar="NAME", help="Run one of the named queries.")] = None,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run a read-only SQL query on the lake's views."""
    from benchlake.analysis.user_queries import question
    from benchlake.lake.query.wrapping import Wrapped
    from benchlake.lake.snapshot import open_lake

    def print_plain(found: Wrapped) -> None:
        rows = iter(found.relation.iter_rows())
        first = list(islice(rows, 1))
        end_waiting()
        print_json(found.columns, chain(first, rows), found.json_columns)

    with waiting() as end_waiting:
        snapshot = open_lake(lake)
        asked = question(snapshot, query, where, saved)
        if format is Format.JSON:  # scripts ask for this, and plain rows spare them the loading of Polars and Arrow
            snapshot.fetch(asked, print_plain)
            return
        frame = snapshot.ask(asked.query, where=asked.where, run_ids=asked.run_ids).frame
    print_rows(frame, format)
