"""`benchlake bench`: a command a runner, plans of several, and the list of devices."""

from pathlib import Path
from typing import Annotated

import typer

from benchlake.cli.bench import runners
from benchlake.cli.bench.shared import DryRunOption, ExperimentOption, HostOption, Request, commands
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption
from benchlake.cli.output import print_rows

__all__ = ["commands", "runners"]


@commands.command(epilog="Example: benchlake bench sweep nightly.toml --experiment nightly-42")
def sweep(
    context: typer.Context,
    plan: Annotated[Path, typer.Argument(help="A TOML file with a table for each sweep.", metavar="PLAN.toml")],
    experiment: ExperimentOption = None,
    host: HostOption = None,
    dry_run: DryRunOption = False,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> Request:
    """Run several sweeps from one file, which is checked whole before anything runs."""
    from benchlake.cli.bench.plan import read_plan

    given = {name: value for name, value in (("experiment", experiment), ("host", host)) if value}
    return Request(read_plan(plan, context, given), lake, dry_run, format)


@commands.command(epilog="Example: benchlake bench devices --format json")
def devices(lake: LakeOption = DEFAULT_LAKE, format: FormatOption = Format.TABLE) -> None:
    """List the runtimes, devices and meters that were found, and how to get those that were not."""
    import polars as pl

    from benchlake.bench.devices import findings

    print_rows(pl.DataFrame(list(findings())), format)
