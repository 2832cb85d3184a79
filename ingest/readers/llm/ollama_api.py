"""The answers of Ollama's /api/generate and /api/chat, whole or streamed. Times are in nanoseconds.

{"model": "tiny:1b", "created_at": "2031-05-01T10:00:00Z", "done": true, "total_duration": 1300000000,
 "prompt_eval_count": 32, "prompt_eval_duration": 250000000, "eval_count": 40, "eval_duration": 1000000000}
"""

from collections.abc import Iterator
from dataclasses import replace

from benchlake.ingest import dates
from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import once
from benchlake.ingest.readers.llm import documents, ollama
from benchlake.ingest.readers.llm.documents import Fields
from benchlake.ingest.readers.llm.results import ToolResult, count, figure, told_apart
from benchlake.lake.records import Run

_OWN = ("model", "created_at", "response", "message", "thinking", "done", "done_reason", "context", "logprobs")


def recognise(log: Log) -> bool:
    if '"created_at"' not in log.head or not documents.holds_json(log):
        return False
    timed = '"eval_duration"' in log.head or '"eval_duration"' in log.beyond_head(HEAD_BYTES, last=True)
    return timed and documents.opens_with(log, _is_an_answer)


def _is_an_answer(fields: Fields) -> bool:
    """One that has labels of the user's too is a table, which keeps those."""
    return "done" in fields and all(key in _OWN or key.endswith(("_duration", "_count")) for key in fields)


def read(log: Log) -> Iterator[Run]:
    last = ((line, fields) for line, fields in documents.objects(log) if "eval_duration" in fields or "error" in fields)
    return told_apart(log, documents.parsed(log, last, _result))


def _result(fields: Fields) -> ToolResult:
    if "error" in fields:
        return ToolResult(Run(tool="ollama", model=fields.get("model"), error=str(fields["error"])[:500]))
    total, load, prefill, decode = (
        figure(fields.get(f"{phase}_duration"), 1e9) for phase in ("total", "load", "prompt_eval", "eval")
    )
    prompt, output = count(fields.get("prompt_eval_count")), count(fields.get("eval_count"))
    processed = prompt - count(fields.get("prompt_eval_cached_count"))
    samples = once(
        latency_s=total,
        compile_time_s=load,
        prefill_time_s=prefill,
        prefill_tokens_per_s=processed / prefill if prefill and processed > 0 else None,
        decode_time_s=decode,
        decode_tokens_per_s=output / decode if decode and output else None,
    )
    started_at = dates.moment(str(fields.get("created_at", "")), None)
    return ToolResult(replace(ollama.labelled(fields["model"], prompt, output), samples=samples, started_at=started_at))


READER = Reader("ollama_api", "The JSON answers of Ollama's API", recognise, read, marks=('"created_at"',))
