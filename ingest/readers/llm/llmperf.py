"""LLMPerf's `*_summary.json`, and the `*_individual_responses.json` beside it, which has every request.

{"model": "org/tiny", "mean_input_tokens": 550, "num_concurrent_requests": 5, "results_ttft_s_mean": 0.22, ...}
[{"error_code": null, "ttft_s": 0.21, "end_to_end_latency_s": 1.3, "number_output_tokens": 150}, ...]
"""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.figures import once, stated
from benchlake.ingest.readers.llm import documents
from benchlake.ingest.readers.llm.documents import Fields
from benchlake.ingest.readers.llm.metadata import with_metadata
from benchlake.ingest.readers.llm.results import (
    ToolResult,
    count,
    each,
    failed_requests,
    figure,
    statistics,
    told_apart,
    tpot,
)
from benchlake.lake.records import Run, Samples

_SUMMARY, _REQUESTS = "_summary.json", "_individual_responses.json"
# Its inter-token latency and its rate are both of the whole request, first token included. So they are not `itl_s`.
_METRICS = {
    "ttft_s": "ttft_s",
    "end_to_end_latency_s": "latency_s",
    "inter_token_latency_s": "latency_per_token_s",
    "request_output_throughput_token_per_s": "request_tokens_per_s",
}
_OWN = re.compile(
    r"results_.*|version|name|model|timestamp|(?:mean|stddev)_(?:in|out)put_tokens|num_concurrent_requests"
)
_NAME = re.compile(rf"(.+)_(\d+)_(\d+){_REQUESTS}(?:\.gz)?", re.IGNORECASE)


def recognise(log: Log) -> bool:
    return documents.holds_json(log) and "inter_token_latency_s" in log.head and documents.opens_with(log, _is_own)


def _is_own(fields: Fields) -> bool:
    return "results_num_completed_requests" in fields or {"error_code", "end_to_end_latency_s"} <= fields.keys()


def read(log: Log) -> Iterator[Run]:
    records = list(documents.objects(log))
    if records and "error_code" in records[0][1]:
        return told_apart(log, [_from_requests(log, [fields for _, fields in records])])
    name = os.path.basename(log.path)
    stem = name[: name.lower().rfind(_SUMMARY)] if len(records) == 1 and log.name.endswith(_SUMMARY) else None
    requests = documents.beside(log, stem + _REQUESTS) if stem else []
    return told_apart(log, documents.parsed(log, records, lambda summary: _from_summary(summary, requests)))


def _from_summary(summary: Fields, requests: Sequence[Fields]) -> ToolResult:
    passed, time = count(summary["results_num_completed_requests"]), figure(summary.get("timestamp"))
    codes = summary.get("results_error_code_frequency")
    failure = failed_requests(count(summary.get("results_number_errors")), passed, [f"codes {codes}"])
    printed = []
    for name, metric in _METRICS.items():
        figures = {
            key.rpartition("_")[2]: value for key, value in summary.items() if key.startswith(f"results_{name}_")
        }
        printed += statistics(metric, figures, calls=passed)
    run = Run(
        tool="llmperf",
        model=str(summary["model"]),
        params=stated(
            prompt_tokens=count(summary.get("mean_input_tokens")),
            output_tokens=count(summary.get("mean_output_tokens")),
            prompt_tokens_std=count(summary.get("stddev_input_tokens")),
            output_tokens_std=count(summary.get("stddev_output_tokens")),
            concurrency=count(summary.get("num_concurrent_requests")),
        ),
        started_at=datetime.fromtimestamp(time, UTC).replace(tzinfo=None) if time and 0 < time < 2**33 else None,
        error=None if passed else failure or "no request succeeded",
        samples=once(
            output_tokens_per_s=figure(summary.get("results_mean_output_throughput_token_per_s")),
            requests_per_s=figure(summary.get("results_num_completed_requests_per_min"), 60),
        )
        + _samples(requests),
        summaries=printed,
    )
    added = {
        key.removeprefix("additional_sampling_params_"): str(value) if isinstance(value, float) else value
        for key, value in summary.items()
        if not _OWN.fullmatch(key)
    }
    return ToolResult(with_metadata(run, added), failure=failure)


def _from_requests(log: Log, requests: Sequence[Fields]) -> ToolResult:
    """Without the summary, the labels are those that LLMPerf put in the file's name."""
    named = _NAME.fullmatch(os.path.basename(log.path))
    causes = [request.get("error_msg") or request["error_code"] for request in requests if _has_failed(request)]
    run = Run(
        tool="llmperf",
        model=named and named[1],
        params=stated(prompt_tokens=int(named[2]), output_tokens=int(named[3])) if named else {},
        samples=_samples(requests),
    )
    return ToolResult(run, failure=failed_requests(len(causes), len(requests) - len(causes), causes))


def _has_failed(request: Fields) -> bool:
    return request.get("error_code") is not None


def _samples(requests: Sequence[Fields]) -> list[Samples]:
    good = [{} if _has_failed(request) else request for request in requests]
    keys = ("end_to_end_latency_s", "ttft_s", "number_output_tokens")
    samples = each("tpot_s", (tpot(*map(request.get, keys)) for request in good))
    for name, metric in _METRICS.items():
        samples += each(metric, (request.get(name) for request in good))
    return samples


def gives_way_to(name: str) -> list[Rival]:
    return [Rival("llmperf", glob.escape(name.removesuffix(_REQUESTS)) + _SUMMARY)] if name.endswith(_REQUESTS) else []


READER = Reader(
    "llmperf",
    "LLMPerf's summary and individual responses",
    recognise,
    read,
    gives_way_to,
    marks=("inter_token_latency_s",),
)
