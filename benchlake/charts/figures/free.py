"""A figure of a user's own query. Each row has a mark that can be seen, or a note says why it has none."""

from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from benchlake.charts import paging
from benchlake.charts.draw import free as draw
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, MAX_SERIES, Choices, Figure
from benchlake.charts.figures import common
from benchlake.charts.query_columns import Placed, categories, parting, placed, texts
from benchlake.errors import NothingToDraw
from benchlake.lake.snapshot import Snapshot
from benchlake.notices import counted

_MOST_BARS, _MOST_NAMES = 160, 40  # more would be too thin to see, or to name, on a laptop's screen
_MOST_TIPS = 10
_MOST_COLOURS = 11  # that nobody asked for


@dataclass(frozen=True)
class Plot:
    """The columns that a user chose for a chart, and one of `draw.MARKS`."""

    x: str
    y: str
    colour: str | None = None
    mark: str = "points"
    log: bool = False

    @property
    def labels(self) -> list[str]:
        """The columns by which a reader finds a row."""
        return list(dict.fromkeys([self.x, *filter(None, [self.colour])]))


def query_figure(lake: Snapshot, frame: pl.DataFrame, sql: str, plot: Plot, page: int = 1) -> Figure:
    if frame.height > MAX_ROWS:
        raise NothingToDraw(
            f"A chart takes at most {MAX_ROWS:,} rows, and these are {frame.height:,}. Aggregate them, or add a LIMIT."
        )
    if plot.mark == "bars" and placed(frame[plot.y]).kind != "number":
        raise NothingToDraw(f"A bar's height is a number, and {plot.y} is none. Choose another y, or points.")
    shown = _page(frame, plot, page)
    frame = shown.rows
    x, y = (categories if plot.mark == "bars" else placed)(frame[plot.x]), placed(frame[plot.y])
    log = plot.log and y.kind == "number"
    series = _series(lake, frame, plot)
    apart = parting(frame, plot.labels, plot.y)
    tips = list(dict.fromkeys([*plot.labels, plot.y, *apart, *frame.columns]))[:_MOST_TIPS]
    rows = common.numbered(pl.DataFrame({"x": x.places, "y": y.places})).with_columns(
        *(texts(frame[name]).alias(f"tip{place}") for place, name in enumerate(tips)),
        y=pl.when(pl.col("y") > 0).then("y") if log else "y",
        label=texts(frame[plot.colour]) if plot.colour else pl.lit(""),
    )
    legend, notes = [f"Split by {plot.colour}." if plot.colour else ""], _undrawn(x, y, log)
    if plot.mark == "bars":
        if rows.select("x", "label").is_duplicated().any():
            legend.append(f"Rows with the same {' and '.join(plot.labels)} stand side by side.")
        rows = _side_by_side(rows, series, _least_room(frame[plot.x]) if rows.height > _MOST_NAMES else 1)
    else:
        rows = rows.drop_nulls("x").with_columns(under=pl.int_range(pl.len()).reverse().over("x", "y"))
        if (rows.drop_nulls("y")["under"] > 0).any():
            legend.append("A point is larger where others lie on it.")
    if plot.mark == "lines":
        rows = _joined(rows, frame.select(apart))
        legend.append(f"There is a line for each {' and '.join(apart)}." if apart and rows["line"].count() else "")
        if loose := rows["line"].null_count():
            notes.append(
                f"No line joins {counted(loose, 'row')}, because it would pass one {plot.x} more than once. "
                "Aggregate them, or choose a colour that parts them."
            )
    drawn = partial(draw.free, rows, x, y, draw.Looks(plot.mark, log, series, tips))
    figure = Figure(
        name="query",
        title=f"{plot.y} by {plot.x}",
        subtitle=common.sentences(*legend),
        draw=drawn,
        table=_table(frame),
        sql=sql,
        choices={"x": plot.x, "y": plot.y, "colour": plot.colour or "", "mark": plot.mark},
        notes=notes,
    )
    return shown.on(figure)


def usual_colour(frame: pl.DataFrame, x: str, y: str) -> str | None:
    """A column that tells apart the rows of one x, if a legend can list its values."""
    names = parting(frame, [x], y) if frame.height <= MAX_ROWS else []
    return next((name for name in names if texts(frame[name]).n_unique() <= _MOST_COLOURS), None)


