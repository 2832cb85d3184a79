"""What the new side has lost, which no ratio shows: runs that failed, values that are none, and rounds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.commits import COMMIT
from benchlake.analysis.naming import labels, shorten
from benchlake.analysis.seeds import is_seed
from benchlake.analysis.statistics.comparing.pairing import Pairs
from benchlake.analysis.statistics.left_out import short_runs
from benchlake.analysis.statistics.summaries import printed_rounds
from benchlake.analysis.statistics.values import Values, rounds, spread, sql
from benchlake.lake.quoting import literal

# A tool that sends many requests gives one failed run for all that failed, and its error starts with their count.
_SOME_FAILED = r"^([\d,]+) of ([\d,]+) \w+ failed"
_MANY = 10  # of so many failures, a few more or fewer are chance
# Harnesses that choose their own number of rounds take at least this many, so fewer were cut short.
_ENOUGH_ROUNDS, _ENOUGH_SIDE_BY_SIDE = 5, 10


@dataclass(frozen=True)
class Loss:
    """`flag` is its kind. `subject` names the benchmark with its counts, and `run_ids` are its new runs."""

    flag: str
    subject: str
    run_ids: Sequence[int]


def failures(pairs: Pairs, warmup: int) -> Iterator[Loss]:
    """Of pairs that are not yet parted by experiment. A benchmark that never gave a value has no pair, and counts."""
    sides = (pairs.base, pairs.new)
    failed = [_relevant(groups.scope.failed_runs, pairs) for groups in sides]
    values = Values(pairs.new, warmup)
    if failed[1].is_empty() and "summary" not in pairs.new.scope.runs["basis"] and _is_sound(values):
        return
    base, new = _attempts(Values(pairs.base, warmup), failed[0]), _attempts(values, failed[1])
    if not (new["n_failed"].sum() or new["n_void"].sum()):
        return
    benchmarks = _benchmarks(pairs, failed)
    runs = pl.concat([base.with_columns(is_new=False), new.with_columns(is_new=True)]).join(benchmarks, "run_id")
    troubled = (pl.col("is_new") & (pl.col("n_failed") + pl.col("n_void") > 0)).any().over("label")
    for (label,), own in runs.filter(troubled).sort("label").group_by("label", maintain_order=True):
        never_ran = not own["n_rounds"].sum() and own["labelled"].all()
        for where, old, fresh in _rivals(own.filter(~pl.col("is_new")), own.filter("is_new")):
            for flag, tally in (("more_failures", _failed), ("void_values", _void)):
                before, now = tally(old), tally(fresh)
                if now.exceeds(before) and not (never_ran and before.bad):
                    yield Loss(flag, f"{label}{where} ({now} against {before})", fresh["run_id"].to_list())


def mended(pairs: Pairs) -> pl.Series:
    """The `group_id` of the pairs that only the new side has, and whose every run on the base failed."""
    base = pairs.base
    if (failed := base.scope.failed_runs).is_empty():
        return base.table["group_id"].clear()
    fresh = pairs.named(pairs.new.members).join(base.table, "group_id", how="anti")
    alike = ["model", *(key for key in base.keys if key != "model" and key in failed.columns and key in fresh.columns)]
    tried = pairs.named(_relevant(failed, pairs)).select(alike)
    tried = tried.cast({name: fresh.schema[name] for name in alike}, strict=False)
    return fresh.join(tried, alike, how="semi", nulls_equal=True)["group_id"]


def lost_rounds(pairs: Pairs, warmup: int) -> Iterator[Loss]:
    """The pairs whose new side has fewer rounds than its base, with some sign that more were meant."""
    if pairs.base.scope.row_condition != pairs.new.scope.row_condition:
        return  # the user has picked the rounds
    base, new = (_rounds_by_run(Values(groups, warmup)) for groups in (pairs.base, pairs.new))
    together = ["group_id", "experiment"]
    beside = base.join(new, together, how="semi").group_by("group_id").agg(beside=pl.sum("n_rounds"))
    usual = base.group_by("group_id", "source_id").agg(pl.sum("n_rounds"), pl.sum("n_gaps"), pl.min("basis"))
    usual = usual.group_by("group_id").agg(pl.min("basis"), usual=pl.min("n_rounds"), base_gaps=pl.sum("n_gaps"))
    found = new.group_by("group_id").agg(pl.sum("n_rounds"), pl.sum("n_gaps"), pl.min("basis"), run_ids="run_id")
    found = found.join(usual, ["group_id", "basis"]).join(beside, "group_id", how="left")
    count, expected = pl.col("n_rounds"), pl.coalesce("beside", "usual")
    few = count < pl.when(pl.col("beside").is_null()).then(_ENOUGH_ROUNDS).otherwise(_ENOUGH_SIDE_BY_SIDE)
    gapped = (pl.col("n_gaps") > 0) & (pl.col("base_gaps") == 0)
    far_fewer = pl.col("beside").is_not_null() & (3 * count <= 2 * pl.col("usual"))
    unlike_the_rest = (expected.n_unique() == 1) & (count == expected).any()
    lost = pairs.table.select("group_id", "label").join(found, "group_id", maintain_order="left")
    lost = lost.filter(count < expected, few | gapped | far_fewer | unlike_the_rest).select(
        "label", count, expected, "run_ids"
    )
    for label, has, had, run_ids in lost.iter_rows():
        yield Loss("lost_rounds", f"{label} ({has:,} against {had:,})", run_ids)


@dataclass(frozen=True)
class _Tally:
    bad: int
    of: int

    def exceeds(self, base: "_Tally") -> bool:
        """Whether it has more than the base's rate would give it."""
        expected = base.bad * self.of / base.of if self.of and base.of else base.bad
        return self.bad > math.ceil(expected) + (2 * math.sqrt(2 * expected) if expected >= _MANY else 0)

    def __str__(self) -> str:
        return "none" if not self.bad else f"{self.bad:,} of {self.of:,}" if self.of else f"{self.bad:,}"


