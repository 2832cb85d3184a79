"""What a lake holds."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import polars as pl

from benchlake.lake.snapshot import Snapshot


def holdings(lake: Snapshot, run_ids: Collection[int]) -> pl.DataFrame:
    """A row for each experiment and host among these runs."""
    chosen = pl.DataFrame({"run_id": list(run_ids)}, schema={"run_id": pl.Int64})
    return lake.frame(Path(__file__).with_name("status.sql").read_text(), chosen=chosen)
