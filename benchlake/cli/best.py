"""`benchlake best`."""

from enum import StrEnum
from typing import Annotated

import typer

from benchlake.cli.messages import say
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption, WhereOption
from benchlake.cli.output import print_rows
from benchlake.errors import BenchlakeError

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
    from benchlake.analysis.scope import Scope
    from benchlake.analysis.tuning import ranking
    from benchlake.analysis.tuning.objectives import OBJECTIVES
    from benchlake.charts.readable import ranked_trials, readable_table
    from benchlake.lake.snapshot import open_lake

    scope = Scope(open_lake(lake), "trials", conditions=(where,))
    found = ranking.pareto(scope) if pareto else ranking.best(scope, OBJECTIVES[objective], top)
    shown, paths = ranked_trials(found.table), found.table["path"].unique()
    print_rows(found.table, format, readable_table(shown.drop("file") if paths.len() == 1 else shown))
    if paths.len() == 1:
        say(f"From {paths[0]}")
    for message in [*found.messages, *found.table["note"].drop_nulls().unique(maintain_order=True)]:
        say(message)
    if scope.runs.is_empty():
        raise BenchlakeError(
            "No tuning trial meets the condition."
            if where
            else "The lake has no tuning trials. Ingest a TVM log, or run `benchlake bench tvm matmul:128x128x128`."
        )
