"""`benchlake sql`."""

from typing import Annotated

import typer

from cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption, WhereOption
from cli.output import print_rows

commands = typer.Typer()


@commands.command(epilog='Example: benchlake sql "SELECT model, device, median(value) FROM samples GROUP BY ALL"')
def sql(
    query: Annotated[str, typer.Argument(help="One query. SHOW TABLES lists the views, DESCRIBE runs their columns.")],
    where: WhereOption = None,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run a read-only SQL query on the lake's views."""
    from lake.snapshot import open_lake

    answer = open_lake(lake).ask(query, where=where)
    print_rows(answer.frame, format, json_columns=answer.json_columns)
