"""The table that ends a sweep: a row for each run and main metric."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from analysis.queries import query_beside
from analysis.units import digits, readable
from cli.options import Format
from cli.output import print_rows
from lake.snapshot import open_lake


def print_results(folder: Path, source_ids: Sequence[int], format: Format) -> None:
    frame = open_lake(folder).frame(query_beside(__file__, "results"), wanted=pl.DataFrame({"source_id": source_ids}))
    rows = frame.to_dicts()
    params = [json.loads(row["params"]) for row in rows]
    names = dict.fromkeys(name for own in params for name in own)
    varying = [name for name in names if len({own[name] for own in params if name in own}) > 1]
    shown = pl.DataFrame(
        [_for_people(row, own, varying) for row, own in zip(rows, params, strict=True)], infer_schema_length=None
    )
    dull = [name for name in shown.columns if shown[name].is_null().all()]
    dull += [name for name in ("tool", "status") if name in shown.columns and shown[name].n_unique() == 1]
    print_rows(
        frame, format, shown.drop(dull) if (frame["status"] == "ok").any() else shown.drop(set(dull) - {"status"})
    )


def _for_people(row: dict[str, Any], params: dict[str, Any], varying: Sequence[str]) -> dict[str, Any]:
    def value(name: str) -> str | None:
        return readable(row["metric"] or "", row[name])

    return {
        **{name: row[name] for name in ("tool", "model", "device")},
        "params": " ".join(f"{name}={params[name]}" for name in varying if name in params) or None,
        **{name: row[name] for name in ("status", "metric")},
        **{name: value(name) for name in ("median", "min", "max", "baseline")},
        "speed-up": row["speedup"] and f"{digits(row['speedup'])}×",
        **{name: row[name] for name in ("count", "rounds")},
    }
