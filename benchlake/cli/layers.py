"""`benchlake layers`."""

from functools import partial
from typing import Annotated, Literal

import typer

from benchlake.api.lake import Lake
from benchlake.cli.answers import print_answer
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption, WhereOption

commands = typer.Typer()


@commands.command(epilog="Example: benchlake layers --by operator --base \"model = 'fp32'\" --new \"model = 'int8'\"")
def layers(
    by: Annotated[Literal["layer", "operator"], typer.Option(help="What a row is.")] = "layer",
    base: Annotated[str | None, typer.Option(metavar="SQL", help="A condition for the runs to compare with.")] = None,
    new: Annotated[str | None, typer.Option(metavar="SQL", help="A condition for the runs that changed.")] = None,
    where: WhereOption = None,
    clock: Annotated[
        Literal["device", "launched", "host"] | None,
        typer.Option(help="Whose time to show, where a profile has both. By default, the device's."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="Sum the rows after these. CSV and JSON have all.")] = 20,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show where a profiled model's time goes, or in which layers two sides differ."""
    print_answer(partial(Lake(lake).layers, by=by, base=base, new=new, where=where, clock=clock, top=top), format)
