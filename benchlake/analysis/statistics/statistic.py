"""The name of a statistic: `mean`, `median`, or a percentile such as `p99.9`."""

import re

from benchlake.errors import UsageError

MEAN, MEDIAN = "mean", "median"

_PERCENTILE = re.compile(r"p(\d+(?:\.\d+)?)")
_SHARES = {"min": 0.0, MEDIAN: 0.5, "max": 1.0}


def parse_statistic(typed: str) -> str:
    """As the lake spells it."""
    name = typed.strip().lower()
    if name in (MEAN, MEDIAN):
        return name
    if not ((found := _PERCENTILE.fullmatch(name)) and 0 < float(found[1]) < 100):
        raise UsageError(f"There is no statistic '{typed}'.", "Choose mean, median or a percentile, such as p99.")
    return MEDIAN if float(found[1]) == 50 else f"p{float(found[1]):.10g}"


def share_below(name: str) -> float | None:
    """The share of values that lie below a statistic, if it is a quantile."""
    found = _PERCENTILE.fullmatch(name)
    return float(found[1]) / 100 if found and float(found[1]) <= 100 else _SHARES.get(name)
