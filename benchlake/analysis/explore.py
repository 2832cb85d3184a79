"""Help in writing a query: the views' columns, and worked examples."""

from pathlib import Path

import polars as pl

from benchlake.lake.snapshot import Snapshot


def columns(lake: Snapshot, view: str) -> pl.DataFrame:
    return lake.frame(f"SELECT column_name AS column, column_type AS type FROM (DESCRIBE {view})")


def examples() -> dict[str, str]:
    """Each query by the comment on its first line."""
    texts = [path.read_text() for path in sorted(Path(__file__).with_name("examples").glob("*.sql"))]
    return {text.partition("\n")[0].removeprefix("-- "): text.strip() for text in texts}
