"""The JSON of GenAI-Perf and of its successor AIPerf, and AIPerf's line for each request.

{"request_latency": {"unit": "ms", "avg": 812.5, "p99": 990.1}, "input_config": {"model_names": ["org/tiny"]}}
{"metadata": {"benchmark_phase": "profiling"}, "metrics": {"request_latency": {"value": 801.2, "unit": "ms"}}}
"""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.figures import once, stated
from benchlake.ingest.readers.labels import moment
from benchlake.ingest.readers.llm import documents, gguf
from benchlake.ingest.readers.llm.documents import Fields
from benchlake.ingest.readers.llm.metadata import setting
from benchlake.ingest.readers.llm.results import (
    ToolResult,
    amount,
    count,
    each,
    failed_requests,
    figure,
    length,
    statistics,
    told_apart,
)
from benchlake.ingest.spelling import measure_in, normalised
from benchlake.lake.records import Run, Samples

# Their inter-token latency is a mean for each request, which other tools call the time per output token.
_SIGNS = ('"request_latency"', '"error_request_count"', '"benchmark_phase"')
_METRICS = {
    "request_latency": "latency_s",
    "time_to_first_token": "ttft_s",
    "time_to_second_token": "second_token_s",
    "inter_token_latency": "tpot_s",
    "inter_chunk_latency": "itl_s",
    "output_token_throughput_per_user": "decode_tokens_per_s",
    **dict.fromkeys(("output_token_throughput_per_request", "e2e_output_token_throughput"), "request_tokens_per_s"),
    **dict.fromkeys(("prefill_throughput", "prefill_throughput_per_user"), "prefill_tokens_per_s"),
    "gpu_power_usage": "power_w",
    "gpu_utilization": "gpu_util_pct",
    "gpu_memory_used": "memory_used_bytes",
}
_ONCE = {
    "request_throughput": "requests_per_s",
    **dict.fromkeys(("goodput", "request_goodput"), "good_requests_per_s"),
    "output_token_throughput": "output_tokens_per_s",
    "total_token_throughput": "total_tokens_per_s",
    "benchmark_duration": "total_time_s",
}
_LENGTHS = {
    "prompt_tokens": ("input_sequence_length", "num_input_token"),
    "output_tokens": ("output_sequence_length", "num_output_token"),
}
# Where releases keep a setting, in `input_config`.
_SETTINGS = {
    "concurrency": r"(?:.*(?:stimulus|loadgen|phases)\.)?concurrency",
    "request_rate": r"(?:.*\.)?request_rate|phases\.rate",
    "output_tokens": r"(?:.*\.)?(?:output_tokens|osl)(?:[._]mean|\.value)",
    "endpoint": r"endpoint[._]type",
    "batch_size": r"(?:input\.)?batch_size(?:_text)?",
}
_UNSET = (("output_tokens", -1), ("batch_size", 1))
_MODEL = r"model|(?:endpoint\.)?model_names|models\.items\.name"
_FOLDER = re.compile(
    r"(.+)-(?:openai|triton|huggingface|nim|dynamic_grpc)-\S*?(concurrency|request_rate)(\d+(?:\.\d+)?)"
)
_SUMMARY, _REQUESTS = "_aiperf.json", ".jsonl"


@dataclass(frozen=True)
class Statistics:
    """What any of their exports says of one quantity. `gpu` names the card, for a reading of one."""

    name: str
    unit: str
    figures: Fields
    gpu: str | None = None


def result(log: Log, tool: str, rows: Sequence[Statistics], causes: Sequence[object] = ()) -> ToolResult:
    means = {row.name: figure(row.figures.get("avg")) for row in rows if row.gpu is None}
    passed = count(means.get("request_count"))
    if len({row.gpu for row in rows} - {None}) > 1:
        log.say("the readings of its GPUs are left out, since statistics of several cards do not add up")
        rows = [row for row in rows if row.gpu is None]
    samples, printed = [], []
    for row in rows:
        if metric := _ONCE.get(row.name):
            samples += once(**{metric: figure(row.figures.get("avg"), _per_stored_unit(metric, row.unit))})
        elif metric := _METRICS.get(row.name):
            calls = None if row.gpu or metric == "itl_s" else passed
            printed += statistics(metric, row.figures, _per_stored_unit(metric, row.unit), calls)
    lengths = {name: length(next(filter(None, map(means.get, keys)), None)) for name, keys in _LENGTHS.items()}
    # The tools name a run's folder after its model and load.
    folder = _FOLDER.fullmatch(log.folder())
    load = {folder[2]: amount(folder[3])} if folder else {}
    run = Run(tool, folder and folder[1], params=stated(**lengths, **load), samples=samples, summaries=printed)
    return ToolResult(run, failure=failed_requests(count(means.get("error_request_count")), passed, causes))


def _per_stored_unit(metric: str, unit: str) -> float:
    if metric.endswith(("_per_s", "_w", "_pct")):
        return 1
    if not (found := measure_in(metric, normalised(unit))):
        raise ValueError(f"'{unit[:40]}' is no unit of {metric}")
    return found.over / found.times


