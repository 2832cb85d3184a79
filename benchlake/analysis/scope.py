"""The rows that a question is about: a view, perhaps a metric, and the user's condition.

Parameters are typed columns here, so `batch_size > 8` works as a condition and 16 sorts before 128.
What concerns only runs is settled once a run, and never once a sample.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from benchlake.analysis.commits import COMMIT, CommitParameter, commit_parameter
from benchlake.analysis.conditions import cast_parameters
from benchlake.analysis.derived import METRIC, SOURCE, derived_names, derived_runs, values_sql
from benchlake.analysis.parameters import A_SEED, PREFIX, Parameter
from benchlake.analysis.path_dates import with_path_dates
from benchlake.analysis.settings import settings_of
from benchlake.errors import BenchlakeError, QueryError, UsageError, unknown
from benchlake.lake.query import guard
from benchlake.lake.quoting import identifier, literal, one_of
from benchlake.lake.records import SPARED
from benchlake.lake.snapshot import Snapshot
from benchlake.lake.views import RUN_COLUMNS
from benchlake.metrics import DERIVED
from benchlake.notices import Notice, Option, Phrase, some

CONFIGURATION = ("model", "device", "host", "tool")
SETUP = (*CONFIGURATION, "params")
# What a configuration's repeats have in common, under the names of `SETUP`.
UNSEEDED = (*map(pl.col, CONFIGURATION), pl.col("params").str.replace_all(A_SEED, ""))
# Each view's columns beyond those of its run.
_OWN_COLUMNS = {
    "runs": ("status", "error"),
    "samples": ("metric", "round", "iteration", "t_s", "value"),
    "summaries": ("metric", "statistic", "value", "count", "round"),
    "telemetry": ("sensor", "metric", "t_s", "value"),
    "layers": ("layer", "operator", "position", "time_s", "calls", "clock", "kernel"),
    "trials": (
        *("target", "workload", "operator", "iteration", "line", "config", "status", "error", "costs_s"),
        *("mean_cost_s", "flop", "flop_source", "gflops", "energy_j", "power_w", "gflops_per_watt", "energy_domain"),
    ),
}


_OUTCOME = _OWN_COLUMNS["runs"]  # a condition on any view may ask how the run ended
_OWN_RUN = '"own run"'  # as such a condition calls it


def metric_names(lake: Snapshot, views: Iterable[str] = ("samples", "summaries")) -> list[str]:
    """The metrics that the lake has values of."""
    wanted = ", ".join(map(literal, views))
    return lake.frame(f'SELECT DISTINCT metric FROM stored.contents WHERE "view" IN ({wanted}) ORDER BY 1')[
        "metric"
    ].to_list()


def samples_of(lake: Snapshot, metric: str | None, where: str | None = None) -> Scope:
    """The samples of a metric that the lake has, or derives. It need not be named if only one is stored."""
    names = metric_names(lake)
    if metric is None and len(names) != 1:
        raise UsageError(Phrase("Choose a {}.", Option("metric")), f"The lake has {', '.join(names) or 'none yet'}.")
    if metric is not None and metric not in names and derived_runs(lake, metric).is_empty():
        raise lacking(lake, metric)
    return Scope(lake, "samples", metric or names[0], (where,))


def lacking(lake: Snapshot, metric: str) -> BenchlakeError:
    """The error for a metric that no run has."""
    error = unknown("metric", metric, [*metric_names(lake), *derived_names(lake)])
    if rule := DERIVED.get(metric):
        needs = f"batch_size and {' or '.join(rule.sources)}" + ", from calls that do not overlap" * rule.of_time
        return BenchlakeError(error.cause, f"It is derived for runs that have {needs}. {error.remedy}")
    return error


def _holding(lake: Snapshot, view: str, metric: str | None) -> str:
    """SQL for the id and basis of each run that has this view and metric."""
    if view == "runs":
        return "SELECT run_id, NULL::VARCHAR AS basis FROM stored.runs"
    views = "'samples', 'summaries'" if view == "samples" else literal(view)
    named = f" AND metric = {literal(metric)}" if metric else ""
    if metric in DERIVED and (derived := derived_runs(lake, metric)).height:
        each = derived.group_by(SOURCE).agg("run_id").iter_rows()
        tests = (f" OR metric = {literal(source)} AND {one_of('run_id', ids)}" for source, ids in each)
        named = f" AND (metric = {literal(metric)}{''.join(tests)})"
    return f"""SELECT run_id, if(bool_and("view" = 'summaries'), 'summary', 'samples') AS basis
               FROM stored.contents WHERE "view" IN ({views}){named} GROUP BY run_id"""


def table_sources(lake: Snapshot) -> pl.Series:
    """The `source_id` of each of a user's own tables."""
    query = "SELECT source_id FROM sources WHERE format = 'table'"
    return lake.remember(query, lambda: lake.frame(query))["source_id"]


