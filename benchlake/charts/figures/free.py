"""A figure of a user's own query."""

from functools import partial

import polars as pl

from benchlake.charts.draw.free import free
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, MAX_SERIES, Figure
from benchlake.charts.figures import common
from benchlake.errors import NothingToDraw
from benchlake.lake.snapshot import Snapshot


def query_figure(
    lake: Snapshot, frame: pl.DataFrame, sql: str, x: str, y: str, colour: str | None, mark: str, log: bool
) -> Figure:
    if frame.height > MAX_ROWS:
        raise NothingToDraw(
            f"A chart takes at most {MAX_ROWS:,} rows, and these are {frame.height:,}. Aggregate them, or add a LIMIT."
        )
    table = common.numbered(frame.rename({"row": "row "}, strict=False))
    rows = pl.DataFrame({"row": table["row"], "x": _drawable(frame[x]), "y": _drawable(frame[y])})
    series = None
    if colour:
        rows = rows.with_columns(label=_drawable(frame[colour]).cast(pl.String).fill_null("NULL"))
        names = rows["label"].unique(maintain_order=True).to_list()
        if len(names) > MAX_SERIES:
            raise NothingToDraw(f"A chart shows at most {MAX_SERIES} series, and {colour} has {len(names):,} values.")
        devices = {device or "NULL": shade for device, shade in common.colours(lake).items()}
        own = colour == "device" and set(names) <= set(devices)
        series = Series(names, [devices[name] for name in names], colour) if own else Series.plain(names, colour)
    if log and rows["y"].dtype.is_numeric():
        rows = rows.filter(pl.col("y") > 0)
    if "run_id" in frame.columns and frame["run_id"].dtype.is_integer():
        table = table.with_columns(run_ids=pl.concat_list("run_id"))
    hidden = frame.height - rows.height
    return Figure(
        name="query",
        title=f"{y} by {x}",
        subtitle=f"Split by {colour}." if colour else "",
        draw=partial(free, rows, x, y, series, mark, log),
        table=table,
        sql=sql,
        choices={"x": x, "y": y, "colour": colour or "", "mark": mark},
        notes=[f"{hidden:,} rows are not above 0, so a log axis cannot show them."] if hidden else [],
    )


def _drawable(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric():
        return column.cast(pl.Float64)
    if column.dtype in (pl.Datetime, pl.Date, pl.String):
        return column
    return pl.Series([None if value is None else str(value) for value in column.to_list()], dtype=pl.String)
