"""The test between two sides: Welch's t on the logarithm of the ratio of their units' means."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import polars as pl

from benchlake.analysis.statistics.intervals import t_quantile
from benchlake.errors import UsageError
from benchlake.metrics import Metric

THRESHOLD = 0.03
QUALITY_THRESHOLD = 0.005  # 3% would be nearly three points of accuracy
NOISE = 0.10
FALSE_ALARMS = 0.025
FAR_WORSE = 0.5  # so large a change matters even where the rounds cannot prove it
SIDE = ("unit", "units", "unit_mean", "unit_std")
VERDICTS = ("slower", "worse", "faster", "better", "same", "inconclusive")
WORSE, BETTER = VERDICTS[:2], VERDICTS[2:4]

_POWER = 0.8
_FALSE_PAIRINGS = 0.005


@dataclass(frozen=True)
class Tolerances:
    """`threshold` is the least change that matters. `noise` is how much rounds are taken to vary if a side has one.

    Without a `threshold`, each metric has its own. `false_alarms` is how often unchanged code may be called worse.
    """

    threshold: float | None = None
    noise: float = NOISE
    false_alarms: float = FALSE_ALARMS

    def __post_init__(self) -> None:
        for name, value in (("threshold", self.threshold), ("noise", self.noise)):
            if value is not None and not 0 <= value < math.inf:
                raise UsageError(f"The {name} cannot be {value}.", "Give a fraction, 0 or more, such as 0.05 for 5%.")


def threshold_of(metric: Metric | None, given: float | None = None) -> float:
    """The least change that matters. One that is `given` holds for every metric. No `metric` stands for a timing."""
    if given is not None:
        return given
    return QUALITY_THRESHOLD if metric and metric.is_quality else THRESHOLD


def in_percent(threshold: float) -> str:
    return f"{threshold * 100:g}%"


def side(described: pl.DataFrame, name: str, *columns: str) -> pl.DataFrame:
    """Rows of `describe` as the side `base` or `new` of `judge`, beside some other columns."""
    return described.select(*columns, pl.col(SIDE).name.prefix(f"{name}_"))


def is_worse(column: str = "verdict") -> pl.Expr:
    return pl.col(column).is_in(WORSE).fill_null(False)


def judge(pairs: pl.DataFrame, tolerances: Tolerances, tests: int | None = None) -> pl.DataFrame:
    """Add `ratio`, `ci_low`, `ci_high`, `verdict`, `rounds_needed` and `assumed_noise` to rows of two sides.

    `higher_is_better`, which is NULL where nobody knows, and `is_speed` are columns too. The chance of a false alarm
    is shared among `tests`: by default, all the rows that have a ratio. It also adds `worse_by`, the estimated change
    for the worse as a fraction, and the `variance` of the ratio's logarithm with its degrees of freedom, `df`.
    Rows whose units match may have their `correlation`. Where that is no chance, the test is `paired`.
    Rows of several metrics have each one's threshold as `least_change`.
    """
    base, new = _Side("base"), _Side("new")
    pairs = pairs.with_columns(ratio=pl.when(base.mean > 0, new.mean > 0).then(new.mean / base.mean))
    level = 1 - tolerances.false_alarms / max(pairs["ratio"].count() if tests is None else tests, 1)
    least = pl.col("least_change") if "least_change" in pairs else pl.lit(threshold_of(None, tolerances.threshold))
    ratio, limit, higher = pl.col("ratio"), 1 + least.cast(pl.Float64), pl.col("higher_is_better")

    variance = sum(
        (s.variance + s.assumed.cast(int) * (tolerances.noise * s.size) ** 2 for s in (base, new)), pl.lit(0)
    )
    shares = base.df_share + new.df_share
    pairs = pairs.with_columns(variance=variance, df=pl.when(shares > 0).then(variance**2 / shares).otherwise(math.inf))
    pairs = with_interval(_paired(pairs, base, new), level)
    pairs = pairs.with_columns(verdict=pl.when(ratio.is_null()).then(_by_difference(limit)).otherwise(by_ratio(limit)))

    growth = ((new.mean - base.mean) / base.mean.abs()).fill_nan(0)
    worse_by = pl.when(higher).then(pl.coalesce(1 / ratio - 1, -growth)).when(~higher).then(growth)
    assumed = ratio.is_not_null() & (base.assumed | new.assumed)
    spread = base.units * base.variance + new.units * new.variance
    z = NormalDist().inv_cdf(level)
    # The last term is Guenther's, for a spread that is itself estimated. The rounds at hand were not enough.
    needed = ((z + NormalDist().inv_cdf(_POWER)) ** 2 * spread / limit.log() ** 2 + z**2 / 4).ceil()
    needed = needed.clip(lower_bound=pl.min_horizontal(base.units, new.units) + 1)
    open_case = (pl.col("verdict") == "inconclusive") & ratio.is_not_null() & ~assumed & (limit > 1)
    needed = pl.when(open_case).then(needed).cast(pl.Int64, strict=False)
    return pairs.with_columns(worse_by=worse_by, rounds_needed=needed, assumed_noise=assumed).drop("margin")


def _paired(pairs: pl.DataFrame, base: "_Side", new: "_Side") -> pl.DataFrame:
    if "correlation" not in pairs.columns:
        return pairs.with_columns(paired=False)
    r, df, paired = pl.col("correlation").clip(-1, 1), base.units - 2, pl.col("paired")
    critical = t_quantile(1 - _FALSE_PAIRINGS / max(pairs["correlation"].count(), 1), df)
    pairs = pairs.with_columns(paired=((df > 0) & (r * df.sqrt() > critical * (1 - r**2).sqrt())).fill_null(False))
    variance = (pl.col("variance") - 2 * r * (base.variance * new.variance).sqrt()).clip(lower_bound=0)
    return pairs.with_columns(
        variance=pl.when(paired).then(variance).otherwise("variance"), df=pl.when(paired).then(df + 1).otherwise("df")
    )


def with_interval(rows: pl.DataFrame, level: float) -> pl.DataFrame:
    """Add `ci_low` and `ci_high` to rows with a `ratio`, `variance` and `df`, and `margin`, t times the error."""
    rows = rows.with_columns(margin=t_quantile(level, pl.col("df")) * pl.col("variance").sqrt())
    stretch = pl.when(pl.col("margin").exp().is_finite()).then(pl.col("margin").exp())
    return rows.with_columns(ci_low=pl.col("ratio") / stretch, ci_high=pl.col("ratio") * stretch)


def by_ratio(limit: pl.Expr) -> pl.Expr:
    """The verdict on a ratio and its interval, where a change counts if it is by a factor of over `limit`."""
    ratio, low, high = pl.col("ratio"), pl.col("ci_low"), pl.col("ci_high")
    return _verdict((low > 1) & (ratio > limit), (high < 1) & (ratio < 1 / limit), (low >= 1 / limit) & (high <= limit))


def _by_difference(limit: pl.Expr) -> pl.Expr:
    """Where a mean is 0 or less, as a count of errors or a reward may be, the same test is made of the difference."""
    base, new, margin = pl.col("base_unit_mean"), pl.col("new_unit_mean"), pl.col("margin")
    least = (limit - 1) * base.abs()
    sure = (new - base).abs() > pl.max_horizontal(margin, least)
    # A speed that falls to 0 or less is work that was not done: a rate has stopped, and a time says nothing.
    undone = pl.col("is_speed") & ((new == 0) | ((new < 0) & (base > 0)))
    down = pl.when(undone).then(pl.col("higher_is_better") & (base > 0)).otherwise(sure & (new < base))
    return _verdict(~undone & sure & (new > base), down, ~undone & ((new - base).abs() + margin <= least))


def _verdict(up: pl.Expr, down: pl.Expr, same: pl.Expr) -> pl.Expr:
    higher = pl.col("higher_is_better")

    def word(of_speed: str, of_others: str) -> pl.Expr:
        return pl.when("is_speed").then(pl.lit(of_speed)).otherwise(pl.lit(of_others))

    return (
        pl.when(higher.is_null())
        .then(pl.lit(None, pl.String))
        .when((up & ~higher) | (down & higher))
        .then(word(*WORSE))
        .when(up | down)
        .then(word(*BETTER))
        .when(same)
        .then(pl.lit("same"))
        .otherwise(pl.lit("inconclusive"))
    )


class _Side:
    """`variance` is that of the logarithm of the mean or, in a row without a ratio, of the mean itself."""

    def __init__(self, name: str) -> None:
        unit, self.units, self.mean, std = (pl.col(f"{name}_{column}") for column in SIDE)
        scale = pl.when(pl.col("ratio").is_null()).then(1.0).otherwise(self.mean)
        self.assumed, self.size = unit == "batch", self.mean / scale
        self.variance = ((std / scale) ** 2 / self.units).fill_null(0)
        self.df_share = self.variance**2 / (self.units - 1).clip(lower_bound=1)  # Welch–Satterthwaite
