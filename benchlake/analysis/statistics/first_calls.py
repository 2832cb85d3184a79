"""How many of each round's first calls are cold, for a ranking to be tried without them."""

import polars as pl

from benchlake.analysis.statistics.flags import warming_up
from benchlake.analysis.statistics.values import Values


def cold_calls(values: Values) -> int:
    """None, the first, or else the first tenth of the shortest round that still has the flag `warmup` without it."""
    if (cold := warming_up(values)).is_empty():
        return 0
    later = Values(values.groups.only(cold["group_id"].to_list()), 1)
    still = later.stretches.join(warming_up(later), "group_id", how="semi")
    return max(still.select((pl.min("count") + 1) // 10).item() or 1, 1)
