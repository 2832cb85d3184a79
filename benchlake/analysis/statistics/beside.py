"""Percentiles that stand beside samples which are not the calls: a table's row has a mean latency, and a p99."""

import polars as pl

from benchlake.analysis.statistics.intervals import intervals, unit_means
from benchlake.analysis.statistics.values import Values, remembered, rounds
from benchlake.lake.quoting import literal


@remembered
def printed_beside(values: Values) -> pl.DataFrame:
    """`group_id`, `run_id`, `statistic` and `value`, where a run has no more samples than it has such figures."""
    scope, sampled = values.groups.scope, rounds(values).group_by("group_id", "run_id").agg(samples=pl.sum("count"))
    if not scope.lake.manifest.tables["summaries"]:
        return sampled.clear().select(
            "group_id", "run_id", statistic=pl.lit(None, pl.String), value=pl.lit(None, pl.Float64)
        )
    query = f"""
        SELECT group_id, run_id, if(statistic = 'p50', 'median', statistic) AS statistic,
               list(value ORDER BY round) AS value
        FROM stored.summaries JOIN sampled USING (run_id)
        WHERE metric = {literal(scope.metric)} AND isfinite(value)
        GROUP BY 1, 2, 3, samples HAVING samples <= count(*) OR samples < max(count)"""
    return scope.lake.frame(query, sampled=sampled).sort("group_id", "run_id").explode("value")


def as_estimates(printed: pl.DataFrame) -> pl.DataFrame:
    """One statistic's rows as each group's estimate, in which a figure is a round."""
    each = printed.select("group_id", "run_id", mean="value")
    return intervals(unit_means(each))
