"""What figures of every kind need: their series' looks, their caveats, and the way back to the runs."""

from collections.abc import Iterable, Sequence

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.caveats import caveats
from benchlake.analysis.groups import Groups
from benchlake.analysis.identity import Named
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import Scope
from benchlake.charts.draw.axes import SCALES
from benchlake.charts.draw.series import Series, device_colours
from benchlake.charts.figure import Choices
from benchlake.errors import unknown
from benchlake.lake.quoting import identifier, one_of
from benchlake.lake.snapshot import Snapshot
from benchlake.metrics import DERIVED
from benchlake.notices import Notice

NO_MODEL = "(no model)"
VIOLIN_SCALES = (*SCALES, "relative")


def colours(lake: Snapshot) -> dict[str | None, str]:
    return device_colours(inventory.distinct(lake, "device"))


def series_of(scope: Scope, table: pl.DataFrame) -> Series:
    """The looks of a table's labels, by its `device`."""
    each = table.unique("label", maintain_order=True)
    return Series.of_devices(each["label"].to_list(), each["device"].to_list(), colours(scope.lake))


def with_runs(table: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    """Add each group's `run_ids`."""
    runs = groups.members.group_by("group_id").agg(run_ids=pl.col("run_id").unique(maintain_order=True))
    return table.join(runs, on="group_id", how="left", maintain_order="left")


def numbered(table: pl.DataFrame) -> pl.DataFrame:
    """Add `row`, by which a chart's marks lead back to the table."""
    return table.drop("row", strict=False).with_columns(row=pl.int_range(pl.len(), dtype=pl.Int32))


def relabelled(table: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """Label the rows by some of their keys, because the others are in the title or on an axis."""
    keys = [*keys, *(["basis"] if "basis" in table.columns and table["basis"].n_unique() > 1 else [])]
    return table.with_columns(label=pl.Series(labels(table, keys), dtype=pl.String))


def texts(notices: Iterable[Notice]) -> list[str]:
    return [notice.text for notice in notices]


def run_caveats(runs: pl.DataFrame) -> list[str]:
    return texts(caveats(runs))


def split_by(table: pl.DataFrame, keys: Sequence[str]) -> str:
    """A sentence on what parts a table's rows, or nothing if there is one."""
    varying = [key for key in keys if table[key].n_unique() > 1]
    return f"Split by {', '.join(varying)}." if varying else ""


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def models(scope: Scope) -> list[str]:
    return [name or NO_MODEL for name in scope.runs["model"].unique().sort(nulls_last=True)]


def model_value(name: str) -> str | None:
    return None if name == NO_MODEL else name


def scale(choices: Choices) -> str:
    """The violins' choice of axis, for the charts beside them, which have no `relative` one."""
    return choices.one_of("scale", VIOLIN_SCALES).replace("relative", "auto")


def places(choices: Choices, setting: str, named: Named, labels: Sequence[str], must: bool = True) -> list[int]:
    """The place of the thing that was chosen, by the name that stays or by today's label. By default, all places.

    Unless it `must` be among these, a choice of something else gives none.
    """
    if (chosen := choices.get(setting)) is None:
        return list(range(len(labels)))
    if (place := labels.index(chosen) if chosen in labels else named.find(chosen)) is None and must:
        raise unknown(setting, chosen, labels)
    return [] if place is None else [place]


def threshold(choices: Choices) -> float | None:
    """None leaves each metric its usual one."""
    return choices.number("threshold", 0, 0, 10) if choices.get("threshold") else None


def warmup(choices: Choices) -> int:
    return int(choices.number("warmup", 0, 0, 1e9))


def own_scope(groups: Groups) -> Scope:
    """The rows of some groups of a scope."""
    return groups.scope.narrowed(one_of("run_id", groups.members["run_id"]))


def grouped_sql(scope: Scope, keys: Sequence[str], statistics: str = "avg(value) AS mean") -> str:
    """The query behind a chart, as a user can run and edit it."""
    columns = list(dict.fromkeys(keys))
    rows = scope.sql([*columns, "value"])
    if (rule := DERIVED.get(scope.metric or "")) and rule.is_rate and scope.without_derived().runs.is_empty():
        statistics = statistics.replace("avg(value)", "1 / avg(1 / value)")
    return f"SELECT {', '.join(map(identifier, columns))}, {statistics}\nFROM (\n{rows}\n)\nGROUP BY ALL\nORDER BY ALL"
