"""The commands under `bench`: those of the runners, `history`, `bisect`, `sweep` and `devices`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from benchlake.cli.bench import past
from benchlake.cli.bench.request import BenchRequest
from benchlake.cli.bench.runners import SWEEP_PANEL, DryRunOption, runner_commands
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption
from benchlake.cli.output import print_rows

_others = typer.Typer(add_completion=False)
_Override = Annotated[
    str | None,
    typer.Option(help="For every sweep, in place of the file's.", metavar="NAME", rich_help_panel=SWEEP_PANEL),
]


def subcommands() -> dict[str, Any]:
    past_ones, others = (typer.main.get_group(group).commands for group in (past.commands, _others))
    return {**runner_commands(), **past_ones, **others}


@_others.command(epilog="Example: benchlake bench sweep nightly.toml --experiment nightly-42")
def sweep(
    plan: Annotated[Path, typer.Argument(help="A TOML file with a table for each sweep.", metavar="PLAN.toml")],
    experiment: _Override = None,
    host: _Override = None,
    dry_run: DryRunOption = False,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> BenchRequest:
    """Run several sweeps from one file, which is checked whole before anything runs."""
    from benchlake.cli.bench.plan import read_plan

    given = {name: value for name, value in (("experiment", experiment), ("host", host)) if value}
    return BenchRequest(read_plan(plan, given), lake, dry_run, format)


@_others.command(epilog="Example: benchlake bench devices --format json")
def devices(lake: LakeOption = DEFAULT_LAKE, format: FormatOption = Format.TABLE) -> None:
    """List the runtimes, devices and meters that were found, and how to get those that were not."""
    import polars as pl

    from benchlake.bench.devices import capabilities

    print_rows(pl.DataFrame(list(capabilities())), format)
