"""The JSON of vLLM's and SGLang's serving benchmarks, and of SGLang's offline one. They share most of their fields.

{"backend": "vllm", "model_id": "org/tiny", "request_rate": 4.0, "max_concurrency": 8, "completed": 100,
 "total_input_tokens": 51200, "output_throughput": 480.2, "mean_ttft_ms": 41.5, "p99_tpot_ms": 12.9}
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.figures import ENDS_EARLY, known, once, stated
from benchlake.ingest.readers.llm import documents
from benchlake.ingest.readers.llm.documents import Fields
from benchlake.ingest.readers.llm.metadata import setting, with_metadata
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
    tpot,
)
from benchlake.lake.records import Param, Run, Samples, Summary

# Each metric's fields, over the two tools and their releases.
_ONCE = {
    "requests_per_s": ("request_throughput", "request_inthroughput"),
    "good_requests_per_s": ("request_goodput", "request_goodput:"),
    "input_tokens_per_s": ("input_throughput",),
    "output_tokens_per_s": ("output_throughput",),
    "peak_output_tokens_per_s": ("max_output_tokens_per_s",),
    "total_tokens_per_s": ("total_token_throughput", "total_throughput"),
    "total_time_s": ("duration", "total_latency"),
    "mean_concurrency": ("concurrency",),
    "accept_length": ("accept_length", "spec_decode_acceptance_length"),
}
_TIMES = {
    "ttft": "ttft_s",
    "tpot": "tpot_s",
    "itl": "itl_s",
} | dict.fromkeys(("e2el", "e2e_latency", "latency"), "latency_s")
_STATISTIC = re.compile(rf"(\w+?|p[\d.]+)_({'|'.join(_TIMES)})_ms")
# What was asked for. The lengths that came of it are the labels.
ASKED = ("num_prompts", "random_input_len", "random_output_len", "random_range_ratio", "sharegpt_output_len")
_OWN = re.compile(
    r"date|backend|endpoint_type|model(?:_id)?|tokenizer_id|dataset_name|request_rate|burstiness|max_concurren.*"
    r"|completed|failed|successful_requests|total_.*|(?:spec_decode|diffusion|probe)_.*|best_of|use_beam_search|rtfx"
)
_SERVER_SETTINGS = {"quantization": "quantization", "tp_size": "tensor_parallel", "dp_size": "data_parallel"}
_SERVER_SETTINGS |= {name: name for name in ("kv_cache_dtype", "attention_backend", "speculative_algorithm")}
_SERVER_DETAILS = re.compile(
    r"version|dtype|(?:en|dis)able_.*|(?:speculative|schedule)_.*|.*_(?:size|backend|fraction.*)"
)


def result(record: Fields, tool: str) -> ToolResult:
    """From a record, or from a console's block under the same names."""
    server = record.get("server_info") or {}
    server = {**server, **(server.get("decode") or [{}])[0]}  # with prefill and decode on separate servers
    passed = count(record.get("completed", record.get("successful_requests")))
    failed = _failed(record, tool, passed)
    good = _answered(record)
    figures = {metric: figure(next(filter(None, map(record.get, keys)), None)) for metric, keys in _ONCE.items()}
    printed = list(_printed(record, passed))
    failure = failed_requests(
        max(failed, good.count(False)), min(passed, good.count(True)) if good else passed, record.get("errors", ())
    )
    measured = figures["requests_per_s"] or figures["output_tokens_per_s"] or printed
    run = Run(
        tool=tool,
        model=str(record.get("model_id") or record.get("model") or server.get("model_path") or "") or None,
        params=_load(record, tool, passed, failed)
        | known(**{name: setting(server.get(key)) for key, name in _SERVER_SETTINGS.items()}),
        env=stated(sglang=server.get("version")),
        started_at=_start(record.get("date"), figures["total_time_s"]),
        error=(None if measured else ENDS_EARLY) if passed else failure or "no request succeeded",
        samples=once(**figures) + _requests(record, good),
        summaries=printed,
    )
    details = {key: record.get(key) for key in ASKED} | {
        k: v for k, v in server.items() if _SERVER_DETAILS.fullmatch(k)
    }
    added = {key: value for key, value in record.items() if not _is_own(key)}
    return ToolResult(with_metadata(run, added), known(**{k: setting(v) for k, v in details.items()}), failure)


