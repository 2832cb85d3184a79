"""The table that ends a sweep: a row for each run and main metric."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from benchlake.analysis.commits import abbreviated
from benchlake.analysis.queries import query_beside
from benchlake.analysis.units import digits, readable
from benchlake.bench.past.ranges import PastCommit
from benchlake.cli.options import Format
from benchlake.cli.output import print_rows
from benchlake.lake.snapshot import open_lake
from benchlake.metrics import BUILT_IN


def print_results(folder: Path, source_ids: Sequence[int], format: Format, commits: Sequence[PastCommit] = ()) -> None:
    """With `commits`, the rows name theirs, and come in that order."""
    details = [name for name, known in BUILT_IN.items() if known.secondary or known.summarises]
    tables = {"wanted": pl.DataFrame({"source_id": source_ids}), "details": pl.DataFrame({"metric": details})}
    frame = open_lake(folder).frame(query_beside(__file__, "results"), **tables)
    if commits:
        order = pl.DataFrame([(c.hash, c.subject) for c in commits], ["commit", "subject"], orient="row")
        frame = frame.with_columns(commit=pl.col("params").str.json_path_match("$.commit"))
        frame = order.join(frame, "commit", maintain_order="left_right")
    rows = frame.to_dicts()
    params = [json.loads(row["params"]) for row in rows]
    names = dict.fromkeys(name for own in params for name in own if not (commits and name == "commit"))
    varying = [name for name in names if len({own[name] for own in params if name in own}) > 1]
    lines = [_for_people(row, own, varying) for row, own in zip(rows, params, strict=True)]
    shown = pl.DataFrame(lines, infer_schema_length=None)
    dull = {"tool": frame["tool"].n_unique() == 1, "status": (frame["status"] == "ok").all()}
    dull |= {name: bool(commits) and frame[name].n_unique() == 1 for name in ("model", "device")}
    print_rows(frame, format, shown.select(c.name for c in shown if c.count() and not dull.get(c.name)))


def _for_people(row: dict[str, Any], params: dict[str, Any], varying: Sequence[str]) -> dict[str, Any]:
    def value(name: str) -> str | None:
        return readable(row["metric"] or "", row[name])

    return {
        "commit": row.get("commit") and abbreviated(row["commit"]),
        **{name: row[name] for name in ("tool", "model", "device")},
        "params": " ".join(f"{name}={params[name]}" for name in varying if name in params) or None,
        **{name: row[name] for name in ("status", "metric")},
        **{name: value(name) for name in ("median", "min", "max", "printed_mean", "baseline")},
        "speed-up": row["speedup"] and f"{digits(row['speedup'])}×",
        **{name: row[name] for name in ("count", "rounds")},
        "subject": row.get("subject"),
    }
