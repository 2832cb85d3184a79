"""`benchlake history`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchlake.api.lake import Lake
from benchlake.cli.answers import answered, print_judged
from benchlake.cli.options import (
    DEFAULT_LAKE,
    ByOption,
    Format,
    FormatOption,
    LakeOption,
    MetricOption,
    ThresholdOption,
    WarmupOption,
    WhereOption,
)

commands = typer.Typer()


@commands.command(epilog="Example: benchlake history --metric latency_s --gate")
def history(
    metric: MetricOption = None,
    repo: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The git repository that orders the commits. By default, the working folder."),
    ] = None,
    by: ByOption = None,
    where: WhereOption = None,
    threshold: ThresholdOption = None,
    higher_is_better: Annotated[
        bool | None,
        typer.Option("--higher-is-better/--lower-is-better", help="By default, as `lake metric` lists."),
    ] = None,
    warmup: WarmupOption = 0,
    gate: Annotated[
        bool, typer.Option("--gate", help="Exit with 3 if the newest commits are worse than the level before them.")
    ] = False,
    recent: Annotated[
        int, typer.Option(metavar="N", min=1, help="A change fails the gate for this many commits after it is found.")
    ] = 5,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Name the commits at which each series got worse or better, the worst first."""
    ask = partial(Lake(lake).history, metric, repo=repo, by=by, where=where, threshold=threshold, warmup=warmup)
    result = answered(partial(ask, higher_is_better=higher_is_better, recent=recent))
    print_judged(result, "" if result.errors else result.headline, result.gate if gate else None, format)
