"""`benchlake choose`."""

from functools import partial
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
    ThresholdOption,
    WarmupOption,
    WhereOption,
)

commands = typer.Typer()


@commands.command(epilog='Example: benchlake choose --best throughput_per_s --require "latency_s.p99 <= 20ms"')
def choose(
    best: Annotated[
        str | None,
        typer.Option(metavar="M", help="The metric to be best in, such as throughput_per_s or latency_s.p99."),
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="LIMIT", help='Such as "latency_s.p99 <= 20ms". Give it once for each requirement.'),
    ] = None,
    by: ByOption = None,
    where: WhereOption = None,
    threshold: ThresholdOption = None,
    higher_is_better: Annotated[
        bool | None,
        typer.Option("--higher-is-better/--lower-is-better", help="By default, as `lake metric` lists."),
    ] = None,
    warmup: WarmupOption = 0,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Rank the configurations that meet a budget, and show the nearest of those that miss it."""
    ask = partial(Lake(lake).choose, best, require=require or (), by=by, where=where, threshold=threshold)
    result = answered(partial(ask, higher_is_better=higher_is_better, warmup=warmup))
    print_judged(result, result.headline, None, format)
