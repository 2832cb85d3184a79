"""The layers or operators of each profile by their time, or the differences between two sides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from benchlake.analysis.groups import CONFIGURATION
from benchlake.analysis.layers import operators
from benchlake.analysis.layers.profiles import CLOCKS, MeanProfile, mean_profiles, profile_groups
from benchlake.analysis.layers.sides import pairs, side_groups
from benchlake.analysis.scope import Scope
from benchlake.errors import UsageError, unknown
from benchlake.notices import Notice, Option, Phrase, gathered

BY = ("layer", "operator")
_NODE_INDEX = r"\]:\d+$"  # TFLite's, which shifts when a converter adds a node
REST = "(all that is not compared)"
_DECIMALS = 14  # of a second. Beyond them is what floats leave of two equal times
_SLIGHT = 0.1  # of an operator's difference: the most that the rows which were cut off may hold, for it to stand
_TOTALS = {
    **dict.fromkeys(("side", "profile", "clock"), pl.String),
    **dict.fromkeys(("layers_s", "unaccounted_s", "total_s"), pl.Float64),
}


@dataclass(frozen=True)
class Breakdown:
    """One profile, or a `new` one against its `base`."""

    by: str
    new: MeanProfile
    base: MeanProfile | None = None

    @property
    def profiles(self) -> list[MeanProfile]:
        return [self.new] if self.base is None else [self.base, self.new]

    @property
    def label(self) -> str:
        if self.base is None:
            return self.new.label
        shared = {key: value for key, value in self.new.keys.items() if self.base.keys.get(key) == value is not None}
        common = [str(value) if key in CONFIGURATION else f"{key}={value}" for key, value in shared.items()]
        return ": ".join(filter(None, [", ".join(common), f"{self.new.label} against {self.base.label}"]))

    @property
    def is_cut(self) -> bool:
        return any(profile.partial for profile in self.profiles)

    @property
    def sums(self) -> tuple[float, float]:
        """What the differences add up to, on each side. Of a cut table, that is the whole, else what is compared."""
        base, new = self.profiles
        if not self.is_cut:
            return base.layers_s, new.layers_s
        if base.total_s and new.total_s:
            return base.total_s, new.total_s
        compared = self.table.drop_nulls("delta_s")
        return float(compared["base_s"].sum()), float(compared["new_s"].sum())

    @cached_property
    def table(self) -> pl.DataFrame:
        """The largest time, or the largest difference, first."""
        return self._shares() if self.base is None else self._differences(self.base)

    def summed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One row for some of `table`. It has the sides' times only where they subtract to its difference."""
        sums = rows.select(pl.selectors.ends_with("_s", "_pct").sum())
        if self.base and ((rows[self.by] == REST).any() or rows["delta_s"].has_nulls()):
            return sums.with_columns(base_s=pl.lit(None, pl.Float64), new_s=pl.lit(None, pl.Float64))
        return sums

    def _shares(self) -> pl.DataFrame:
        rows = self.new.rows
        if self.by == "operator":
            rows = (
                _with_operators(rows).group_by("operator", maintain_order=True).agg(pl.sum("time_s"), layers=pl.len())
            )
        share = 100 * pl.col("time_s") / self.new.whole_s if self.new.whole_s else pl.lit(None, pl.Float64)
        rows = rows.with_columns(share_pct=share).sort("time_s", descending=True, maintain_order=True)
        rest = ("operator", "calls", "position") if self.by == "layer" else ("layers",)
        return rows.select(self.by, "time_s", "share_pct", *rest)

    def _differences(self, base: MeanProfile) -> pl.DataFrame:
        paired = _by_layer if self.by == "layer" else _by_operator
        rows = paired(base.rows, self.new.rows)
        # A table that was cut says nothing of a layer that it lacks.
        change: pl.Expr = (
            pl.when(pl.col("base_s").is_null())
            .then(pl.lit("unlisted" if base.partial else "added"))
            .when(pl.col("new_s").is_null())
            .then(pl.lit("unlisted" if self.new.partial else "gone"))
        )
        delta = (pl.col("new_s").fill_null(0) - pl.col("base_s").fill_null(0)).round(_DECIMALS)
        if self.by == "operator" and self.is_cut:
            change = change.fill_null(pl.when(_lacks_rows(base, self.new, delta)).then(pl.lit("unlisted")))
        is_known = change.ne_missing("unlisted")
        rows = rows.with_columns(
            delta_s=pl.when(is_known).then(delta),
            ratio=pl.when(is_known, pl.col("base_s") > 0).then(pl.col("new_s") / pl.col("base_s")),
            change=change,
            listed_s=delta,
        )
        if self.is_cut and base.total_s and self.new.total_s:
            rest_s = (self.new.unaccounted_s or 0) - (base.unaccounted_s or 0)
            rest_s += float(rows.filter(change="unlisted")["listed_s"].sum())
            rest_s = round(rest_s, _DECIMALS)
            last = pl.DataFrame({self.by: [REST], "delta_s": [rest_s], "listed_s": [rest_s]})
            rows = pl.concat([rows, last], how="diagonal")
        rows = rows.sort(pl.col("listed_s").abs(), descending=True, maintain_order=True)
        rest = ("operator",) if self.by == "layer" else ("base_operators", "new_operators")
        return rows.select(self.by, "base_s", "new_s", "delta_s", "ratio", "change", *rest)