def _from_summary(log: Log, export: Fields, requests: Sequence[Fields]) -> ToolResult:
    is_aiperf = "aiperf" in log.name or export.keys() & {"aiperf_version", "was_cancelled", "error_summary"}
    rows = [Statistics(k, str(v["unit"]), v) for k, v in export.items() if isinstance(v, dict) and "unit" in v]
    endpoints = (export.get("telemetry_data") or {}).get("endpoints") or {}
    cards = [card for endpoint in endpoints.values() for card in endpoint["gpus"].values()]
    for place, card in enumerate(cards):
        rows += [Statistics(name, values["unit"], values, str(place)) for name, values in card["metrics"].items()]
    for name, by_card in (export.get("telemetry_stats") or {}).items():
        rows += [Statistics(name, by_card["unit"], values, gpu) for gpu, values in by_card.items() if gpu != "unit"]
    causes = [value for key, value in documents.flattened(export.get("error_summary")) if key.endswith("message")]
    found = result(log, "aiperf" if is_aiperf else "genai-perf", rows, causes)
    config = _measured_phase(export.get("input_config") or {})
    asked = {name: setting(_lookup(config, pattern)) for name, pattern in _SETTINGS.items()}
    run = replace(
        found.run,
        model=str(_lookup(config, _MODEL) or "") or found.run.model,
        device=gguf.as_device(card["gpu_name"] for card in cards),
        params={**found.run.params, **stated(**{k: v for k, v in asked.items() if (k, v) not in _UNSET})},
        env=stated(aiperf=export.get("aiperf_version")),
        started_at=moment(export.get("start_time")),
        note="The benchmark was cancelled before its end." if export.get("was_cancelled") else None,
        samples=[*found.run.samples, *_samples(requests)],
    )
    return replace(found, run=run)


def _measured_phase(config: Fields) -> list[tuple[str, Any]]:
    phases = [phase for phase in config.get("phases") or () if "warmup" not in (phase.get("kind"), phase.get("name"))]
    return list(documents.flattened({**config, "phases": phases}))


def _lookup(config: list[tuple[str, Any]], pattern: str) -> Any:
    return next((value for path, value in config if re.fullmatch(pattern, path)), None)


def _measured(requests: Sequence[Fields]) -> list[Fields]:
    return [request for request in requests if request["metadata"].get("benchmark_phase") != "warmup"]


def _samples(requests: Sequence[Fields]) -> list[Samples]:
    good = [request["metrics"] for request in _measured(requests) if not request.get("error")]
    samples = []
    for name, metric in _METRICS.items():
        if found := [metrics[name] for metrics in good if name in metrics]:
            values = (value for entry in found for _, value in documents.flattened(entry["value"]))
            samples += each(metric, values, _per_stored_unit(metric, found[0]["unit"]))
    return samples


def _from_requests(log: Log, requests: Sequence[Fields]) -> ToolResult:
    errors = [request["error"] for request in _measured(requests) if request.get("error")]
    good = [request["metrics"] for request in _measured(requests) if not request.get("error")]
    means = {"request_count": float(len(good)), "error_request_count": float(len(errors))}
    for name, _ in _LENGTHS.values():
        if sizes := [count(metrics[name]["value"]) for metrics in good if name in metrics]:
            means[name] = sum(sizes) / len(sizes)
    rows = [Statistics(name, "", {"avg": mean}) for name, mean in means.items()]
    found = result(log, "aiperf", rows, [error.get("message") for error in errors])
    return replace(found, run=replace(found.run, samples=_samples(requests)))


def recognise(log: Log) -> bool:
    if not documents.holds_json(log):
        return False
    is_shown = any(sign in log.head for sign in _SIGNS)
    return is_shown and documents.opens_with(log, lambda fields: _is_request(fields) or _is_summary(fields))


def _is_request(fields: Fields) -> bool:
    return "metrics" in fields and "benchmark_phase" in fields.get("metadata", ())


def _is_summary(fields: Fields) -> bool:
    entries = (fields.get(key) for key in ("request_latency", "error_request_count"))
    return any(isinstance(entry, dict) and {"unit", "avg"} <= entry.keys() for entry in entries)


def read(log: Log) -> Iterator[Run]:
    records = list(documents.objects(log))
    if records and _is_request(records[0][1]):
        return told_apart(log, [_from_requests(log, [fields for _, fields in records])])
    name = os.path.basename(log.path)
    stem = name[: name.lower().rfind(_SUMMARY)] if log.name.endswith(_SUMMARY) else None
    requests = documents.beside(log, stem + _REQUESTS) if stem else []
    return told_apart(log, documents.parsed(log, records, lambda export: _from_summary(log, export, requests)))


def gives_way_to(name: str) -> list[Rival]:
    is_requests = name.endswith(_REQUESTS)
    return [Rival("genai_perf_json", glob.escape(name.removesuffix(_REQUESTS)) + _SUMMARY)] if is_requests else []


READER = Reader("genai_perf_json", "The JSON of GenAI-Perf and AIPerf", recognise, read, gives_way_to, marks=_SIGNS)
