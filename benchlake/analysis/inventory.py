"""What a lake holds: the values to filter by, its experiments, sources and runs."""

from collections.abc import Collection, Mapping, Sequence

import polars as pl

from benchlake.analysis.derived import derived_runs
from benchlake.analysis.parameters import Parameter
from benchlake.analysis.queries import query_beside
from benchlake.analysis.scope import Scope
from benchlake.lake.quoting import one_of
from benchlake.lake.snapshot import Snapshot
from benchlake.metrics import DERIVED, in_order, metric

FILTERS = ("experiment", "host", "model", "device")
_MAX_SETTINGS = 2000


def distinct(lake: Snapshot, column: str) -> list[str]:
    """The values of a run column."""
    query = f"SELECT DISTINCT {column} FROM stored.runs WHERE {column} IS NOT NULL ORDER BY 1"
    return lake.remember(("distinct", column), lambda: lake.frame(query)[column].to_list())


def settings(lake: Snapshot) -> dict[str, tuple[str, str]]:
    """Each value of each parameter, as `batch_size = 8`, with its name and text."""
    query = f"""SELECT DISTINCT key, value->>'$' AS text FROM (SELECT DISTINCT params FROM runs), json_each(params)
                ORDER BY key, try_cast(text AS DOUBLE), text LIMIT {_MAX_SETTINGS}"""
    return lake.remember("settings", lambda: {f"{k} = {text}": (k, text) for k, text in lake.frame(query).rows()})


def condition(columns: Mapping[str, Collection[str]], chosen: Sequence[tuple[str, str]] = ()) -> list[str]:
    """Conditions for chosen values of run columns and of parameters: any value of one, and all of them."""
    tests = [one_of(column, values) for column, values in columns.items() if values]
    for name in dict.fromkeys(name for name, _ in chosen):
        tests.append(one_of(Parameter(name, name, "VARCHAR").sql, [text for key, text in chosen if key == name]))
    return tests


def metrics(scope: Scope) -> list[str]:
    """The metrics that can be asked of the scope's runs: the stored ones, and then those that are only derived."""
    return list(dict.fromkeys([*stored_metrics(scope), *derived_metrics(scope)]))


def derived_metrics(scope: Scope) -> list[str]:
    runs = scope.of("runs").runs["run_id"].implode()
    return [name for name in DERIVED if derived_runs(scope.lake, name)["run_id"].is_in(runs).any()]


def stored_metrics(scope: Scope) -> list[str]:
    """The metrics of the scope's runs, the usual ones first."""
    runs = scope.of("runs").runs.select("run_id")
    query = """SELECT DISTINCT metric FROM stored.contents SEMI JOIN chosen USING (run_id)
               WHERE "view" IN ('samples', 'summaries')"""
    key = ("metrics", scope.conditions)
    names = scope.lake.remember(key, lambda: scope.lake.frame(query, chosen=runs)["metric"].to_list())
    return in_order(names)


def main_metrics(scope: Scope) -> list[str]:
    """Those that get findings and figures unasked: all but the ones that only add detail to another."""
    names = stored_metrics(scope)
    return [name for name in names if not metric(name).secondary] or names


def experiments(scope: Scope) -> pl.DataFrame:
    """A row an experiment, with what it holds."""
    return scope.lake.frame(query_beside(__file__, "experiments"), chosen=scope.of("runs").runs.select("run_id"))


def sources(scope: Scope) -> pl.DataFrame:
    """The sources of the scope's runs, the newest first. Without conditions, those with no runs too."""
    kept = "source_id IN (SELECT source_id FROM chosen)" if any(scope.conditions) else "true"
    query = f"""SELECT source_id, path, format, count(run_id) AS runs,
                       count(*) FILTER (status = 'failed') AS failed_runs,
                       skipped_lines, bytes, ingested_at, from_json(details->'problems', '["VARCHAR"]') AS problems
                FROM sources LEFT JOIN (SELECT source_id, run_id, status FROM runs) USING (source_id)
                WHERE {kept} GROUP BY ALL ORDER BY source_id DESC"""
    return scope.lake.frame(query, chosen=scope.of("runs").runs.select("source_id"))


def runs(lake: Snapshot, run_ids: Collection[int]) -> pl.DataFrame:
    return lake.frame(f"FROM runs WHERE {one_of('run_id', run_ids)} ORDER BY run_id")
