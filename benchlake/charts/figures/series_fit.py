"""One series' fit, as its figures need it: its points, its lines, its equation and its prediction."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from benchlake.analysis import identity
from benchlake.analysis.fitting import places
from benchlake.analysis.fitting.fit import Fits
from benchlake.analysis.fitting.law import Law
from benchlake.analysis.units import digits, readable
from benchlake.charts import paging
from benchlake.charts.draw.axes import SCALES, Axis, axis_for
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, MAX_SERIES, Choices, Figure
from benchlake.charts.figures import common

_SETTINGS = ("terms", "auto", "weights", "predict", "scale", "warmup")
_MOST_POINTS = MAX_ROWS // 2


@dataclass(frozen=True)
class SeriesFit:
    """`fits` has one group. Its first parameter runs across a chart, and the values of the others are its lines."""

    fits: Fits
    choices: Choices

    @classmethod
    def of(cls, fits: Fits, group_id: int, choices: Choices) -> SeriesFit:
        own, place = fits.only(group_id), (choices.get("predict") or "").strip()
        return cls(own.predicting(place) if place else own, choices)

    @property
    def group_id(self) -> int:
        return int(self.fits.groups.table["group_id"].item())

    @property
    def label(self) -> str:
        return str(self.fits.groups.table["label"].item())

    @property
    def name(self) -> str:
        """Unlike the label, it stays the same as the lake grows."""
        return identity.of_groups(self.fits.groups).names[0]

    @property
    def metric(self) -> str:
        return self.fits.groups.scope.metric or ""

    @property
    def law(self) -> Law:
        return self.fits.laws[self.group_id]

    @cached_property
    def points(self) -> pl.DataFrame:
        """Of more rounds than a chart can hold, each size's mean."""
        points = self.fits.points.sort(self.fits.parameters[::-1], maintain_order=True)
        points = points.with_columns(run_ids=pl.concat_list("run_id")).drop("run_id")
        if points.height > _MOST_POINTS:
            means, runs = pl.col("value", "fitted", "residual").mean(), pl.col("run_ids").list.first().unique().sort()
            points = points.group_by(self.fits.parameters, maintain_order=True).agg(means, runs)
        share = 100 * pl.col("residual") / pl.when(pl.col("value") != 0).then(pl.col("value").abs())
        return points.with_columns(residual_pct=share)

    @cached_property
    def asked(self) -> pl.DataFrame:
        """The prediction that the user asked for, if any."""
        at = pl.DataFrame([self.fits.place]) if self.fits.place else self.points.clear()
        return self.predict(at)

    def predict(self, at: pl.DataFrame) -> pl.DataFrame:
        return self.fits.predict(self.group_id, at.select(pl.col(self.fits.parameters).cast(pl.Float64)))

    def labelled(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add the `label` of each row's line."""
        others = self.fits.parameters[1:]
        rows = frame.select(others).to_dicts() if others else [{}] * frame.height
        names = [places.spelt(row, " = ") or self.label for row in rows]
        return frame.with_columns(label=pl.Series(names, dtype=pl.String))

    def placed(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(x=pl.col(self.fits.parameters[0]))

    @cached_property
    def page(self) -> paging.Page:
        """The points of as many lines as a chart can tell apart, beside that of the prediction."""
        points = self.labelled(self.points)
        lines = points.group_by("label", maintain_order=True).agg(mean=pl.mean("value"))
        most = MAX_SERIES - bool(self.fits.place)
        page = paging.most_telling(lines, self.choices, "lines", "mean", None, most=most)
        return replace(page, rows=_thinned(points.join(page.rows, "label", how="semi", maintain_order="left")))

    def series(self, *frames: pl.DataFrame) -> Series:
        names = list(dict.fromkeys(name for frame in frames for name in frame["label"]))
        device = self.fits.groups.members["device"][0]
        return Series.of_devices(names, [device] * len(names), common.colours(self.fits.groups.scope.lake))

    def across(self, values: Any) -> Axis:
        return replace(axis_for("", values, self.choices.one_of("scale", SCALES)), name=self.fits.parameters[0])

    @property
    def equation(self) -> str:
        rows = self.fits.table.drop_nulls("estimate")
        parts = [
            f"{digits(value, 4)}{'' if term == '1' else '·' + term}"
            for term, value in rows.select("term", "estimate").rows()
        ]
        if not parts:
            return "There is no fit."
        r2 = "" if rows["r2"][0] is None else f", R² = {rows['r2'][0]:.4f}"
        return f"{self.metric} = {' + '.join(parts).replace('+ -', '− ')}{r2}."

    @property
    def prediction(self) -> list[str]:
        """What the law predicts, and then what bounds that, in sentences."""
        said = []
        for row in self.asked.drop_nulls("prediction").iter_rows(named=True):
            place = places.spelt({name: row[name] for name in self.fits.parameters}, " = ")
            value, low, high = (readable(self.metric, row[f"prediction{end}"]) for end in ("", "_low", "_high"))
            interval = f", from {low} to {high} for one round" if low else ""
            said.append(f"At {place} the fit predicts {value}{interval}.")
            if row["extrapolated"]:
                said.append("That is outside the measured range: the interval holds only if the law goes on there.")
        return said

    def figure(self, legend: str, points: pl.DataFrame, settings: tuple[str, ...] = (), **parts: Any) -> Figure:
        groups = self.fits.groups
        fewer = ""
        if points.height == _MOST_POINTS < self.points.height:
            fewer = f"Of {self.points.height:,} sizes, {points.height:,} evenly spread ones are drawn. The fit has all."
        elif self.points.height < self.fits.measured.height:
            fewer = "A point is the mean of a size's rounds."
        return Figure(
            subtitle=common.sentences(self.equation, legend, fewer),
            table=points.drop("label", strict=False),
            sql=common.grouped_sql(common.own_scope(groups), [*self.fits.parameters, "run_id", "round"]),
            choices=self.choices.keeping(*_SETTINGS, *settings, metric=self.metric, series=self.name),
            metric=self.metric,
            notes=[*common.texts(groups.notices), *parts.pop("notes", ())],
            **parts,
        )


def _thinned(points: pl.DataFrame) -> pl.DataFrame:
    """As many as a chart can hold, from the first to the last, each with its `row`."""
    if points.height > _MOST_POINTS:
        points = points[[place * (points.height - 1) // (_MOST_POINTS - 1) for place in range(_MOST_POINTS)]]
    return common.numbered(points)
