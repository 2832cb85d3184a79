"""The date in a file's path, which stands in for that of runs whose file has none."""

import polars as pl

_DAY = r"(20\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)"
_LAST_MOMENT = rf"^(?:.*\D)?{_DAY}(?:[-_T ]([0-2]\d)[-_:.h]?([0-5]\d)(?:[-_:.]?[0-5]\d)?)?(?:\D.*)?$"


def with_path_dates(runs: pl.DataFrame) -> pl.DataFrame:
    """As `nightly/2026-11-09/kws.csv` and `kws_20261109-0230.csv` have. The last one in a path counts."""
    if not runs["started_at"].has_nulls():
        return runs
    part = pl.col("path").str.extract_groups(_LAST_MOMENT).struct
    text = pl.concat_str(part[0], part[1], part[2], part[3].fill_null("00"), part[4].fill_null("00"))
    paths = runs.select(pl.col("path").unique())
    dates = paths.select(text.str.to_datetime("%Y%m%d%H%M", time_unit="us", strict=False)).to_series()
    found = pl.col("path").replace_strict(paths["path"], dates, default=None)
    return runs.with_columns(pl.coalesce("started_at", found)) if dates.count() else runs
