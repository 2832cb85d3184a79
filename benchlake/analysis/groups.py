"""Which runs belong together. Nothing pools in silence, in commands or on pages, because all of them ask here.

A run's configuration is its host, tool, model, device and parameters.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.derived import SOURCE
from benchlake.analysis.folders import unsaid
from benchlake.analysis.naming import labels, shorten
from benchlake.analysis.restated import restated
from benchlake.analysis.scope import CONFIGURATION as CONFIGURATION
from benchlake.analysis.scope import SETUP, UNSEEDED, Scope
from benchlake.analysis.seeds import has_one_round_a_run, seeds_of
from benchlake.file_words import bare, repeats_together, timeless
from benchlake.lake.quoting import identifier
from benchlake.lake.snapshot import Batches
from benchlake.notices import Notice, counted, some

T = TypeVar("T")

# One file of these formats is a single step, so it is their folder that tells runs apart.
_BY_FOLDER = ("tf_timeline",)
_NAMELESS = pl.col("model").is_null() & (pl.col("params") == "{}")
_EXPERIMENTS = pl.col("experiments").list


@dataclass(frozen=True)
class Groups:
    """`table` has a row a group, sorted by its `keys`, and `members` is `scope.runs` with a `group_id`.

    Beside the keys, `table` has `group_id`, `runs`, `basis`, a short `label`, `varied` (what differs between its
    runs, which makes it `mixed`), and its runs' `experiments`.
    """

    scope: Scope
    keys: list[str]
    table: pl.DataFrame
    members: pl.DataFrame

    @property
    def pooling(self) -> list[Notice]:
        """What a user should know of how the runs were pooled."""
        found = []
        if (mixed := self.table.filter("mixed")).height:
            varied = ", ".join(mixed["varied"].explode().unique(maintain_order=True))
            message = f"{_some(mixed)} runs that differ in {varied}."
            found.append(Notice("pooled_settings", message, "Group or filter by that to part them."))
        if (several := self.table.filter(_EXPERIMENTS.len() > 1)).is_empty():
            return found
        # An experiment for each size or seed, as a loop over `record` makes, pools no repeats.
        held = [pl.struct(names).n_unique() for names in (["experiment"], SETUP, ["experiment", *SETUP])]
        repeated = self.members.filter((pl.min_horizontal(held[:2]) < held[2]).over("group_id"))
        pools = pl.col("mixed") | pl.col("group_id").is_in(repeated["group_id"].implode())
        if (pooled := several.filter(pools)).height:
            found.append(Notice("pooled_experiments", f"{_some(pooled)} several experiments: {_names(pooled, 6)}."))
        if (swept := several.filter(~pools).join(self.seeded, "group_id", how="anti")).height:
            message = f"This combines settings that were measured in different experiments: {_names(swept, 2)}."
            found.append(Notice("joined_experiments", message, level="info"))
        return found

    @property
    def seeded(self) -> pl.DataFrame:
        """A row for each `group_id` and `seed`, a parameter that numbers the group's runs."""
        names = [name for name in seeds_of(self.scope) if name not in self.keys]
        counts = self.members.group_by("group_id").agg(pl.col(names).n_unique())
        found = [(row["group_id"], name) for row in counts.iter_rows(named=True) for name in names if row[name] > 1]
        return pl.DataFrame(found, pl.Schema({"group_id": pl.Int32, "seed": pl.String}), orient="row")

    @property
    def sources(self) -> list[pl.Series]:
        """The column `derived_from` for the rows of `table`, if any group's values are derived."""
        if SOURCE not in self.members.columns or not self.members[SOURCE].count():
            return []
        each = self.members.drop_nulls(SOURCE).group_by("group_id").agg(pl.col(SOURCE).unique().sort().str.join(","))
        return [self.table.join(each, "group_id", how="left", maintain_order="left")[SOURCE]]

    @property
    def failures(self) -> list[Notice]:
        """The failed runs that have the experiment and the configuration of some group's, or were set aside for it."""
        if self.scope.view != "samples" or (failed := self.scope.failed_runs).is_empty():
            return []
        alike, aside = ["experiment", *SETUP], self.scope.set_aside
        failed = failed.select("run_id", *alike).join(self.members.select("group_id", *alike), alike, nulls_equal=True)
        if aside.height:
            kept = self.members.select("group_id", *UNSEEDED).unique()
            aside = aside.select("run_id", *UNSEEDED).join(kept, SETUP, nulls_equal=True)
            failed = pl.concat(runs.select("run_id", "group_id") for runs in (failed, aside))
        if failed.is_empty():
            return []
        message = f"{counted(failed['run_id'].n_unique(), 'run')} failed."
        if aside.height:
            message += " Values from before a failure are left out where other runs succeeded."
        if failed.join(self.members, "run_id", how="semi").height:
            message += " What was measured until then counts."
        names = tuple(self.table.join(failed, "group_id", how="semi", maintain_order="left")["label"])
        return [Notice("failed_runs", message, "The view `runs` has each failure's `error`.", names)]

    @cached_property
    def never_ran(self) -> pl.DataFrame:
        """The failed runs beside these groups whose setting gave no value at all, each with that setting's `label`."""
        scope, seeds = self.scope, seeds_of(self.scope)
        if scope.view != "samples" or (failed := scope.failed_runs).is_empty():
            return pl.DataFrame(schema={"label": pl.String})
        settings = [*CONFIGURATION, *(name for name in scope.parameters_in_use if name not in seeds)]
        failed = failed.join(scope.runs, settings, how="anti", nulls_equal=True, maintain_order="left")
        of_these = failed.join(self.members, CONFIGURATION, how="semi", nulls_equal=True)
        of_none = failed.join(scope.runs, CONFIGURATION, how="anti", nulls_equal=True)
        failed = pl.concat([of_these, of_none.join(self.members, "experiment", how="semi")]).sort("run_id")
        every = pl.concat(runs.select(settings) for runs in (failed, scope.runs))
        return failed.with_columns(label=pl.Series(labels(every, settings)[: failed.height], dtype=pl.String))

    @property
    def notices(self) -> list[Notice]:
        """What must go wherever these groups are shown."""
        found = [*caveats(self.members), *self.failures, *self.pooling]
        if names := self.never_ran["label"].unique(maintain_order=True).to_list():
            message = f"Every run failed, so there is no value, for {some(names)}."
            found.append(Notice("never_ran", message, "The view `runs` has each failure's `error`."))
        if seeds := self.seeded["seed"].unique().sort().to_list():
            found.append(Notice("seeds", f"Runs that differ only in {some(seeds)} count as repeats.", level="info"))
        return found

    def frame(self, query: str, columns: Sequence[str] = (), **tables: pl.DataFrame) -> pl.DataFrame:
        """Run a query in which `grouped` is the scope's rows: `group_id`, `run_id` and the view's own columns.

        `columns` adds run columns or parameters. Values that are not finite are left out.
        """
        test = "isfinite(value)" if "value" in self.scope.own_columns else "true"
        statement, members = self._statement(query, columns, test)
        return self.scope.lake.frame(statement, members=members, **tables)

    def consume(self, query: str, consumer: Callable[[Batches], T]) -> T:
        """As `frame`, for a query of samples that gives too many rows to hold."""
        statement, members = self._statement(query, (), "isfinite(value)")
        return self.scope.lake.consume(statement, consumer, members=members)

    def not_finite(self, query: str) -> pl.DataFrame:
        """As `frame`, on the values that it leaves out."""
        statement, members = self._statement(query, (), "NOT isfinite(value)")
        return self.scope.lake.frame(statement, members=members)

    def _statement(self, query: str, columns: Sequence[str], test: str) -> tuple[str, pl.DataFrame]:
        scope = self.scope
        row_keys = [key for key in self.keys if key in scope.own_columns and scope.view != "runs"]
        needed = list(dict.fromkeys(["run_id", "group_id", *row_keys, *columns, *scope.row_condition_needs]))
        source = "trials" if scope.view == "trials" else scope.source(f"stored.{scope.view}")
        same = "".join(f" AND v.{key} IS NOT DISTINCT FROM m.{key}" for key in row_keys)
        chosen = [f"m.{identifier(name)}" for name in needed if name not in row_keys]
        chosen += [f"v.{name}" for name in scope.own_columns]
        grouped = f"""FROM (SELECT {", ".join(chosen)} FROM {source} v JOIN members m ON v.run_id = m.run_id{same})
                      WHERE {scope.row_condition} AND {test}"""
        return f"WITH grouped AS NOT MATERIALIZED ({grouped}) FROM (\n{query}\n)", self.members.select(needed)

    def labelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows that have a `group_id`, after their group's label and keys, and in the groups' order."""
        return self.table.select("group_id", "label", *self.keys).join(rows, "group_id", maintain_order="left_right")

    def only(self, group_ids: Sequence[int]) -> Groups:
        """Some of the groups, under the same ids."""
        wanted = pl.col("group_id").is_in(list(group_ids))
        return Groups(self.scope, self.keys, self.table.filter(wanted), self.members.filter(wanted))


def split(
    scope: Scope,
    by: Sequence[str] | None = None,
    axes: Sequence[str] = (),
    always: Sequence[str] = (),
    repeats: bool = False,
    named_apart: bool = False,
    restating: bool = False,
) -> Groups:
    """Group a scope's runs `by` columns and parameters or, without those, by whatever varies.

    `axes` are meant to vary inside a group, as the terms of a fit do. `always` are keys whether they vary or not.
    With `repeats`, runs of one configuration pool across experiments and paths, as `compare` wants.
    With `named_apart` too, experiments whose names differ in a word, as `vllm` and `sglang`, stay apart.
    Without `repeats`, runs that have only summaries are never in one group with samples.
    Without `restating`, a summary of raw values is left out.
    A seed mixes no group, and parts none unless its runs have rounds of their own.
    """
    axes = [scope.column(name) for name in axes]
    keys = list(dict.fromkeys(scope.column(name) for name in [*always, *(by or ())]))
    runs = _with_row_keys(scope, keys)
    if not restating and (twice := restated(scope)):
        runs = runs.remove(pl.col("run_id").is_in(twice))
    held = set(runs.columns)
    runs = runs.with_columns(pl.lit(None).alias(name) for name in [*keys, *axes] if name not in held)
    settings = [*CONFIGURATION, *scope.parameters_in_use]
    seeds = [name for name in seeds_of(scope) if runs[name].n_unique() > 1]
    if seeds and by is None and not has_one_round_a_run(scope):
        seeds = []
    varying, placed = [name for name in settings if runs[name].n_unique() > 1], {*axes, *keys, *seeds}
    free = [name for name in varying if name not in placed]
    if by is None:
        keys, free = keys + free, []
        if not repeats:
            runs, keys = _split_by_origin(scope, runs, keys, varying)
        elif named_apart and "experiment" not in keys and runs["experiment"].n_unique() > 1:
            runs, keys = _split_by_name(runs, keys)
    return _collect(scope, runs, keys, free, by_basis=not repeats)


def _with_row_keys(scope: Scope, keys: list[str]) -> pl.DataFrame:
    """The scope's runs, with a row for each value that they have of such keys as `round` or `workload`."""
    row_keys = [key for key in keys if key in scope.own_columns and key not in scope.runs.columns]
    if not row_keys:
        return scope.runs
    values = scope.lake.frame(f"SELECT DISTINCT * FROM ({scope.sql(['run_id', *row_keys])})")
    return scope.runs.join(values, on="run_id", how="left")


