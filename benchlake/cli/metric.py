"""`benchlake lake metric`."""

from enum import StrEnum
from typing import Annotated

import typer

from benchlake.api.lake import Lake
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption
from benchlake.cli.output import print_rows

commands = typer.Typer()


class Better(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"
    AUTO = "auto"


@commands.command(epilog="Example: benchlake lake metric score --better higher")
def metric(
    name: Annotated[str | None, typer.Argument(help="By default, every metric that the lake has values of.")] = None,
    better: Annotated[
        Better | None,
        typer.Option(case_sensitive=False, help="Store its direction. With auto, its name decides again."),
    ] = None,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show a metric's unit and direction, or store which way it is better."""
    print_rows(Lake(lake).metric(name, better=better.value if better else None), format)
