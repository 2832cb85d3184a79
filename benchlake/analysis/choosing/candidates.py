"""The configurations to choose from. Runs that failed do not count, and experiments that disagree never pool."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from benchlake.analysis.groups import CONFIGURATION, Groups, file_of, split
from benchlake.analysis.naming import UNNAMED, labels, shorten
from benchlake.analysis.saved_as import SAVED_AS
from benchlake.analysis.scope import Scope, metric_names
from benchlake.analysis.statistics.agreement import levels, uneven
from benchlake.analysis.statistics.comparing.experiments import agreeing_runs
from benchlake.analysis.statistics.curves import ends
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.file_words import timeless
from benchlake.metrics import DERIVED
from benchlake.notices import Notice, counted, some


@dataclass(frozen=True)
class Candidates:
    """The table of `groups` also has `failed`, for those of which every run failed, `failures` and `apart`.

    `failures` counts the failed runs with its configuration in its experiments. `apart` names the experiments of a
    group whose configuration is in other experiments too, which disagree. `origins` are its experiments or files, and
    `configuration` is its label without them. A `blend` pools settings that give different values.
    """

    groups: Groups
    notices: list[Notice]


def candidates(scope: Scope, by: Sequence[str] | None, warmup: int) -> Candidates:
    whole = split(scope, by, always=["model", "device"] if by is None else (), repeats=True, named_apart=True)
    failed = pl.col("run_id").is_in(scope.failed_runs["run_id"].implode())
    members = whole.members.with_columns(failed=failed).filter(~failed | failed.all().over("group_id"))
    members = members.with_columns(own_path=pl.when(by is None).then(file_of(members)))
    groups = _parted(Groups(scope, whole.keys, whole.table, members), "own_path")
    if groups.table.height > whole.table.height:
        keys, table = [*groups.keys, "path"], groups.table.rename({"own_path": "path"})
        groups = Groups(scope, keys, table.with_columns(label=pl.Series(labels(table, keys))), groups.members)
    sets = agreeing_runs(ends(Values(groups, warmup)).values)
    members = groups.members.join(sets, ["group_id", "run_id"], how="left", maintain_order="left")
    groups = _parted(Groups(scope, groups.keys, groups.table, members.with_columns(pl.col("set").fill_null(0))), "set")
    notices = [*_failures(scope, whole, groups), *_underived(scope)]
    groups = _with_dated_files(_named(_by_what_they_lack(groups)))
    return Candidates(_with_blends(_with_failures(groups), warmup), notices)


def _with_dated_files(groups: Groups) -> Groups:
    """Files such as `old.csv` and `new.csv` hold one configuration at two times, as two experiments may."""
    if SAVED_AS not in groups.keys:
        return groups
    name, names = pl.col(SAVED_AS).cast(pl.String), groups.table[SAVED_AS].cast(pl.String).drop_nulls().unique()
    undated = groups.table.with_columns(name.replace({own: timeless(own) or None for own in names}))
    first = undated.select(pl.min("whole_id").over(groups.keys)).to_series()
    table = groups.table.with_columns(whole_id=first, undated=pl.Series(labels(undated, groups.keys)))
    is_dated = (name.n_unique().over("whole_id") > 1) & name.is_not_null()
    dated = {"apart": name, "origins": pl.concat_list(name), "configuration": pl.col("undated")}
    table = table.with_columns(**{key: pl.when(is_dated).then(own).otherwise(key) for key, own in dated.items()})
    return replace(groups, table=table.drop("undated"))


def _with_blends(groups: Groups, warmup: int) -> Groups:
    blends = set[int]()
    if mixed := groups.table.filter("mixed")["group_id"].to_list():
        varied = groups.table.filter("mixed")["varied"].explode().unique().to_list()
        settings = groups.members.select("group_id", "run_id", origin=pl.struct(varied).rank("dense"))
        means = round_means(ends(Values(groups.only(mixed), warmup)).values)
        blends = uneven(levels(means.join(settings, ["group_id", "run_id"])))
    return replace(groups, table=groups.table.with_columns(blend=pl.col("group_id").is_in(blends)))


def _by_what_they_lack(groups: Groups) -> Groups:
    """A row that has none of the labels that name the others is `net without quantization`."""
    models = dict(groups.members.group_by("group_id").agg(pl.first("model")).iter_rows())
    keys = [key for key in groups.keys if groups.table[key].count()]

    def name(row: dict[str, Any]) -> str:
        if row["label"] != UNNAMED or not (unset := [key for key in keys if row[key] is None]):
            return str(row["label"])
        return f"{models[row['group_id']] or 'the configuration'} without {' or '.join(unset[:3])}"

    names = pl.Series([name(row) for row in groups.table.iter_rows(named=True)], dtype=pl.String)
    return replace(groups, table=groups.table.with_columns(label=names))


def _underived(scope: Scope) -> list[Notice]:
    """The configurations that have what the metric is derived from, and yet no row."""
    if (rule := DERIVED.get(scope.metric or "")) is None or scope.runs.is_empty():
        return []
    stored, setting = metric_names(scope.lake), [*CONFIGURATION, "params"]
    sources = [scope.of("samples", name) for name in rule.sources if name in stored]
    subjects: list[str] = []
    for source in sources:
        runs = source.runs.join(source.failed_runs, "run_id", how="anti", maintain_order="left")
        if (out := runs.join(scope.runs, setting, how="anti", nulls_equal=True)).height:
            groups = split(source, always=["model"], repeats=True)
            ids = groups.members.join(out, "run_id", how="semi")
            groups = _by_what_they_lack(groups)
            subjects.extend(groups.table.join(ids, "group_id", how="semi", maintain_order="left")["label"])
    needs = "a batch_size" + ", and calls that do not overlap" * rule.of_time
    message = f"Left out, because {scope.metric} cannot be computed without {needs}."
    remedy = f"To rank them, store their {scope.metric}."
    return [Notice("not_derived", message, remedy, tuple(dict.fromkeys(subjects)))] if subjects else []


def _parted(groups: Groups, column: str) -> Groups:
    """A group for each value of a column of the members. `whole_id` is the id that it had before."""
    members = groups.members.with_columns(whole_id="group_id")
    parts = members.group_by("whole_id", column).agg(
        pl.col("basis").min(),
        pl.all("failed"),
        runs=pl.col("run_id").n_unique(),
        experiments=pl.col("experiment").unique().sort(),
        first_run=pl.min("run_id"),
    )
    parts = parts.sort("whole_id", "first_run").with_columns(group_id=pl.int_range(pl.len(), dtype=pl.Int32))
    old = groups.table.drop(set(parts.columns) - {"group_id"}, strict=False).rename({"group_id": "whole_id"})
    ids = parts.select("whole_id", column, "group_id")
    members = members.drop("group_id").join(ids, ["whole_id", column], nulls_equal=True, maintain_order="left")
    return Groups(groups.scope, groups.keys, parts.join(old, "whole_id", maintain_order="left"), members)


def _named(groups: Groups) -> Groups:
    """The parts of one configuration gain their experiments, as a key and in their labels."""
    origins = groups.members.group_by("group_id").agg(
        pl.col("origin").drop_nulls().unique().sort(),
        origins=pl.col("experiment").append(pl.col("path")).append(pl.col("origin")).drop_nulls().unique(),
    )
    table = groups.table.join(origins, "group_id", maintain_order="left").with_columns(configuration="label")
    table = table.with_columns(origin=pl.when(pl.len().over("whole_id") > 1).then("origin"))
    names = table["origin"].explode().drop_nulls().unique().sort().to_list()
    short = dict(zip(names, shorten(names), strict=True))
    apart = [own and some([short[name] for name in own], 2) for own in table["origin"].to_list()]
    table = table.with_columns(origins=pl.coalesce("origin", "origins")).drop("origin")
    table = table.with_columns(apart=pl.Series([text or None for text in apart], dtype=pl.String))
    if not names:
        return Groups(groups.scope, groups.keys, table, groups.members)
    table = table.with_columns(
        label=pl.concat_str("label", "apart", separator=", in ", ignore_nulls=True),
        experiment=pl.col("experiments").list.join(", "),
    )
    return Groups(groups.scope, list(dict.fromkeys([*groups.keys, "experiment"])), table, groups.members)


def _with_failures(groups: Groups) -> Groups:
    alike = ["experiment", *CONFIGURATION, "params"]
    settings = groups.members.select("group_id", *alike).unique()
    counts = (
        settings.join(groups.scope.failed_runs.select(alike), alike, nulls_equal=True)
        .group_by("group_id")
        .len("failures")
    )
    return replace(groups, table=groups.table.join(counts, "group_id", how="left", maintain_order="left"))


def _failures(scope: Scope, whole: Groups, kept: Groups) -> list[Notice]:
    """The failed runs that have no row: those of the same experiments, or with values that were set aside."""
    failed = scope.failed_runs.join(whole.members, "experiment", how="semi").join(kept.members, "run_id", how="anti")
    if failed.is_empty():
        return []
    keys = [key for key in whole.keys if key in failed.columns]
    names = (
        labels(pl.concat([failed.select(keys), whole.table.select(keys)], how="vertical_relaxed"), keys) if keys else []
    )
    message = f"{counted(failed.height, 'run')} failed, and {'is' if failed.height == 1 else 'are'} left out."
    subjects = tuple(dict.fromkeys(names[: failed.height]))
    return [Notice("failed_runs", message, "The view `runs` has each failure's `error`.", subjects)]
