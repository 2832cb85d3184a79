"""The main columns of `stats`, `compare` and `fit` as people read them: each value in its own best unit."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from benchlake.analysis.statistics.comparing.comparison import VARIANT, Comparison
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.stats import Stats, Survey
from benchlake.analysis.units import digits, readable

if TYPE_CHECKING:
    from benchlake.analysis.fitting.fit import Fits


def stats_table(found: Stats) -> pl.DataFrame:
    table, metric = found.table, found.groups.scope.metric or ""

    def amounts(*names: str) -> dict[str, list[Any]]:
        return {name: [readable(metric, value) for value in table[name]] for name in names}

    margins = (table["ci_high"] - table["unit_mean"]) / table["unit_mean"].abs()
    evidence = table.select("basis", "units", "unit").iter_rows()
    columns = _names(table, found.groups.keys)
    columns |= {"count": [None if count is None else f"{count:,}" for count in table["count"]]}
    columns |= amounts("median", "p99", "mean")
    columns |= {"±95%": [f"{share:.1%}" if share is not None and math.isfinite(share) else None for share in margins]}
    columns |= {"from": [_evidence(*row) for row in evidence], "flags": _spaced(table["flags"])}
    return _filled(columns | amounts("min", "max", "std"))  # the last go first, where a terminal is narrow


def survey_table(found: Survey) -> pl.DataFrame:
    tables = []
    for part in found.parts:
        own = stats_table(part)
        own = own.rename({own.columns[0]: "group"})
        tables.append(own.select(pl.lit(part.groups.scope.metric).alias("metric"), pl.all()))
    table = pl.concat(tables, how="diagonal_relaxed")
    order = ("metric", "group", "count", "median", "p99", "mean", "±95%", "from", "flags", "min", "max", "std")
    return table.select(name for name in order if name in table.columns)


def comparison_table(found: Comparison) -> pl.DataFrame:
    """The worst first."""
    table = found.worst_first
    rows = table.rows(named=True)
    return _filled(
        _names(table, found.keys)
        | ({"metric": table["metric"].to_list()} if table["metric"].n_unique() > 1 or not found.keys else {})
        | {
            "statistic": table["statistic"].to_list() if (table["statistic"] != MEAN).any() else [],
            **_judged(rows),
            "tail": [_tail(row) for row in rows],
            "base": [readable(row["metric"], row["base_mean"]) for row in rows],
            "new": [readable(row["metric"], row["new_mean"]) for row in rows],
            "needs": table["rounds_needed"].to_list(),
            "flags": _spaced(table["flags"]),
        }
    )


def geomeans_table(geomeans: pl.DataFrame) -> pl.DataFrame:
    names = geomeans.select(pl.selectors.by_name(VARIANT, "metric", require_all=False)).to_dict(as_series=False)
    counts = {"benchmarks": geomeans["benchmarks"].to_list(), "left out": geomeans["left_out"].list.len().to_list()}
    return _filled(names | _judged(geomeans.rows(named=True)) | counts)


def _judged(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    return {
        "verdict": [row["verdict"] for row in rows],
        "ratio": [None if row["ratio"] is None else f"{digits(row['ratio'])}×" for row in rows],
        "95% interval": [_between(_number(row["ci_low"]), _number(row["ci_high"])) for row in rows],
    }


def _tail(row: Mapping[str, Any]) -> str | None:
    """Only a tail that the row's verdict does not speak for, since most are as their means."""
    if row["tail_far_worse"] or row["verdict"] != row["tail_verdict"] == "slower":
        return f"{row['tail_statistic']} {digits(row['tail_ratio'])}× {row['tail_verdict']}"
    return None


def fits_table(fits: Fits, searched: bool) -> pl.DataFrame:
    """What is the same for all the terms of a group stands on its first row only."""
    table, metric = fits.table, fits.groups.scope.metric or ""
    rows = table.rows(named=True)
    of_terms = {
        "term": table["term"].to_list(),
        "estimate": [_number(row["estimate"], 4) for row in rows],
        "std_error": [_number(row["std_error"]) for row in rows],
    }
    of_groups = _names(table, fits.groups.keys) | {
        "r2": [None if row["r2"] is None else f"{row['r2']:.4f}" for row in rows],
        "points": table["points"].to_list(),
        "prediction": [readable(metric, row.get("prediction")) for row in rows],
        "95% of rounds": [
            _between(readable(metric, row.get("prediction_low")), readable(metric, row.get("prediction_high")))
            for row in rows
        ],
        "cv_error": [f"{row['cv_error']:.1%}" if searched and row["cv_error"] else None for row in rows],
    }
    firsts = table["group_id"].is_first_distinct()
    name, *rest = (
        (heading, [cell if first else None for cell, first in zip(cells, firsts, strict=True)])
        for heading, cells in of_groups.items()
    )
    return _filled(dict([name, *of_terms.items(), *rest]))


def _names(table: pl.DataFrame, keys: Sequence[str]) -> dict[str, list[Any]]:
    """The first column: each row's label, under the one or two keys that tell the rows apart."""
    groups = table["label"].n_unique()
    telling = next((keys[:n] for n in (1, 2) if keys and table.select(keys[:n]).n_unique() >= groups), ["group"])
    telling = ["new side" if key == VARIANT else key for key in telling]
    return {", ".join(telling): table["label"].to_list()}


def _filled(columns: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    """A table without the columns that are empty."""
    return pl.DataFrame({name: cells for name, cells in columns.items() if any(c not in (None, "") for c in cells)})


def _spaced(flags: Iterable[Iterable[str]]) -> list[str]:
    return [" ".join(own) for own in flags]


def _number(value: float | None, significant: int = 3) -> str | None:
    return None if value is None else digits(value, significant)


def _between(low: str | None, high: str | None) -> str | None:
    return low and high and f"{low} to {high}"


def _evidence(basis: str, units: int | None, unit: str | None) -> str | None:
    if basis == "summary":
        return f"{units:,} summaries" if units and units > 1 else "summary"
    return None if unit is None else "1 round" if unit == "batch" else f"{units:,} {unit}s"
