"""Signs that a group's figures should not be trusted as they stand."""

import numpy as np
import polars as pl

from benchlake.analysis.statistics.density import curves
from benchlake.analysis.statistics.intervals import places_squared, t_quantile
from benchlake.analysis.statistics.pools import Floats
from benchlake.analysis.statistics.values import Values, remembered_by_group, spread
from benchlake.metrics import SECONDS, metric
from benchlake.notices import Notice, Option, Phrase

# What each flag means, and what to do about it.
EXPLANATIONS = {
    "one_round": ("One round cannot show how much a fresh load or process differs.", "Measure 5 rounds or more."),
    "few_rounds": ("The interval rests on fewer than 5 rounds or runs.", "Measure more of them to narrow it."),
    "mixed": ("The runs differ in host, tool, model, device or parameters.", "Group or filter by what differs."),
    "noisy": ("The mean is uncertain by more than 5%.", "Measure more rounds, or quieten the machine."),
    "drift": ("The values rise or fall over time, as with heat or load.", "Let the machine settle, and measure again."),
    "warmup": (
        "A round's first calls are slower or costlier than its later ones.",
        Phrase("Drop them with {}, unless they matter.", Option("warmup")),
    ),
    "outliers": ("A few extreme values move the mean by more than 5%.", "Look for their cause, or quote the median."),
    "coarse_timer": ("The clock ticks in steps of over 1% of the time.", "Use a finer one, or time many calls as one."),
    "multimodal": ("The values form clusters, and the mean describes none.", "Find what switches between them."),
    "assumed_noise": ("A side has one round, so the noise between rounds is assumed.", "Measure more rounds to know."),
    "more_failures": ("The new side fails more often than the base.", "The view `runs` has each failure's `error`."),
    "void_values": ("The new side has more NaN, infinite, zero or negative values.", "Look at their rounds."),
    "lost_rounds": ("The new side has fewer rounds than the base.", "Look for crashes, or measure as many."),
    "poor_fit": ("The law misses a point left out of the fit by over 10%.", "Try other terms, or a narrower range."),
}

_TOLERANCE = 0.05
_ENOUGH_UNITS = 5
_FEWEST_FOR_TIMER, _GLANCE, _FIRST_FOR_TIMER = 20, 50, 1000
_FEWEST_FOR_MODES = 100
_SHORTEST_FOR_WARMUP = 10


def column(**conditions: pl.Expr) -> pl.Expr:
    """A column of `flags`: the list of the names whose condition holds."""
    return pl.concat_list(pl.when(conditions[name]).then(pl.lit(name)) for name in sorted(conditions)).list.drop_nulls()


def has(name: str) -> pl.Expr:
    return pl.col("flags").list.contains(name)


def as_text(table: pl.DataFrame) -> pl.DataFrame:
    """The table with its flags, if it has any, as users get them: one text with commas."""
    return table.with_columns((pl.selectors.by_name("flags", require_all=False) & pl.selectors.list()).list.join(","))


def notices(table: pl.DataFrame) -> list[Notice]:
    """One for each flag of a table that has `label` and `flags`."""
    raised = table.select("label", "flags").explode("flags").drop_nulls()
    each = raised.group_by("flags").agg(pl.col("label").unique(maintain_order=True)).sort("flags")
    return [Notice(name, *EXPLANATIONS[name], tuple(labels), "flag") for name, labels in each.rows()]


def flags(values: Values) -> pl.Expr:
    """The flags of a table that has a row a group, with `mixed` and the columns of `intervals` and `whiskers`."""
    k, size, slope = pl.col("units"), pl.col("unit_mean").abs(), pl.col("slope").abs()
    batch = pl.col("unit") == "batch"
    unexplained = ((k - 1) * pl.col("unit_std") ** 2 - slope**2 * places_squared(k)).clip(lower_bound=0)
    slope_error = (unexplained / (k - 2) / places_squared(k)).sqrt()
    sloping = slope > t_quantile(0.995, k - 2) * slope_error
    coarse = _among(_coarse_timer(values))
    return column(
        one_round=batch,
        few_rounds=~batch & (k < _ENOUGH_UNITS),
        mixed=pl.col("mixed"),
        noisy=pl.col("ci_high") - pl.col("unit_mean") > _TOLERANCE * size,
        drift=~pl.col("mixed") & (k >= _ENOUGH_UNITS) & sloping & (slope * (k - 1) > _TOLERANCE * size),
        warmup=_among(warming_up(values)),
        outliers=(pl.col("inner_mean") - pl.col("mean")).abs() > _TOLERANCE * pl.col("mean").abs(),
        coarse_timer=coarse,
        multimodal=_among(_multimodal(values)) & ~coarse,
    )


