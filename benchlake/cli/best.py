"""`benchlake best`."""

from enum import StrEnum
from typing import Annotated

import typer

from benchlake.api.lake import Lake
from benchlake.cli.answers import print_answer
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption, WhereOption

commands = typer.Typer()


class Goal(StrEnum):
    GFLOPS_PER_WATT = "gflops_per_watt"
    GFLOPS = "gflops"
    ENERGY = "energy_j"
    TIME = "mean_cost_s"


@commands.command(epilog="Example: benchlake best --objective gflops --top 3 --where \"operator LIKE 'conv2d%'\"")
def best(
    objective: Annotated[Goal, typer.Option(help="What to rank by.")] = Goal.GFLOPS_PER_WATT,
    top: Annotated[int, typer.Option(min=1, help="How many configs of each workload.")] = 5,
    pareto: Annotated[
        bool, typer.Option("--pareto", help="List instead the configs that none beats in both time and energy.")
    ] = False,
    where: WhereOption = None,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Rank the distinct configs of each host, target and workload in the tuning logs."""
    print_answer(lambda: Lake(lake).best(objective.value, top=top, pareto=pareto, where=where), format)
