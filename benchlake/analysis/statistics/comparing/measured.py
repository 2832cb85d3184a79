"""One metric of one new side against the base: everything about its pairs that comes before a verdict."""

from dataclasses import dataclass, replace

import polars as pl

from benchlake.analysis.scope import table_sources
from benchlake.analysis.statistics.comparing.estimates import chosen_statistics, estimates, printed_by
from benchlake.analysis.statistics.comparing.experiments import apart
from benchlake.analysis.statistics.comparing.lengths import common_lengths, with_ends, with_later_calls
from benchlake.analysis.statistics.comparing.losses import Loss, failures, lost_rounds, mended
from benchlake.analysis.statistics.comparing.pairing import Pairs
from benchlake.analysis.statistics.comparing.remarks import on_both_sides, side_notices
from benchlake.analysis.statistics.comparing.rounds import with_correlation, with_overlap, with_tame_sides
from benchlake.analysis.statistics.comparing.tails import tail_estimates
from benchlake.analysis.statistics.curves import ends
from benchlake.analysis.statistics.describe import described
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.summaries import printed_rounds
from benchlake.analysis.statistics.values import Values
from benchlake.metrics import Metric, Quantity
from benchlake.notices import Notice, Phrase


@dataclass(frozen=True)
class Measured:
    """`rows` has one for each of `pairs`, in their order, as `judge` takes them. `tails` are `tail_estimates`."""

    metric: Metric
    pairs: Pairs
    rows: pl.DataFrame
    tails: pl.DataFrame
    losses: list[Loss]
    caveats: list[Notice]

    def caveats_of(self, variant: str) -> list[Notice]:
        """What is about the sides gains the name of the new one. The runs' own notes do not."""
        return [
            replace(notice, message=Phrase("{}: {}", variant, notice.message))
            if variant and notice.code.startswith("sides_")
            else notice
            for notice in self.caveats
        ]


def measured(whole: Pairs, metric: Metric, statistic: str | None, warmup: int) -> Measured:
    """It is done once, as a report's ratios, bars and table all ask for the same pairs."""
    base, new = whole.base, whole.new
    key = ("measured", base.scope.conditions, new.scope.conditions, *map(tuple, (base.keys, whole.seeds)))
    settings = metric, statistic, warmup
    return base.scope.lake.remember((*key, bool(whole.file_names), *settings), lambda: _measured(whole, *settings))


