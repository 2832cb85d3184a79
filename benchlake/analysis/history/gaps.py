"""Series whose row in the newest job is empty or `nan`. Such a run is stored with no value, and has not failed."""

from pathlib import Path

import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.analysis.history.timeline import timeline

_DROPPED_AFTER = 5  # gaps in a row, while other series go on


def newly_blank(groups: Groups, repo: Path | None) -> list[int]:
    """Not those that have gaps as often as values, such as a weekly benchmark in a nightly table."""
    blank = groups.scope.blank_runs
    keys = [key for key in groups.keys if key in blank.columns]
    if blank.is_empty() or groups.members.is_empty():
        return []
    series = groups.table.select("group_id", *keys)
    blank = blank.join(series, keys, nulls_equal=True) if keys else blank.join(series, how="cross")
    if blank.is_empty():
        return []
    line = timeline(groups.scope, repo, blank.unique("run_id"))
    points = line.points.select("place", is_dated=pl.col("commit").is_null())
    points = points.with_columns(is_newest=pl.col("place") == pl.max("place").over("is_dated"))
    rows = [runs.select("group_id", "run_id", valued=runs is groups.members) for runs in (groups.members, blank)]
    cells = pl.concat(rows, how="vertical_relaxed").join(line.runs, "run_id")
    cells = cells.group_by("group_id", "place").agg(pl.col("valued").any()).join(points, "place")
    valued, is_since = pl.col("valued"), pl.col("place") > pl.col("place").filter(pl.col("valued")).max()
    facts = (
        cells.with_columns(is_void=~valued.any().over("place"))
        .group_by("group_id")
        .agg(
            is_blank=(pl.col("is_newest") & ~valued).any(),
            is_regular=valued.filter(~is_since).mean() > 0.5,
            is_expected=(is_since.sum() <= _DROPPED_AFTER) | (pl.col("is_newest") & pl.col("is_void")).any(),
        )
    )
    return facts.filter("is_blank", "is_regular", "is_expected")["group_id"].sort().to_list()