def _with_operators(rows: pl.DataFrame) -> pl.DataFrame:
    """Where the tool names no operator, the layer's name may."""
    told = {name: operators.kind_of(name) for name in rows.filter(pl.col("operator").is_null())["layer"]}
    guess = pl.col("layer").replace_strict(told, default=None, return_dtype=pl.String) if told else None
    return rows.with_columns(operator=pl.coalesce("operator", guess, pl.lit(operators.UNKNOWN)))


def _lacks_rows(base: MeanProfile, new: MeanProfile, delta: pl.Expr) -> pl.Expr:
    """Of an operator: the other side has a layer of it that a cut table lacks, and that may matter."""
    names = operators.shared_names(*(set(_with_operators(side.rows)["operator"]) for side in (base, new)))
    lacks = pl.lit(False)
    for cut, other in ((base, new), (new, base)):
        if cut.partial:
            missing = _with_operators(other.rows).join(cut.rows, "layer", "anti")["operator"].replace(names)
            matters = pl.lit(True) if cut.unaccounted_s is None else _SLIGHT * delta.abs() < cut.unaccounted_s
            lacks |= pl.col("operator").is_in(missing.to_list()) & matters
    return lacks


def _by_layer(base: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    name = pl.col("layer").str.replace(_NODE_INDEX, "]")
    ours, theirs = (
        side.select("layer", "operator", name=name, turn=pl.int_range(pl.len()).over(name), **{column: "time_s"})
        for side, column in ((base, "base_s"), (new, "new_s"))
    )
    rows = theirs.join(ours, ["name", "turn"], "full", maintain_order="left_right")
    return rows.with_columns(pl.coalesce(column, f"{column}_right") for column in BY)


def _by_operator(base: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    base, new = _with_operators(base), _with_operators(new)
    names = operators.shared_names(set(base["operator"]), set(new["operator"]))
    ours, theirs = (
        rows.sort("time_s", descending=True, maintain_order=True)
        .group_by(pl.col("operator").replace(names).alias("name"), maintain_order=True)
        .agg(
            pl.sum("time_s").alias(f"{side}_s"),
            pl.col("operator").unique(maintain_order=True).str.join(", ").alias(f"{side}_operators"),
        )
        for rows, side in ((base, "base"), (new, "new"))
    )
    return theirs.join(ours, "name", "full", coalesce=True, maintain_order="left_right").rename({"name": "operator"})


@dataclass(frozen=True)
class Breakdowns:
    """`notices` are about the runs and the sides. What must be said of each part is in `wording`."""

    scope: Scope
    by: str
    parts: Sequence[Breakdown]
    notices: Sequence[Notice]

    @property
    def public_table(self) -> pl.DataFrame:
        """Each part's rows, after the `profile` that they belong to."""
        tables = [part.table.select(pl.lit(part.label).alias("profile"), pl.all()) for part in self.parts]
        return pl.concat(tables) if tables else pl.DataFrame(schema={"profile": pl.String, self.by: pl.String})

    @property
    def totals(self) -> pl.DataFrame:
        return pl.DataFrame(list(self._totals()), _TOTALS, orient="row")

    def _totals(self) -> Iterator[tuple[object, ...]]:
        for part in self.parts:
            for side, own in zip(("base", "new") if part.base else (None,), part.profiles, strict=True):
                yield side, part.label, own.clock or None, own.layers_s, own.unaccounted_s, own.total_s


def layers(
    scope: Scope, by: str = "layer", base: str | None = None, new: str | None = None, clock: str | None = None
) -> Breakdowns:
    """`scope` is of the view `layers`, and the sides are conditions."""
    if by not in BY:
        raise unknown("breakdown", by, BY, UsageError)
    if clock and clock not in CLOCKS:
        raise unknown("clock", clock, CLOCKS, UsageError)
    if bool(base) != bool(new):
        raise UsageError(Phrase("Two sides need both {} and {}.", Option("base"), Option("new")))
    sides = {"base": scope.narrowed(base), "new": scope.narrowed(new)} if base else {"": scope}
    found, notices = [], []
    for name, side in sides.items():
        groups = None if side.runs.is_empty() else side_groups(side) if name else profile_groups(side)
        found.append(list(mean_profiles(groups, by, clock)) if groups else [])
        notices += groups.notices if groups and found[-1] else [_nothing(name, side, clock)]
    if not all(found):
        return Breakdowns(scope, by, [], gathered(notices))
    if not base:
        return Breakdowns(scope, by, [Breakdown(by, profile) for profile in found[0]], notices)
    if both := sides["base"].runs.join(sides["new"].runs, "run_id", "semi").height:
        raise UsageError(f"The two sides share {both:,} of their runs.", "Give conditions that exclude each other.")
    met, unmet = pairs(scope, *found)
    return Breakdowns(scope, by, [Breakdown(by, theirs, ours) for ours, theirs in met], gathered([*notices, *unmet]))


def _nothing(side: str, scope: Scope, clock: str | None) -> Notice:
    which = (
        Phrase("No run that meets {}", Option(side)) if side else "No run here" if any(scope.conditions) else "No run"
    )
    if clock and scope.runs.height:
        return Notice("no_layers", Phrase("{} has layers on the {} clock.", which, clock), level="error")
    remedy = Phrase(
        "Ingest a profile, or measure with {}. This query shows what there is: "
        "SELECT DISTINCT experiment, model, path FROM layers",
        Option("profile", True),
    )
    return Notice("no_layers", Phrase("{} has layers.", which), remedy, level="error")
