"""The stored tables as Polars frames."""

from typing import Any

import polars as pl

from benchlake.lake.columns import COLUMNS

_TYPES: dict[str, pl.DataType] = {
    "BIGINT": pl.Int64(),
    "BLOB": pl.Binary(),
    "BOOLEAN": pl.Boolean(),
    "DOUBLE": pl.Float64(),
    "DOUBLE[]": pl.List(pl.Float64),
    "TIMESTAMP": pl.Datetime("us"),
    "VARCHAR": pl.String(),
}

TABLES = {table: pl.Schema({name: _TYPES[kind] for name, kind in kinds.items()}) for table, kinds in COLUMNS.items()}
VALUE_TABLES = ("samples", "summaries", "trials", "telemetry", "layers")
RUN_TABLES = ("runs", *VALUE_TABLES, "contents")
SOURCE_TABLES = ("sources", "removed_sources")

Row = dict[str, Any]  # of one of `TABLES`


def id_column(table: str) -> str:
    return next(iter(COLUMNS[table]))


def conform(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with the table's columns, in order and typed. Those it lacks are NULL."""
    return frame.select(
        (pl.col(name) if name in frame.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in TABLES[table].items()
    )