def _failed(runs: pl.DataFrame) -> _Tally:
    """Where nothing worked, there is no rate, and `of` is 0."""
    failed, good, requests = runs.select(pl.sum("n_failed"), pl.sum("n_rounds"), pl.max("n_requests")).row(0)
    return _Tally(failed, good and (max(requests * good, failed) if requests else failed + good))


def _void(runs: pl.DataFrame) -> _Tally:
    return _Tally(*runs.select(pl.sum("n_void"), pl.sum("n_values")).row(0))


def _rivals(base: pl.DataFrame, new: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame, pl.DataFrame]]:
    """New runs meet the base of their own experiment, if that was tried more than once, and else the whole base."""
    tried = base.filter((pl.col("n_rounds") + pl.col("n_failed")).sum().over("experiment") > 1)
    own = sorted(set(tried["experiment"]) & set(new["experiment"]))
    for name, short in zip(own, shorten(own), strict=True):
        where = f" in {short}" if new["experiment"].n_unique() > 1 else ""
        yield where, base.filter(experiment=name), new.filter(experiment=name)
    yield "", base, new.filter(~pl.col("experiment").is_in(own))


def _is_positive(values: Values) -> bool:
    """Scripts write 0 or -1 where there was nothing to measure. A secondary metric may be a difference."""
    known = values.groups.scope.lake.metric(values.groups.scope.metric or "")
    return known.should_be_steady and not known.secondary


def _is_sound(values: Values) -> bool:
    """Whether every sample measures something."""
    return short_runs(values).is_empty() and (not _is_positive(values) or bool((spread(values)["min"] > 0).all()))


