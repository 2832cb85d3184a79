"""Whether the new side of a comparison is worse than its base, group by group."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.comparing.comparison import (
    COLUMNS,
    INTERNAL_COLUMNS,
    VARIANT,
    Comparison,
    is_answered,
)
from benchlake.analysis.statistics.comparing.experiments import ORIGINS
from benchlake.analysis.statistics.comparing.geomeans import geomeans
from benchlake.analysis.statistics.comparing.measured import Measured, measured
from benchlake.analysis.statistics.comparing.pairing import pair_each
from benchlake.analysis.statistics.comparing.remarks import direction_notices, loss_notices, reason, why_uncompared
from benchlake.analysis.statistics.comparing.rounds import beyond_noise, worse_unless_wild
from benchlake.analysis.statistics.comparing.tails import judge_tails
from benchlake.analysis.statistics.comparing.variants import Variant, variants
from benchlake.analysis.statistics.flags import has
from benchlake.analysis.statistics.statistic import parse_statistic
from benchlake.analysis.statistics.verdicts import NOISE, Tolerances, is_worse, judge, threshold_of
from benchlake.errors import UsageError
from benchlake.metrics import Metric
from benchlake.notices import gathered

_SCORE_ONCE = 0.015


def compare(
    scope: Scope,
    base: str,
    new: str | Sequence[str],
    by: Sequence[str] | None = None,
    threshold: float | None = None,
    noise: float = NOISE,
    higher_is_better: bool | None = None,
    warmup: int = 0,
    metrics: Sequence[str] = (),
    statistic: str | None = None,
) -> Comparison:
    """Set the runs that meet each condition of `new` against those that meet `base`, group by group.

    Several `metrics` may stand for the scope's own. All rows share one allowance for a false alarm. Without a
    `statistic`, means are compared, and a time's tail too.
    """
    tolerances, news = Tolerances(threshold, noise), [new] if isinstance(new, str) else list(new)
    statistic = None if statistic is None else parse_statistic(statistic)
    if not (news and all(condition.strip() for condition in (base, *news))):
        raise UsageError("Each side needs a condition, such as experiment = 'main'.")
    scopes = [scope.of("samples", name) for name in dict.fromkeys(metrics or [scope.metric or ""])]
    known = [scope.lake.metric(whole.metric or "") for whole in scopes]
    directed = _directed(known, higher_is_better)
    by = None if by is None else [scopes[0].column(name) for name in by if name.lower() != "metric"]
    sides, parts = variants(scopes, base, news, by), list[tuple[Variant, Measured]]()
    for variant in sides:
        own_by = by and [name for name in by if name not in variant.settings]
        paired = pair_each([(whole.narrowed(base), whole.narrowed(*variant.conditions)) for whole in scopes], own_by)
        parts += [(variant, measured(*each, statistic, warmup)) for each in zip(paired, directed, strict=True)]

    rows = judged([part for _, part in parts], tolerances)
    names = pl.concat((_names(*each) for each in parts), how="diagonal_relaxed")
    variant_keys = [*sides[0].settings, VARIANT] if len(sides) > 1 else []
    keys = list(dict.fromkeys([*(key for _, part in parts for key in part.pairs.base.keys), *variant_keys]))
    table = names.select("label", *keys, *(name for name in ORIGINS if name in names.columns))
    suites = names.select("variant_name").hstack(rows)
    each = names.select("variant_name", *variant_keys).unique(maintain_order=True)
    answered = set(suites.filter(is_answered()).select("variant_name", "metric").iter_rows())
    return Comparison(
        keys,
        table.hstack(rows.select(*COLUMNS, *INTERNAL_COLUMNS)),
        each.join(geomeans(suites), "variant_name", maintain_order="right"),
        {metric.name: threshold_of(metric, threshold) for metric in directed},
        gathered([*direction_notices(known, directed), *(n for v, part in parts for n in part.caveats_of(v.name))]),
        list(loss_notices((variant.name, loss) for variant, part in parts for loss in part.losses)),
        [why_uncompared(part.pairs, v.name, warmup) for v, part in parts if (v.name, part.metric.name) not in answered],
    )


def _directed(known: Sequence[Metric], higher_is_better: bool | None) -> list[Metric]:
    """A given direction is meant for the metrics that have none. Only if all have one does it overrule them."""
    if higher_is_better is None:
        return list(known)
    meant = [metric for metric in known if metric.better is None] or known
    return [replace(m, stored_direction="higher" if higher_is_better else "lower") if m in meant else m for m in known]


def judged(parts: Sequence[Measured], tolerances: Tolerances, tests: int | None = None) -> pl.DataFrame:
    """The rows of all parts, with their verdicts. `tests` is as for `judge`."""
    place = ["part", "group_id"]
    own = [part.rows.with_columns(**_limits(part.metric, tolerances.threshold)) for part in parts]
    rows, tails = (
        pl.concat((frame.with_columns(part=n) for n, frame in enumerate(frames)), how="diagonal_relaxed")
        for frames in (own, [part.tails for part in parts])
    )
    tails = tails.select(place).hstack(judge_tails(tails, tolerances, tests))
    rows = judge(rows, tolerances, tests).join(tails, place, how="left", maintain_order="left")
    flags = pl.concat_list("flags", pl.when("assumed_noise").then(pl.lit("assumed_noise")))
    unlike, withheld = has("mixed") | pl.col("sides_overlap"), pl.lit("inconclusive")
    is_cut = pl.col("stopped_short") & ~is_worse()
    return rows.with_columns(
        verdict=pl.when(is_cut | (unlike & pl.col("verdict").is_not_null())).then(withheld).otherwise("verdict"),
        tail_verdict=pl.when(unlike, pl.col("tail_verdict").is_not_null()).then(withheld).otherwise("tail_verdict"),
        rounds_needed=pl.when(~unlike).then("rounds_needed"),
        beyond_noise=beyond_noise(rows, tolerances, tests),
        worse_unless_wild=worse_unless_wild(rows, tolerances, tests),
        base_mean="base_unit_mean",
        new_mean="new_unit_mean",
        flags=flags.list.drop_nulls().list.unique().list.sort(),
        reason=reason(),
    )


def _limits(metric: Metric, threshold: float | None) -> dict[str, pl.Expr]:
    """`least_once` is how much worse a lone round must seem to stop the gate.

    No test guards that rule, so by default it leaves room for what another seed does, which is more to a loss.
    """
    least = threshold_of(metric, threshold)
    is_score = metric.is_quality and metric.better == "higher"
    once = _SCORE_ONCE if threshold is None and is_score else threshold_of(None, threshold)
    return {"least_change": pl.lit(least, pl.Float64), "least_once": pl.lit(once, pl.Float64)}


def _names(variant: Variant, part: Measured) -> pl.DataFrame:
    """The labels and keys of a part's rows."""
    table = part.pairs.table.drop("group_id")
    settings = {name: pl.lit(value) for name, value in variant.settings.items()}
    table = table.with_columns(
        **settings, **{VARIANT: pl.lit(variant.conditions[-1])}, variant_name=pl.lit(variant.name)
    )
    if not variant.name:
        return table
    whole = pl.col("label").str.strip_prefix("all runs") if not part.pairs.base.keys else ", " + pl.col("label")
    return table.with_columns(label=pl.col("variant_name") + whole)