def _failed(record: Fields, tool: str, passed: int) -> int:
    if "failed" in record:
        return count(record["failed"])
    # SGLang's other data sets have a size of their own, whatever was asked for.
    is_as_asked = tool == "vllm" or record.get("dataset_name") in ("random", "sharegpt")
    return max(count(record.get("num_prompts")) - passed, 0) if is_as_asked else 0


def _is_own(key: str) -> bool:
    is_figure = _STATISTIC.fullmatch(key) or any(key in keys for keys in _ONCE.values())
    return bool(is_figure or key in ASKED or _OWN.fullmatch(key))


def _load(record: Fields, tool: str, passed: int, failed: int) -> dict[str, Param]:
    rate, backend = amount(record.get("request_rate")), record.get("backend") or record.get("endpoint_type")
    at_once = str(rate).lower() in ("inf", "infinity") or "successful_requests" in record
    limit = record.get("max_concurrency")
    prompts, answers = (
        figure(record.get(f"total_{x}_tokens") or record.get(f"total_{x}")) for x in ("input", "output")
    )
    return stated(
        backend=None if backend in (tool, "engine") or (tool, backend) == ("vllm", "openai") else setting(backend),
        dataset=setting(record.get("dataset_name")),
        request_rate=None if at_once else rate,
        burstiness=None if figure(record.get("burstiness")) == 1 else amount(record.get("burstiness")),
        concurrency=(limit != "not set" and count(limit)) or (at_once and passed + failed),
        prompt_tokens=passed and prompts and length(prompts / passed),
        output_tokens=passed and answers and length(answers / passed),
    )


def _printed(record: Fields, passed: int) -> Iterator[Summary]:
    by_metric: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in record.items():
        if match := _STATISTIC.fullmatch(key):
            by_metric[_TIMES[match[2]]][match[1]] = value
    for metric, figures in by_metric.items():
        yield from statistics(metric, figures, 1e3, None if metric == "itl_s" else passed)


def _answered(record: Fields) -> list[bool]:
    """Where the details were saved, whether each request passed. Some releases take an empty answer for a success."""
    errors, lengths = record.get("errors") or [""] * len(record.get("ttfts") or ()), record.get("output_lens")
    return [not error and (not lengths or count(lengths[place]) > 0) for place, error in enumerate(errors)]


def _requests(record: Fields, good: list[bool]) -> list[Samples]:
    """A request that failed has kept whatever times it had reached, and they must not count."""
    ttfts, gaps, lengths = (record.get(key) or [] for key in ("ttfts", "itls", "output_lens"))

    def of_good(values: list[Any]) -> list[Any]:
        return [value if passed else None for value, passed in zip(values, good, strict=True)] if values else []

    latencies = of_good(record.get("latencies") or [])
    return [
        *each("ttft_s", of_good(ttfts)),
        *each("latency_s", latencies),
        *each("tpot_s", map(tpot, latencies, ttfts, lengths)),
        *each("itl_s", (gap for later in of_good(gaps) for gap in later or ())),
    ]


def _start(date: object, duration: float | None) -> datetime | None:
    """vLLM notes the time when it saves."""
    with suppress(ValueError, OverflowError):
        return datetime.strptime(str(date), "%Y%m%d-%H%M%S") - timedelta(seconds=round(duration or 0))
    return None


def recognise(log: Log) -> bool:
    if not documents.holds_json(log):
        return False
    is_shown = '"total_input' in log.head or '"server_info"' in log.head
    return is_shown and documents.opens_with(log, _is_record)


def _is_record(fields: Fields) -> bool:
    counted = {"completed", "duration"} <= fields.keys() or {"successful_requests", "total_latency"} <= fields.keys()
    return counted and any(key.startswith("total_input") for key in fields)


def read(log: Log) -> Iterator[Run]:
    return told_apart(log, documents.parsed(log, documents.objects(log), _from_json))


def _from_json(record: Fields) -> ToolResult:
    if not _is_record(record):
        raise ValueError("it has no count of requests and their tokens, so it is no benchmark's result")
    is_sglang = record.keys() & {"total_output_tokens_retokenized", "successful_requests", "server_info"}
    return result(record, "sglang" if is_sglang else "vllm")


def gives_way_to(name: str) -> list[Rival]:
    """A sweep repeats its runs in a summary."""
    return [Rival("serving_json", "run=*.json")] if name == "summary.json" else []


READER = Reader(
    "serving_json",
    "The JSON of vLLM's and SGLang's serving benchmarks",
    recognise,
    read,
    gives_way_to,
    marks=('"total_input', '"server_info"'),
)