def _page(frame: pl.DataFrame, plot: Plot, page: int) -> paging.Page:
    """Only its author knows which rows of a query matter most, so pages follow its order."""
    series = texts(frame[plot.colour]) if plot.colour else pl.repeat("", frame.height, eager=True)
    places = pl.DataFrame({"series": series, "x": categories(frame[plot.x]).places}).with_row_index("row")
    places = places.with_columns(turn=(pl.col("row").min().over("series").rank("dense") - 1) // MAX_SERIES)
    pages = [own["row"].to_list() for own in places.partition_by("turn")]
    if plot.mark == "bars":
        pages = [rows for own in pages for rows in _pages_of_bars(places[own], _least_room(frame[plot.x]))]
    if len(pages) == 1:
        return paging.Page(frame)
    listed = pl.DataFrame({"rows": pages})
    chosen = paging.in_order(listed, Choices({"page": str(page)}), "", "", most=1)
    rows = frame[chosen.rows["rows"][0].sort()]
    note = f"Page {chosen.number} of {chosen.count:,} has {rows.height:,} of the {frame.height:,} rows, as one chart "
    return replace(chosen, rows=rows, note=note + "cannot tell them all apart.")


def _least_room(x: pl.Series) -> int:
    """The slots that an x takes in a full chart. Each text needs its label, but an axis of numbers can skip some."""
    return _MOST_BARS // _MOST_NAMES if placed(x).kind == "category" else 1


def _pages_of_bars(places: pl.DataFrame, least_room: int) -> list[list[int]]:
    """The bars of one x stay on one page, unless they alone are too many."""
    pages: list[list[int]] = []
    free = 0
    for own in places.sort("x", "row").partition_by("x"):
        for part in own.iter_slices(_MOST_BARS):
            if (room := max(part.height, least_room)) > free:
                pages.append([])
                free = _MOST_BARS
            pages[-1] += part["row"].to_list()
            free -= room
    return pages


def _series(lake: Snapshot, frame: pl.DataFrame, plot: Plot) -> Series | None:
    if not plot.colour:
        return None
    names = categories(frame[plot.colour]).names
    devices = {device or "NULL": shade for device, shade in common.colours(lake).items()}
    if plot.colour == "device" and set(names) <= set(devices):
        return draw.in_shades(Series(names, [devices[name] for name in names], plot.colour))
    return draw.in_shades(Series.plain(names, plot.colour))


def _side_by_side(rows: pl.DataFrame, series: Series | None, least_room: int) -> pl.DataFrame:
    """Each row gets a `slot` of its own, one wide, with a gap before the next x."""
    names = list(series.labels) if series else [""]
    rows = rows.sort("x", pl.col("label").replace_strict(names, range(len(names))), "row")
    gap = 0.8 if rows["x"].is_duplicated().any() else 0.1
    spare = (least_room - pl.len().over("x").cast(pl.Int64)).clip(0)  # half of it on either side of the bars
    before = pl.when(pl.col("x").is_first_distinct()).then(spare).otherwise(0).cum_sum() - spare / 2
    return rows.with_columns(slot=pl.int_range(pl.len()) + gap * pl.col("x") + before)


def _joined(rows: pl.DataFrame, apart: pl.DataFrame) -> pl.DataFrame:
    """Each row gets the number of its `line`, or none if that line would have two values at one x."""
    keys = [texts(column)[rows["row"]].alias(f"key{place}") for place, column in enumerate(apart)]
    line = pl.DataFrame([rows["label"], *keys]).to_struct().rank("dense")
    repeats = pl.col("x").is_duplicated().any().over("line")
    return rows.with_columns(line=line).with_columns(line=pl.when(~repeats).then("line"))


def _undrawn(x: Placed, y: Placed, log: bool) -> list[str]:
    heights = y.places.filter(x.places.is_not_null())
    causes = {
        f"whose {x.title} is NULL or not finite": x.places.null_count(),
        f"whose {y.title} is NULL or not finite": heights.null_count(),
        f"whose {y.title} is not above 0. A linear axis shows such rows": int((heights <= 0).sum()) if log else 0,
    }
    return [f"There is no mark for {counted(count, 'row')} {cause}." for cause, count in causes.items() if count]


def _table(frame: pl.DataFrame) -> pl.DataFrame:
    """A figure keeps some columns' names for itself, and would hide the user's columns of those names."""
    table = frame
    for name in {"row", "group_id", "run_ids"} & set(frame.columns):
        free = f"{name} "
        while free in table.columns:
            free += " "
        table = table.rename({name: free})
    if "run_id" in frame.columns and frame["run_id"].dtype.is_integer():
        table = table.with_columns(run_ids=pl.concat_list("run_id").list.drop_nulls())
    return common.numbered(table)
