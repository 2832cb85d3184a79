"""`benchlake stats`."""

from typing import Annotated

import typer

from benchlake.api.lake import Lake
from benchlake.cli.answers import print_answer
from benchlake.cli.options import (
    DEFAULT_LAKE,
    ByOption,
    Format,
    FormatOption,
    LakeOption,
    WarmupOption,
    WhereOption,
)

commands = typer.Typer()


@commands.command(epilog="Example: benchlake stats --metric latency_s --by model,device --warmup 1")
def stats(
    metric: Annotated[
        str | None, typer.Option("--metric", metavar="M", help="Such as latency_s. By default, each metric.")
    ] = None,
    by: ByOption = None,
    where: WhereOption = None,
    warmup: WarmupOption = 0,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Describe a metric for each group: its quantiles, a 95% interval for its mean, and flags for noise."""
    print_answer(lambda: Lake(lake).stats(metric, by=by, where=where, warmup=warmup), format)
