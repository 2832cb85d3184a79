"""A user's own SQL, under a condition. What loads Polars is imported late: a plain query for JSON does without."""

from benchlake.errors import UsageError, unknown
from benchlake.lake.query import guard
from benchlake.lake.query.wrapping import Question
from benchlake.lake.snapshot import Snapshot
from benchlake.notices import Option, Phrase


def question(lake: Snapshot, query: str | None, where: str | None, saved: str | None) -> Question:
    if (query is None) == (saved is None):
        raise UsageError(Phrase("Give either a query or {}, the name of a saved one.", Option("saved")))
    if query is None:
        from benchlake.lake.upkeep import queries

        texts = queries.saved(lake.folder)
        if saved not in texts:
            raise unknown("saved query", saved or "", texts)
        query = texts[saved]
    return _narrowed(lake, query, where) if where and where.strip() else Question(query)


def _narrowed(lake: Snapshot, query: str, where: str) -> Question:
    """A part of the condition is about the result if it names only the result's columns, and otherwise about runs."""
    from benchlake.analysis.scope import Scope

    columns = lake.fetch(Question(query), lambda rows: {name.lower() for name in rows.columns})
    tree = lake.parse_condition(where)
    on_result: list[str] = []
    on_runs: list[str] = []
    for part in tree["children"] if tree["type"] == "CONJUNCTION_AND" else [tree]:
        names = {".".join(node["column_names"]).lower() for node in guard.walk(part) if "column_names" in node}
        (on_result if names <= columns else on_runs).append(f"({lake.spell_condition(part)})")
    run_ids = Scope(lake, "runs", conditions=tuple(on_runs)).runs["run_id"].to_list() if on_runs else None
    return Question(query, where=" AND ".join(on_result), run_ids=run_ids)