def any_failed_with_values(lake: Snapshot) -> bool:
    query = "SELECT 1 FROM stored.runs SEMI JOIN stored.contents USING (run_id) WHERE status = 'failed' LIMIT 1"
    return lake.remember(query, lambda: not lake.frame(query).is_empty())


def no_runs(scope: Scope) -> Notice:
    return Notice("no_runs", f"No run with {scope.metric} meets the condition.", what_there_is(scope), level="error")


def what_there_is(scope: Scope) -> str:
    """For a condition that no run meets: the values, in full, of the labels that it names."""
    runs = Scope(scope.lake, scope.view, scope.metric).runs
    named = sorted(scope.named_columns.intersection(runs.columns))
    held = {name: runs[name].drop_nulls().unique().sort().to_list() for name in named}
    said = [
        f"{name} has {some([literal(str(value)) for value in values], 6)}" for name, values in held.items() if values
    ]
    if said:
        return f"In this lake, {'; '.join(said)}."
    return "This query shows what there is: SELECT DISTINCT experiment, model, device, metric FROM results"


@dataclass(frozen=True)
class Scope:
    """The rows of `view` with this `metric` that meet every one of `conditions`, which are users' SQL.

    Runs with values in `summaries` belong to a scope of `samples` too, unless a condition names a sample's column.
    """

    lake: Snapshot
    view: str = "samples"
    metric: str | None = None
    conditions: tuple[str | None, ...] = ()

    def narrowed(self, *conditions: str | None) -> Scope:
        return Scope(self.lake, self.view, self.metric, (*self.conditions, *conditions))

    def of(self, view: str, metric: str | None = None) -> Scope:
        """Other rows, under the same conditions."""
        return Scope(self.lake, view, metric, self.conditions)

    def without_derived(self) -> Scope:
        """Only the runs that stored the metric."""
        derived = derived_runs(self.lake, self.metric)["run_id"]
        return self.narrowed(f"NOT {one_of('run_id', derived)}") if derived.len() else self

    def source(self, table: str) -> str:
        """SQL for the table or view to read this metric from, so that derived values are there too."""
        return values_sql(self.lake, table, self.metric)

    @property
    def own_columns(self) -> tuple[str, ...]:
        return _OWN_COLUMNS[self.view]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """All the lake's parameters by column, typed by the values that they have in this view and metric."""
        key = ("parameters", self.view, self.metric)
        return self.lake.remember(key, self._find_parameters)

    def column(self, name: str) -> str:
        """The column that a user's name stands for."""
        found = self._lookup(name)
        if found is None:
            raise unknown("column or parameter", name, [*RUN_COLUMNS, *self.own_columns, *self.parameters])
        return found

    @cached_property
    def runs(self) -> pl.DataFrame:
        """The runs that have rows here: their columns, `basis`, and a typed column for each parameter that one has.

        A failed run that has no values, or is `set_aside`, is only in `failed_runs`, and in scopes of `runs`.
        If any run of the lake derives the metric, there is a column `derived_from`.
        """
        return self._runs[0]

    @property
    def set_aside(self) -> pl.DataFrame:
        """The failed runs with values that would pool with those of sound runs. A condition on `status` keeps them."""
        return self._runs[1]

    @cached_property
    def _runs(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        return self.lake.remember(("runs", self.view, self.metric, self.conditions), self._find_sound_runs)

    @cached_property
    def failed_runs(self) -> pl.DataFrame:
        """The failed runs that meet what the conditions say of runs, with `status`, `error` and every parameter.

        A row that failed in another metric's cell, and has a value of this one, is not among them.
        """
        tests = [sql for sql, names in self.condition_parts if not names & set(self.own_columns)]

        def find() -> pl.DataFrame:
            spared = f"coalesce(list_contains(env->>'$.{SPARED}[*]', {literal(self.metric or '')}), false)"
            failed = self._select([*RUN_COLUMNS, *_OUTCOME], f"runs WHERE status = 'failed' AND NOT {spared}", tests)
            return self._with_parameters(failed, self.parameters.values())

        return self.lake.remember(("failed runs", self.view, self.metric, *tests), find)

    @cached_property
    def blank_runs(self) -> pl.DataFrame:
        """As `failed_runs`, for those that did not fail and have no value at all, or none of their file's metric."""
        tests = [sql for sql, names in self.condition_parts if not names & set(self.own_columns)]
        held = f"SELECT run_id FROM ({self._holding})"
        blank = f"""runs WHERE status != 'failed' AND run_id NOT IN ({held})
                    AND (run_id NOT IN (SELECT run_id FROM stored.contents)
                         OR source_id IN (SELECT source_id FROM stored.runs WHERE run_id IN ({held})))"""
        return self._with_parameters(self._select([*RUN_COLUMNS, *_OUTCOME], blank, tests), self.parameters.values())

    @property
    def named_columns(self) -> set[str]:
        """The columns and parameters that the conditions name."""
        return {name for _, names in self.condition_parts for name in names}

    @property
    def parameters_in_use(self) -> list[str]:
        """The parameters that some of `runs` have. A commit that only their env names is no setting of theirs."""
        held = set(self.runs.columns)
        names = [name for name in self.parameters if name in held]
        if COMMIT in names and not self.runs["params"].str.contains(f'"{COMMIT}":', literal=True).any():
            names.remove(COMMIT)
        return names

    @cached_property
    def row_condition(self) -> str:
        """SQL for what `runs` cannot settle. It may name the view's own columns, and those of `runs`."""
        own = [f"metric = {literal(self.metric)}"] if self.metric else []
        return (
            " AND ".join(own + [sql for sql, names in self.condition_parts if names & set(self.own_columns)]) or "true"
        )

    @property
    def is_stored_whole(self) -> bool:
        """Whether the rows are all that `runs` have stored of a metric's samples, and no others."""
        is_plain = self.view == "samples" and self.row_condition == f"metric = {literal(self.metric)}"
        return is_plain and (SOURCE not in self.runs.columns or not self.runs[SOURCE].count())

    @cached_property
    def row_condition_needs(self) -> list[str]:
        """The run columns and parameters that `row_condition` names."""
        own = set(self.own_columns)
        return sorted({name for _, names in self.condition_parts if names & own for name in names - own})

    def sql(self, columns: Sequence[str] = ("*",)) -> str:
        """A query for these rows that stands alone: on the public views, so that a user can run and edit it."""
        may_have_some = self.view == "samples" and any_failed_with_values(self.lake)
        failed = self.set_aside["run_id"].to_list() if may_have_some else []
        return self._sql(columns, [f"NOT {one_of('run_id', failed)}"] if failed else [])

    def _sql(self, columns: Sequence[str], more_tests: Sequence[str] = ()) -> str:
        named = self.named_columns
        typed = [p for p in self.parameters.values() if p.column in named or p.column in columns]
        extra = "".join(f", {p.sql} AS {identifier(p.column)}" for p in typed)
        source = f"(SELECT *{extra} FROM {self.source(self.view)})" if typed else self.source(self.view)
        tests = ([f"metric = {literal(self.metric)}"] if self.metric else []) + [sql for sql, _ in self.condition_parts]
        tests += more_tests
        chosen = ", ".join(
            name if name == "*" or name in (*RUN_COLUMNS, *self.own_columns) else identifier(name) for name in columns
        )
        return f"SELECT {chosen}\nFROM {source}" + ("\nWHERE " + "\n  AND ".join(tests) if tests else "")

    @property
    def _holding(self) -> str:
        return _holding(self.lake, self.view, self.metric)

    def _lookup(self, name: str) -> str | None:
        columns = (*RUN_COLUMNS, *self.own_columns)
        if name.lower() in columns:
            return name.lower()
        bare = name.removeprefix(PREFIX)
        exact = [p.column for p in self.parameters.values() if p.name == bare]
        return next(iter(exact or [p.column for p in self.parameters.values() if p.name.lower() == bare.lower()]), None)

    @cached_property
    def condition_parts(self) -> list[tuple[str, set[str]]]:
        """Each part of the conditions that AND joins, as safe SQL, with the columns that it names."""
        texts = [text for text in self.conditions if text and text.strip()]
        return [
            test
            for t in texts
            for test in self.lake.remember(("tests", self.view, self.metric, t), partial(self._parse, t))
        ]

    def _parse(self, text: str) -> list[tuple[str, set[str]]]:
        tree, tests = self.lake.parse_condition(text), []
        for part in tree["children"] if tree["type"] == "CONJUNCTION_AND" else [tree]:
            names = self._bind(part)
            cast_parameters(self.lake, part, self.parameters)
            sql = self.lake.spell_condition(part)
            if outcome := names.intersection(_OUTCOME).difference(self._names()):
                runs = f"SELECT run_id AS {_OWN_RUN}, {', '.join(sorted(outcome))} FROM runs"
                sql = f"EXISTS (FROM ({runs}) WHERE {_OWN_RUN} = run_id AND ({sql}))"
                names = names - outcome | {"run_id"}
            tests.append((sql, names))
        return tests

    def _bind(self, part: guard.Node) -> set[str]:
        """Point the tree's names at columns, and return those."""
        nodes = list(guard.walk(part))
        has_own_names = any(node.get("class") in ("SUBQUERY", "LAMBDA") for node in nodes)
        columns = set()
        for node in nodes:
            if node.get("class") == "COLUMN_REF":
                first, *rest = node["column_names"]
                if first.lower() == "params" and rest:
                    node["column_names"] = [self.column(PREFIX + ".".join(rest))]
                elif found := self._lookup(first):
                    node["column_names"] = [found, *rest]
                elif first.lower() in _OUTCOME:
                    node["column_names"] = [first.lower(), *rest]
                elif has_own_names or first.lower().startswith("current_"):
                    continue
                else:
                    error = unknown("column or parameter", first, self._names())
                    raise QueryError(error.cause, f"{error.remedy} Text goes in single quotes, as in device = 'CPU'.")
                columns.add(node["column_names"][0])
        return columns

    def _names(self) -> list[str]:
        return [*RUN_COLUMNS, *self.own_columns, *self.parameters]

    def _find_parameters(self) -> dict[str, Parameter]:
        held = self.lake.frame(f"SELECT run_id FROM ({self._holding}) SEMI JOIN stored.runs USING (run_id)")["run_id"]
        parameters = settings_of(self.lake).parameters(held, {*RUN_COLUMNS, *self.own_columns})
        commit = commit_parameter(self.lake)
        taken = any(column != COMMIT and column.lower() == COMMIT for column in parameters)
        return parameters | {COMMIT: commit} if commit and not taken else parameters

    def _find_sound_runs(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        runs = self._find_runs()
        if (
            self.view != "samples"
            or any(_OWN_RUN in sql for sql, _ in self.condition_parts)
            or not any_failed_with_values(self.lake)
        ):
            return runs, runs.clear()
        failed = pl.col("run_id").is_in(self.failed_runs["run_id"].implode())
        pooled = failed & (~failed).any().over(UNSEEDED)
        return runs.filter(~pooled), runs.filter(pooled)

    def _find_runs(self) -> pl.DataFrame:
        own = set() if self.view == "runs" else set(self.own_columns)
        columns = [*RUN_COLUMNS, *(self.own_columns if self.view == "runs" else ()), "basis"]
        tests = [sql for sql, names in self.condition_parts if not names & own]
        if any(names & own for _, names in self.condition_parts):
            tests.append(f"run_id IN (SELECT run_id FROM ({self._sql(['run_id'])}))")
        runs = self._select(columns, f"runs JOIN ({self._holding}) USING (run_id)", tests)
        needed, held = set(self.row_condition_needs), settings_of(self.lake).names(runs["run_id"]) | {COMMIT}
        runs = self._with_parameters(
            runs, [p for p in self.parameters.values() if p.name in held or p.column in needed]
        )
        unset = [own.name for own in runs[:, len(columns) :] if own.name not in needed and not own.count()]
        if self.metric in DERIVED and (derived := derived_runs(self.lake, self.metric)).height:
            marks = derived.select("run_id", SOURCE, pl.lit(self.metric).alias(METRIC))
            runs = runs.join(marks, "run_id", how="left", maintain_order="left")
        return runs.drop(unset)

    def _select(self, columns: Sequence[str], source: str, tests: Sequence[str]) -> pl.DataFrame:
        """The runs that pass the tests. SQL reads only the parameters that those name, and the commit."""
        commit = [COMMIT] * isinstance(self.parameters.get(COMMIT), CommitParameter)
        named = self.named_columns.union(commit)
        typed = "".join(f", {p.sql} AS {identifier(p.column)}" for p in self.parameters.values() if p.column in named)
        chosen = ", ".join(map(identifier, [*(name for name in columns if name != "params"), *commit]))
        rows = f"SELECT {', '.join(columns)}{typed} FROM {source}"
        runs = self.lake.frame(f"SELECT {chosen} FROM ({rows}) WHERE {' AND '.join(tests) or 'true'} ORDER BY run_id")
        runs.insert_column(columns.index("params"), settings_of(self.lake).texts(runs["run_id"]))
        return with_path_dates(runs)

    def _with_parameters(self, runs: pl.DataFrame, wanted: Collection[Parameter]) -> pl.DataFrame:
        """Runs of `_select`, with a column for each of these."""
        stored = [p for p in wanted if not isinstance(p, CommitParameter)]
        found = settings_of(self.lake).columns(runs["run_id"], stored)
        columns = [found[p.column] if p.column in found else runs[COMMIT] for p in wanted]
        return runs.drop(COMMIT, strict=False).hstack(columns)
