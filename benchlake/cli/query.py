"""`benchlake sql`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption
from benchlake.cli.output import print_json, print_rows
from benchlake.errors import UsageError, unknown

if TYPE_CHECKING:
    from benchlake.lake.query.wrapping import Question
    from benchlake.lake.snapshot import Snapshot

commands = typer.Typer()


@commands.command(epilog='Example: benchlake sql "SELECT model, device, median(value) FROM samples GROUP BY ALL"')
def sql(
    query: Annotated[
        str | None, typer.Argument(help="One query. SHOW TABLES lists the views, DESCRIBE runs their columns.")
    ] = None,
    where: Annotated[
        str | None,
        typer.Option(
            "--where", metavar="SQL", help="A condition on the result's columns, or on the runs that the query sees."
        ),
    ] = None,
    saved: Annotated[str | None, typer.Option("--saved", metavar="NAME", help="Run one of the named queries.")] = None,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run a read-only SQL query on the lake's views."""
    from benchlake.lake.snapshot import open_lake

    if (query is None) == (saved is None):
        raise UsageError("Give either a query, in quotes, or --saved NAME.")
    snapshot = open_lake(lake)
    question = _question(snapshot, _saved_query(lake, saved or "") if query is None else query, where)
    if format is Format.JSON:  # scripts ask for this, and plain rows spare them the loading of Polars and Arrow
        with snapshot.wrapped(question) as wrapped:
            print_json(wrapped.columns, wrapped.relation.iter_rows(), wrapped.json_columns)
    else:
        print_rows(snapshot.ask(question.query, where=question.where, run_ids=question.run_ids).frame, format)


def _saved_query(lake: Path, name: str) -> str:
    from benchlake.lake.upkeep import queries

    saved = queries.saved(lake)
    if name not in saved:
        raise unknown("saved query", name, saved)
    return saved[name]


def _question(snapshot: Snapshot, query: str, where: str | None) -> Question:
    """A part of the condition is about the result if it names only the result's columns, and otherwise about runs."""
    from benchlake.lake.query import guard
    from benchlake.lake.query.wrapping import Question

    if not (where and where.strip()):
        return Question(query)
    from benchlake.analysis.scope import Scope

    with snapshot.wrapped(Question(query)) as wrapped:
        columns = {name.lower() for name in wrapped.columns}
    tree = snapshot.parse_condition(where)
    on_result: list[str] = []
    on_runs: list[str] = []
    for part in tree["children"] if tree["type"] == "CONJUNCTION_AND" else [tree]:
        names = {".".join(node["column_names"]).lower() for node in guard.walk(part) if "column_names" in node}
        (on_result if names <= columns else on_runs).append(f"({snapshot.spell_condition(part)})")
    run_ids = Scope(snapshot, "runs", conditions=tuple(on_runs)).runs["run_id"].to_list() if on_runs else None
    return Question(query, where=" AND ".join(on_result), run_ids=run_ids)
