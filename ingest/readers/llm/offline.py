"""The JSON of the benchmarks that need no server: vLLM's `throughput` and `latency`, and SGLang's `bench_one_batch`.

{"elapsed_time": 50.0, "num_requests": 200, "total_num_tokens": 64000, "requests_per_second": 4.0, ...}
{"avg_latency": 1.25, "latencies": [1.2, 1.3], "percentiles": {"50": 1.25}}
{"run_name": "default", "batch_size": 8, "input_len": 512, "output_len": 16, "prefill_latency": 0.21, ...}
"""

from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import once, stated
from benchlake.ingest.readers.llm import documents
from benchlake.ingest.readers.llm.documents import Fields
from benchlake.ingest.readers.llm.metadata import with_metadata
from benchlake.ingest.readers.llm.results import (
    ToolResult,
    count,
    each,
    figure,
    length,
    statistics,
    told_apart,
)
from benchlake.lake.records import Run

_SIGNS = ('"total_num_tokens"', '"avg_latency"', '"overall_throughput"')
_THROUGHPUT = {"elapsed_time": "total_time_s", "requests_per_second": "requests_per_s"}
_THROUGHPUT |= {"tokens_per_second": "total_tokens_per_s"}
_ONE_BATCH = {"prefill_latency": "ttft_s", "prefill_throughput": "prefill_tokens_per_s", "total_latency": "latency_s"}
_ONE_BATCH |= {"overall_throughput": "total_tokens_per_s"}
# Against a server, it has other names for much the same.
_ONE_BATCH |= {"latency": "latency_s", "last_ttft": "ttft_s", "input_throughput": "prefill_tokens_per_s"}
_ONE_BATCH |= {"output_throughput": "decode_tokens_per_s"}
_MEDIANS = {"median_decode_latency": "tpot_s", "median_decode_throughput": "decode_tokens_per_s"}
_KINDS = (
    {"elapsed_time", "num_requests", "total_num_tokens", "tokens_per_second"},
    {"avg_latency", "latencies", "percentiles"},
    {"run_name", "batch_size", "input_len", "output_len", "overall_throughput"},
)
_OWN = {"model", "model_id", "num_requests", "total_num_tokens", *_KINDS[1], *_THROUGHPUT, *_ONE_BATCH, *_MEDIANS}


def _is_record(fields: Fields) -> bool:
    return any(keys <= fields.keys() for keys in _KINDS)


def _from_json(record: Fields) -> ToolResult:
    if not _is_record(record):
        raise ValueError("it lacks the fields of a benchmark's result")
    is_sglang, latencies = "overall_throughput" in record, record.get("latencies") or []
    names = _ONE_BATCH if is_sglang else _THROUGHPUT
    ranks = {f"p{rank}": value for rank, value in (record.get("percentiles") or {}).items()}
    requests, tokens = count(record.get("num_requests")), figure(record.get("total_num_tokens"))
    run = Run(
        tool="sglang" if is_sglang else "vllm",
        model=str(record.get("model_id") or record.get("model") or "") or None,
        params=stated(concurrency=requests, request_tokens=requests and tokens and length(tokens / requests)),
        samples=once(**{metric: figure(record[key]) for key, metric in names.items() if key in record})
        + each("latency_s", latencies),
        summaries=statistics("latency_s", {"mean": record.get("avg_latency"), **ranks}, calls=len(latencies))
        + [item for key, metric in _MEDIANS.items() for item in statistics(metric, {"median": record.get(key)})],
    )
    return ToolResult(with_metadata(run, {key: value for key, value in record.items() if key not in _OWN}))


def recognise(log: Log) -> bool:
    if not documents.holds_json(log):
        return False
    return any(sign in log.head for sign in _SIGNS) and documents.opens_with(log, _is_record)


def read(log: Log) -> Iterator[Run]:
    return told_apart(log, documents.parsed(log, documents.objects(log), _from_json))


READER = Reader(
    "offline_json", "The JSON of vLLM's throughput and latency, and SGLang's one batch", recognise, read, marks=_SIGNS
)