def _measured(whole: Pairs, metric: Metric, statistic: str | None, warmup: int) -> Measured:
    higher = None if metric.better is None else metric.better == "higher"
    pairs, notices = apart(whole, warmup, chosen_statistics(whole, MEAN))
    cuts = common_lengths(Values(pairs.base, warmup), Values(pairs.new, warmup), higher)
    calls = dict(cuts.select("group_id", "calls").iter_rows())
    sides = [Values(groups, warmup, calls) for groups in (pairs.base, pairs.new)]
    statistics = chosen_statistics(pairs, statistic or MEAN)
    rows = estimates(pairs, sides, statistics)
    has_tail = statistic is None and metric.quantity is Quantity.TIME and higher is False
    tails = tail_estimates(pairs, sides, rows) if has_tail else rows.clear()
    rows = rows.with_columns(of_later_calls=False)
    if calls and higher is not None:
        later = [Values(groups.only(list(calls)), warmup, calls, later=True) for groups in (pairs.base, pairs.new)]
        rows = with_later_calls(rows, estimates(pairs, later, statistics.join(cuts, "group_id", how="semi")), higher)
    if statistic in (None, MEAN) and metric.should_be_steady:
        rows = with_tame_sides(rows, sides, statistics)
    elif statistic in (None, MEAN) and not calls:
        rows = with_correlation(rows, sides, statistics, pairs.seeds)
    if statistic is None and higher is not None and (curves := _curves(pairs, warmup) - calls.keys()):
        final = [ends(Values(groups.only(list(curves)), warmup)).values for groups in (pairs.base, pairs.new)]
        rows = with_ends(rows, estimates(pairs, final, statistics.filter(pl.col("group_id").is_in(curves))), higher)
    rows = with_overlap(rows, sides)
    # A loss that still falls is no warm-up: what the base reached later is its result.
    short = cuts.filter(pl.col("base_improves") & (not metric.should_be_steady))["group_id"]

    losses = list(failures(whole, warmup))
    explained = {run_id for loss in losses for run_id in loss.run_ids}
    losses += [loss for loss in lost_rounds(pairs, warmup) if explained.isdisjoint(loss.run_ids)]
    lacking = [
        pl.col("group_id").is_in(printed_rounds(values.groups)["group_id"].implode()) & pl.col(mean).is_null()
        for values, mean in zip(sides, ("base_unit_mean", "new_unit_mean"), strict=True)
    ]
    rows = rows.join(_about_runs(pairs, sides, losses), "group_id", maintain_order="left").with_columns(
        metric=pl.lit(metric.name),
        higher_is_better=pl.lit(higher, pl.Boolean),
        is_speed=metric.is_speed,
        benchmark=_benchmarks(whole, pairs),
        stands_in=pl.col("statistic") != (statistic or MEAN),
        sides_overlap=pl.col("group_id").is_in(on_both_sides(pairs).implode()),
        unmatched=pl.any_horizontal(lacking),
        unrepeated_quality=pl.any_horizontal(pl.col("base_unit", "new_unit") == "batch")
        & (not metric.should_be_steady),
        one_round_table=_one_round_table(pairs),
        stopped_short=pl.col("group_id").is_in(short.implode()),
        base_never_ran=pl.col("group_id").is_in(mended(pairs).implode()) & pl.col("new_unit_mean").is_not_null(),
        calls=pl.col("group_id").replace_strict(calls, default=None, return_dtype=pl.Int64),
    )
    return Measured(metric, pairs, rows, tails, losses, [*side_notices(pairs, warmup, losses), *notices])


def _curves(pairs: Pairs, warmup: int) -> set[int]:
    return {group_id for groups in (pairs.base, pairs.new) for group_id in ends(Values(groups, warmup)).curves}


def _about_runs(pairs: Pairs, sides: list[Values], losses: list[Loss]) -> pl.DataFrame:
    """Each pair's `flags` and `run_ids`, from both its sides."""
    printed = chosen_statistics(pairs, MEAN).join(printed_by(pairs), "group_id", how="semi")
    raised = [described(values, printed).select("group_id", "flags").explode("flags") for values in sides]
    schema = {"run_id": pl.Int64, "flags": pl.String}
    lost = pl.DataFrame([(run_id, loss.flag) for loss in losses for run_id in loss.run_ids], schema, orient="row")
    raised.append(pairs.new.members.select("group_id", "run_id").join(lost, "run_id").drop("run_id"))
    runs = pl.concat(values.groups.members.select("group_id", "run_id") for values in sides).unique().sort("run_id")
    flags = pl.concat(raised).group_by("group_id").all()
    table = runs.group_by("group_id").agg(run_ids="run_id").join(flags, "group_id", how="left")
    return table.with_columns(pl.col("flags").fill_null([]))


def _one_round_table(pairs: Pairs) -> pl.Expr:
    """Whether a side has one round and came from a table, whose rows may be repeats that nothing numbers."""
    tables = table_sources(pairs.base.scope.lake).to_frame()
    return pl.any_horizontal(
        (pl.col(f"{name}_unit") == "batch").fill_null(False)
        & pl.col("group_id").is_in(groups.members.join(tables, "source_id", how="semi")["group_id"].implode())
        for name, groups in (("base", pairs.base), ("new", pairs.new))
    )


def _benchmarks(whole: Pairs, pairs: Pairs) -> pl.Series:
    """The label that each pair had before its experiments were parted."""
    keys = whole.base.keys
    if not keys:
        return pl.Series([*whole.table["label"]] * pairs.table.height, dtype=pl.String)
    return pairs.table.select(keys).join(whole.table, keys, nulls_equal=True, maintain_order="left")["label"]