def _attempts(values: Values, failed: pl.DataFrame) -> pl.DataFrame:
    """A row for each run of a side, failed ones included, with its counts."""
    scope = values.groups.scope
    zero, is_sound = "value <= 0" if _is_positive(values) else "false", _is_sound(values)
    samples = "SELECT 0::BIGINT AS run_id, 0::DOUBLE AS value LIMIT 0" if is_sound else scope.sql(["run_id", "value"])
    sources = {"samples": samples, "summaries": scope.source("stored.summaries")}
    query = sql("void", **sources, metric=literal(scope.metric), zero=zero)
    void = scope.lake.frame(query, summarised=scope.runs.filter(basis="summary").select("run_id"))
    counts = _rounds_by_run(values).group_by("run_id").agg(pl.sum("n_rounds", "n_values"))
    some, every = (
        pl.col("error").str.extract(_SOME_FAILED, n).str.replace_all(",", "").cast(pl.Int64, strict=False)
        for n in (1, 2)
    )
    runs = pl.concat(own.select("run_id", "experiment") for own in (scope.runs, failed)).unique().sort("run_id")
    for more in (counts, void, failed.select("run_id", n_failed=some.fill_null(1), n_requests=every)):
        runs = runs.join(more, "run_id", how="left", maintain_order="left")
    return runs.with_columns(
        pl.col("n_rounds", "n_void", "n_failed").fill_null(0), n_values=pl.sum_horizontal("n_values", "n_not_finite")
    )


def _relevant(failed: pl.DataFrame, pairs: Pairs) -> pl.DataFrame:
    """Without the failures of other models in experiments that measure something else."""
    if failed.is_empty():
        return failed
    scope = pairs.base.scope
    query = f"""SELECT experiment FROM stored.runs JOIN stored.contents USING (run_id) GROUP BY 1
                HAVING count(*) FILTER (metric = {literal(scope.metric)}) = 0 AND bool_or(status != 'failed')"""
    others = scope.lake.frame(query).join(pairs.base.members, "experiment", how="anti")
    others = others.join(pairs.new.members, "experiment", how="anti")
    models = pl.concat([pairs.base.members["model"], pairs.new.members["model"]]).implode()
    return failed.filter(~pl.col("experiment").is_in(others["experiment"].implode()) | pl.col("model").is_in(models))


def _benchmarks(pairs: Pairs, failed: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Each `run_id` with the `label` of its benchmark. One that is not `labelled` lacks what the others have.

    Benchmarks differ in the keys, or in what varies once failed runs count, unless that tells the sides apart.
    """
    measured = [groups.scope.runs for groups in (pairs.base, pairs.new)]
    base, new = (pl.concat(runs, how="diagonal_relaxed") for runs in zip(measured, failed, strict=True))
    parameters = [name for name in pairs.base.scope.parameters if name != COMMIT and not is_seed(name)]
    held = {
        name: (set(base[name].drop_nulls()), set(new[name].drop_nulls())) for name in ("model", "device", *parameters)
    }
    varying = [name for name, (old, fresh) in held.items() if old & fresh and len(old | fresh) > 1]
    settings = list(dict.fromkeys([*(key for key in pairs.base.keys if key in base.columns), *varying]))
    runs = pairs.named(pl.concat([base, new], how="diagonal_relaxed").unique("run_id"))
    usual = runs.join(pl.concat(own.select("run_id") for own in measured), "run_id", how="semi")
    labelled = pl.all_horizontal(True, *(pl.col(n).is_not_null() for n in settings if not usual[n].has_nulls()))
    return runs.select("run_id", label=pl.Series(labels(runs, settings), dtype=pl.String), labelled=labelled)


def _rounds_by_run(values: Values) -> pl.DataFrame:
    """Each run of each group with its `n_rounds` and `n_values`, and `n_gaps`, the numbers that its rounds skip."""
    printed = printed_rounds(values.groups).select("group_id", "run_id", "round").unique().with_columns(count=1)
    every = pl.concat([rounds(values).select(printed.columns), printed], how="vertical_relaxed")
    found = every.group_by("group_id", "run_id").agg(
        n_rounds=pl.len().cast(pl.Int64), n_values=pl.sum("count"), n_gaps=pl.max("round") + 1 - pl.len()
    )
    runs = values.groups.members.select("group_id", "run_id", "source_id", "experiment", "basis")
    return runs.join(found, ["group_id", "run_id"])
