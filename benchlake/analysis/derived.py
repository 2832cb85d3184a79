"""Metrics that follow from others, such as throughput from latency. They are worked out as they are read."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from benchlake.lake.quoting import literal, one_of
from benchlake.lake.snapshot import Snapshot
from benchlake.metrics import DERIVED, Derivation

SOURCE, METRIC = "derived_from", "derived metric"  # columns of a scope's runs

_SCHEMA = pl.Schema({"run_id": pl.Int64, SOURCE: pl.String, "view": pl.String, "size": pl.Float64})
_AT_ONCE = re.compile(r"(?:max_?|num_?|n_?)?(?:concurren(?:cy|t_\w+)|in_?flight|nireq|infer_requests|clients|users)")
_STREAMS = re.compile(r"(?:\w+_|num|n|inf)?streams|streams?_count")
_HINT = re.compile(r"(?:perf_|performance_)?hint|performance_mode")
_OPEN_LOOP = ("request_rate",)
_ACCUMULATION = re.compile(r"(?:grad_|gradient_)?acc(?:um|umulation)(?:_steps)?")
_OVERLAPPING = ("async_interval_s", "requests_per_s")
_WHOLE_PROGRAM = "total_time_s"  # a run that has it has the energy of all its calls together


def derived_runs(lake: Snapshot, metric: str | None) -> pl.DataFrame:
    """The runs that get this metric from another, `derived_from`, which is in `view` and covers `size` samples."""
    if metric not in DERIVED:
        return pl.DataFrame(schema=_SCHEMA)
    return lake.remember(("derived", metric), lambda: _find(lake, metric or ""))


def derived_names(lake: Snapshot) -> list[str]:
    return [name for name in DERIVED if derived_runs(lake, name).height]


def values_sql(lake: Snapshot, table: str, metric: str | None) -> str:
    """What to read a metric from: `table` itself, unless some runs derive it. Then it has only this metric's rows.

    `table` is `samples` or `summaries`, public or stored, or one of the views of what was printed.
    """
    if metric is None or metric not in DERIVED:
        return table
    kind = table.removeprefix("stored.")
    runs = derived_runs(lake, metric).filter(view="samples" if kind == "samples" else "summaries")
    if runs.is_empty() or kind not in ("samples", "summaries", "printed", "printed_rounds"):
        return table
    rule, parts = DERIVED[metric], [f"FROM {table} WHERE metric = {literal(metric)}"]
    changed = ", ".join(f"{sql} AS {name}" for name, sql in _columns(kind, rule).items())
    # The spread of a time says too little of that of its reciprocal.
    kept = f" AND ({_MIRRORED}) IS NOT NULL" if rule.is_rate and kind in ("summaries", "printed_rounds") else ""
    for (source,), own in runs.group_by(SOURCE, maintain_order=True):
        sizes = f"SELECT unnest({own['run_id'].to_list()}) AS run_id, unnest({own['size'].to_list()})::DOUBLE AS size"
        parts.append(
            f"SELECT v.* REPLACE ({literal(metric)} AS metric, {changed})\n"
            f"FROM {table} v JOIN ({sizes}) USING (run_id)\nWHERE v.metric = {literal(source)}{kept}"
        )
    return "(" + "\nUNION ALL\n".join(parts) + ")"


# The slowest call has the lowest rate.
_MIRRORED = r"""CASE WHEN v.statistic IN ('mean', 'median') THEN v.statistic
    WHEN v.statistic = 'min' THEN 'max' WHEN v.statistic = 'max' THEN 'min'
    WHEN regexp_full_match(v.statistic, 'p[0-9]+(\.[0-9]+)?')
    THEN printf('p%.10g', round(100 - try_cast(v.statistic[2:] AS DOUBLE), 8)) END"""


def _columns(kind: str, rule: Derivation) -> dict[str, str]:
    def of(column: str, otherwise: str = "NULL") -> str:
        name = f"v.{column}"
        return f"if({name} > 0 AND isfinite({name}), size / {name}, {otherwise})" if rule.is_rate else f"{name} / size"

    if kind == "samples":
        return {"value": of("value", "'NaN'::DOUBLE")}
    if kind != "printed":
        return {"value": of("value")} | ({"statistic": _MIRRORED} if rule.is_rate else {})
    names = ("min", "q1", "mean", "median", "q3", "max", "std", "p90", "p99")
    if not rule.is_rate:
        return {name: of(name) for name in names}
    mirrored = zip(names, ("max", "q3", "mean", "median", "q1", "min"), strict=False)
    return dict.fromkeys(names, "NULL::DOUBLE") | {name: of(source) for name, source in mirrored}


def _find(lake: Snapshot, metric: str) -> pl.DataFrame:
    rule, rows = DERIVED[metric], []
    for ids, params, sampled, printed in lake.remember("batched runs", lambda: _batched(lake)).iter_rows():
        held, settings = {*sampled, *printed}, json.loads(params)
        source = next((name for name in rule.sources if name in held), None)
        if source is None or metric in held or (source == "energy_j" and _WHOLE_PROGRAM in held):
            continue
        if rule.of_time and (_overlap(settings) or held.intersection(_OVERLAPPING)):
            continue
        if size := _samples_in(source, settings):
            rows += [(run_id, source, "samples" if source in sampled else "summaries", size) for run_id in ids]
    return pl.DataFrame(rows, _SCHEMA, orient="row").sort("run_id")


def _batched(lake: Snapshot) -> pl.DataFrame:
    """The runs that have a batch size, gathered by their parameters and by those of their metrics that matter here."""
    names = {*DERIVED, *(name for rule in DERIVED.values() for name in rule.sources), *_OVERLAPPING, _WHOLE_PROGRAM}
    sampled, printed = (
        f"""list_sort(coalesce(list(DISTINCT metric) FILTER ("view" = '{view}'), []))"""
        for view in ("samples", "summaries")
    )
    return lake.frame(f"""
        SELECT list(run_id) AS ids, params, sampled, printed FROM (
            SELECT run_id, params, {sampled} AS sampled, {printed} AS printed
            FROM stored.runs JOIN stored.contents USING (run_id)
            WHERE contains(params, '"batch_size"') AND {one_of("metric", sorted(names))} GROUP BY run_id, params
        ) GROUP BY ALL""")


def _overlap(settings: Mapping[str, Any]) -> bool:
    """Whether a call may begin before the last has ended."""
    settings = {re.sub(r"\W+", "_", name.lower()): value for name, value in settings.items() if value is not None}
    mode = str(settings.get("mode", settings.get("api", ""))).lower()
    if "async" in mode or any(name in settings for name in _OPEN_LOOP):
        return True
    streams = mode != "sync" and any(
        (_STREAMS.fullmatch(name) and _number(value) != 1 and value != 0)
        or (_HINT.fullmatch(name) and "throughput" in str(value).lower())
        for name, value in settings.items()
    )
    return streams or any(_number(value) != 1 for name, value in settings.items() if _AT_ONCE.fullmatch(name))


def _samples_in(source: str, settings: Mapping[str, Any]) -> float | None:
    """How many samples one value of a metric covers. An optimizer's step may take several batches."""
    batch = _number(settings.get("batch_size"))
    if not batch or source not in ("step_time_s", "epoch_energy_j"):
        return batch
    batches = next((_number(value) for name, value in settings.items() if _ACCUMULATION.fullmatch(name)), 1)
    if not batches or source == "step_time_s":
        return batches and batch * batches
    epoch = _number(settings.get("epoch_size"))
    return epoch and batch * max(math.ceil(epoch / batch), batches)


def _number(value: Any) -> float | None:
    """A setting that is a number above 0."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if 0 < number < math.inf and not isinstance(value, bool) else None