def _among(groups: pl.DataFrame) -> pl.Expr:
    return pl.col("group_id").is_in(groups["group_id"].to_list())


def _groups(group_ids: list[int]) -> pl.DataFrame:
    return pl.DataFrame({"group_id": group_ids}, {"group_id": pl.Int32})


@remembered_by_group
def warming_up(values: Values) -> pl.DataFrame:
    """The groups in which a round's first tenth is much slower than its second half, or surely somewhat slower."""
    known = values.groups.scope.lake.metric(values.groups.scope.metric or "")
    if not known.should_be_steady:  # a loss falls, and that is no warm-up
        return _groups([])
    start, count = pl.col("start"), pl.col("count")
    long = values.stretches.filter("ordered", count >= _SHORTEST_FOR_WARMUP).select("group_id", start, count)
    first = values.means(long.with_columns(count // 10))
    later = values.means(long.with_columns(start + count // 2, count - count // 2))
    each = long.select("group_id", h=later / first if known.better == "higher" else first / later)
    found = each.filter(pl.col("h").is_finite()).group_by("group_id").agg(pl.mean("h"), k=pl.len(), sd=pl.std("h"))
    h, k = pl.col("h"), pl.col("k")
    sure = h > 1 + t_quantile(0.99, k - 1) * pl.col("sd") / k.sqrt()
    return found.filter((h > 1.25) | ((h > 1 + _TOLERANCE) & sure)).select("group_id")


@remembered_by_group
def _coarse_timer(values: Values) -> pl.DataFrame:
    """The groups of times whose first values repeat, with wide steps between them."""
    if metric(values.groups.scope.metric or "").unit is not SECONDS:
        return _groups([])
    suspects = spread(values).filter(pl.col("count") >= _FEWEST_FOR_TIMER).select("group_id", "median")
    # One small step clears a group, and nearly every group has one among its first few values.
    suspects = _without_small_steps(values, suspects, _GLANCE).drop("repeats")
    return _without_small_steps(values, suspects, _FIRST_FOR_TIMER).filter("repeats").select("group_id")


def _without_small_steps(values: Values, suspects: pl.DataFrame, first: int) -> pl.DataFrame:
    """The suspects whose `first` values are equal or over 1% apart. `repeats` says that at most half are distinct."""
    early = values.stretches.filter(pl.col("before") < first).join(suspects, "group_id", "semi", maintain_order="left")
    early = early.with_columns(pl.min_horizontal("count", first - pl.col("before")))
    pools = values.pools(early, ["group_id"])
    each = pools.table.select(pl.col("group_id").repeat_by("count").explode().drop_nulls())
    each = each.with_columns(value=np.concatenate([np.empty(0), *pools]))
    distinct = each.group_by("group_id", "value").len("n")
    step = pl.col("value").sort().diff().min().fill_null(float("inf"))
    found = distinct.group_by("group_id").agg(repeats=pl.len() <= pl.sum("n") / 2, step=step)
    return suspects.join(found, "group_id").filter(pl.col("step") > 0.01 * pl.col("median").abs()).drop("step")


@remembered_by_group
def _multimodal(values: Values) -> pl.DataFrame:
    return _groups([own.group_id for own in curves(values, fewest=_FEWEST_FOR_MODES) if _dips(own.density)])


def _dips(density: Floats) -> bool:
    """Whether, away from the tails, the curve falls below half of the lower of the peaks on its two sides."""
    area = density.cumsum() / density.sum()
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    return bool(((density < peaks / 2) & (area > 0.1) & (area < 0.9)).any())
