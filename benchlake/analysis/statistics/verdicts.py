"""The test between two sides: Welch's t on the logarithm of the ratio of their units' means."""

import math
from dataclasses import dataclass

import polars as pl
from scipy import special

from benchlake.analysis.statistics.intervals import t_quantile
from benchlake.errors import UsageError

THRESHOLD = 0.03
NOISE = 0.10
SIDE = ("unit", "units", "unit_mean", "unit_std")

_ONE_TAIL = 0.025
_POWER = 0.8


@dataclass(frozen=True)
class Tolerances:
    """`threshold` is the least change that matters. `noise` is how much rounds are taken to vary if a side has one."""

    threshold: float = THRESHOLD
    noise: float = NOISE

    def __post_init__(self) -> None:
        for name, value in (("threshold", self.threshold), ("noise", self.noise)):
            if not 0 <= value < math.inf:
                raise UsageError(f"The {name} cannot be {value}.", "Give a fraction, 0 or more, such as 0.05 for 5%.")


def side(described: pl.DataFrame, name: str, *columns: str) -> pl.DataFrame:
    """Rows of `describe` as the side `base` or `new` of `judge`, beside some other columns."""
    return described.select(*columns, pl.col(SIDE).name.prefix(f"{name}_"))


def judge(pairs: pl.DataFrame, tolerances: Tolerances, tests: int | None = None) -> pl.DataFrame:
    """Add `ratio`, `ci_low`, `ci_high`, `verdict`, `rounds_needed` and `assumed_noise` to rows of two sides.

    `higher_is_better` is a column too. The chance of a false `slower` is shared among `tests`: by default, all the
    rows that have a ratio.
    """
    base, new = _Side("base"), _Side("new")
    pairs = pairs.with_columns(ratio=pl.when(base.mean > 0, new.mean > 0).then(new.mean / base.mean))
    level = 1 - _ONE_TAIL / max(pairs["ratio"].count() if tests is None else tests, 1)
    ratio, low, high, limit = pl.col("ratio"), pl.col("ci_low"), pl.col("ci_high"), 1 + tolerances.threshold

    variance = base.variance + new.variance + tolerances.noise**2 * (base.assumed.cast(int) + new.assumed.cast(int))
    df = (
        pl.when(base.df_share + new.df_share > 0).then(variance**2 / (base.df_share + new.df_share)).otherwise(math.inf)
    )
    stretch = (t_quantile(level, df) * variance.sqrt()).exp()
    stretch = pl.when(stretch.is_finite()).then(stretch)
    pairs = pairs.with_columns(ci_low=ratio / stretch, ci_high=ratio * stretch)

    up, down = (low > 1) & (ratio > limit), (high < 1) & (ratio < 1 / limit)
    verdict = (
        pl.when(up | down)
        .then(pl.when(up != pl.col("higher_is_better")).then(pl.lit("slower")).otherwise(pl.lit("faster")))
        .when(low >= 1 / limit, high <= limit)
        .then(pl.lit("same"))
        .otherwise(pl.lit("inconclusive"))
    )
    assumed = ratio.is_not_null() & (base.assumed | new.assumed)
    spread = base.units * base.variance + new.units * new.variance
    needed = (float(special.ndtri(level) + special.ndtri(_POWER)) ** 2 * spread / math.log(limit) ** 2).ceil() + 1
    open_case = (verdict == "inconclusive") & ratio.is_not_null() & ~assumed & (limit > 1)
    needed = pl.when(open_case).then(needed).cast(pl.Int64, strict=False)
    return pairs.with_columns(verdict=verdict, rounds_needed=needed, assumed_noise=assumed)


class _Side:
    def __init__(self, name: str) -> None:
        unit, self.units, self.mean, std = (pl.col(f"{name}_{column}") for column in SIDE)
        self.assumed = unit == "batch"
        self.variance = ((std / self.mean) ** 2 / self.units).fill_null(0)  # of the logarithm of the mean
        self.df_share = self.variance**2 / (self.units - 1).clip(lower_bound=1)  # Welch–Satterthwaite