def file_of(runs: pl.DataFrame) -> pl.Expr:
    """What tells apart the runs that have no label: their file, but for the number of a repeat."""
    paths = runs.filter(_NAMELESS)["path"].drop_nulls().unique()
    return pl.when(_NAMELESS).then(pl.col("path").replace(repeats_together(paths)))


def _split_by_origin(
    scope: Scope, runs: pl.DataFrame, keys: list[str], settings: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """Add `path` and `experiment` to the keys. Each goes to a column `<name> key`, NULL where it parts nothing."""
    folders = scope.lake.frame(f"SELECT source_id FROM sources WHERE format IN {_BY_FOLDER!r}")["source_id"].to_list()
    place = pl.when(pl.col("source_id").is_in(folders)).then(pl.col("path").str.replace(r"[/\\][^/\\]*$", ""))
    runs = runs.with_columns(pl.when(_NAMELESS).then(place.otherwise(file_of(runs))).alias("path key"))
    group = [*keys, "path key", "basis"]
    repeated = pl.col("experiment").n_unique().over(*dict.fromkeys([*group, *settings])) > 1
    runs = runs.with_columns(repeated.alias("experiment key"))
    runs = runs.with_columns(
        pl.when(pl.col("experiment key").any().over(group)).then("experiment").alias("experiment key")
    )
    return runs, keys + [n for n in ("experiment", "path") if runs[f"{n} key"].n_unique() > 1 and n not in keys]


def _split_by_name(runs: pl.DataFrame, keys: list[str]) -> tuple[pl.DataFrame, list[str]]:
    """Add `experiment` to the keys where it parts a group. Its `experiment key` is then only the words of its name."""
    names = bare(unsaid(runs, keys))
    words = pl.col("experiment").replace({name: timeless(own) or "plain" for name, own in names.items()})
    runs = runs.with_columns(words.alias("experiment key"))
    several = pl.n_unique("experiment key").over([*keys, pl.lit(0)]) > 1
    if not runs.select(several.any()).item():
        return runs.drop("experiment key"), keys
    # A setting that only one of them has is still that one's.
    rivals = runs.filter(several)["experiment key"].implode()
    runs = runs.with_columns(pl.when(pl.col("experiment key").is_in(rivals)).then("experiment key"))
    return runs, [*keys, "experiment"]


def _collect(scope: Scope, runs: pl.DataFrame, keys: list[str], free: list[str], by_basis: bool) -> Groups:
    runs = runs.with_columns(pl.when(by_basis).then("basis").alias("basis key"))
    held = set(runs.columns)
    columns = [*(f"{key} key" if f"{key} key" in held else key for key in keys), "basis key"]
    named = (pl.when(pl.col(name).n_unique() > 1).then(pl.lit(name)) for name in free)
    table = runs.group_by(columns).agg(
        basis=pl.col("basis").min(),  # `samples`, if any run has them
        runs=pl.col("run_id").n_unique(),
        varied=pl.concat_list(pl.lit(None, pl.String), *named).list.drop_nulls(),
        experiments=pl.col("experiment").unique().sort(),
    )
    table = table.sort(columns, nulls_last=True).with_row_index("group_id").cast({"group_id": pl.Int32})
    members = runs.join(table.select("group_id", *columns), on=columns, nulls_equal=True).sort("run_id")
    table = table.drop("basis key").rename(dict(zip(columns[:-1], keys, strict=True)))
    names = labels(table, [*keys, "basis"] if table["basis"].n_unique() > 1 else keys)
    table = table.with_columns(mixed=pl.col("varied").list.len() > 0, label=pl.Series(names, dtype=pl.String))
    if "experiment" in keys:  # a group that was not parted by experiment still shows its only one
        table = table.with_columns(experiment=pl.when(_EXPERIMENTS.len() == 1).then(_EXPERIMENTS.first()))
    return Groups(scope, keys, table, members.drop("path key", "experiment key", "basis key", strict=False))


def _names(groups: pl.DataFrame, most: int) -> str:
    return some(shorten(groups["experiments"].explode().unique(maintain_order=True).to_list()), most)


def _some(groups: pl.DataFrame) -> str:
    return f"The group {groups['label'][0]} pools" if groups.height == 1 else f"{groups.height} groups pool"
