"""A metric over two parameters in three dimensions: the measured surface, and the fit as a wireframe."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from benchlake.charts.draw.axes import Axis
from benchlake.charts.figure import Style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Corner = tuple[float, float, float]


def surface(
    measured: pl.DataFrame,
    fitted: pl.DataFrame,
    names: tuple[str, str],
    axis: Axis,
    view: tuple[float, float],
    style: Style,
) -> Figure:
    """`measured` has `x`, `y` and `value`, and `fitted` a square grid. `view` is the elevation and the azimuth."""
    from matplotlib.colors import Normalize
    from matplotlib.figure import Figure
    from mpl_toolkits.mplot3d.art3d import Poly3DCollection

    x, y, z = measured.select("x", "y", axis.of("value")).to_numpy().T
    figure = Figure(figsize=(style.width / 72, style.width / 72 * 0.72), facecolor=style.paper)
    em = style.font / style.width
    plot: Any = figure.add_axes(
        (2.4 * em, 2.2 * em, 1 - 8.6 * em, 1 - 2.2 * em), projection="3d", computed_zorder=False, facecolor=style.paper
    )
    shades = Normalize(z.min(), z.max())
    if faces := patches(dict(zip(zip(x, y, strict=True), z, strict=True))):
        sheet = Poly3DCollection(faces, cmap="viridis", norm=shades, alpha=0.85)
        sheet.set_array(np.array(faces)[:, :, 2].mean(axis=1))
        plot.add_collection3d(sheet)
    if fitted["prediction"].is_not_null().any():
        side = fitted["x"].n_unique()
        grid = fitted.select("x", "y", axis.of("prediction")).to_numpy().T.reshape(3, side, -1)
        plot.plot_wireframe(*grid, color="#e5604d", linewidth=style.font / 18, label="fitted", rcount=9, ccount=9)
    dots = plot.scatter(
        x,
        y,
        z,
        c=z,
        cmap="viridis",
        norm=shades,
        s=style.font**2 / 6,
        edgecolors=style.ink,
        linewidths=0.5,
        depthshade=False,
        label="measured",
    )
    plot.view_init(*view)
    text: dict[str, Any] = {"fontsize": style.font, "color": style.ink, "parse_math": False}
    for side_axis, name in zip((plot.xaxis, plot.yaxis, plot.zaxis), (*names, axis.title), strict=True):
        side_axis.set_label_text(name, **text)
        side_axis.labelpad = style.font - 10
        side_axis.set_pane_color((0.5, 0.5, 0.5, 0.07))
        side_axis.line.set_color(style.ink)
    plot.zaxis.set_rotate_label(False)
    plot.zaxis.label.set_rotation(90)
    plot.locator_params(nbins=5)
    plot.tick_params(labelsize=style.font, colors=style.ink, pad=style.font / 2 - 6)
    plot.legend(loc="upper left", fontsize=style.font, frameon=False, labelcolor=style.ink)
    bar = figure.colorbar(dots, cax=figure.add_axes((1 - 5.6 * em, 0.2, 0.8 * em, 0.6)))
    bar.set_label(axis.title, **text)
    bar.ax.tick_params(labelsize=style.font, colors=style.ink)
    return figure


def patches(heights: dict[tuple[float, float], float]) -> list[list[Corner]]:
    """The cells between neighbouring points whose four corners were all measured. Nothing else is filled in.

    A sweep may hold several grids, so a point's neighbours are the next ones in its own row and column. A cell is
    left out if it spans a row or column that was measured on both sides of it, because it then covers a hole.
    """
    rows, columns = defaultdict(list), defaultdict(list)
    for x, y in sorted(heights):
        rows[y].append(x)
        columns[x].append(y)
    right = {(x, y): after for y, xs in rows.items() for x, after in pairwise(xs)}
    above = {(x, y): after for x, ys in columns.items() for y, after in pairwise(ys)}
    cells = []
    for x, y in right.keys() & above.keys():
        x2, y2 = right[x, y], above[x, y]
        if right.get((x, y2)) == x2 and above.get((x2, y)) == y2:
            spans_column = any(x < other < x2 and ys[0] < y and ys[-1] > y2 for other, ys in columns.items())
            spans_row = any(y < other < y2 and xs[0] < x and xs[-1] > x2 for other, xs in rows.items())
            if not (spans_column or spans_row):
                cells.append([(a, b, heights[a, b]) for a, b in ((x, y), (x2, y), (x2, y2), (x, y2))])
    return sorted(cells)
