"""The block that vLLM's and SGLang's serving benchmarks print, and SGLang's offline one. It repeats their JSON.

============ Serving Benchmark Result ============
Successful requests:                     100
Mean TTFT (ms):                          41.50
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from benchlake.ingest.readers.llm import serving
from benchlake.ingest.readers.llm.arguments import arguments
from benchlake.ingest.readers.llm.results import ToolResult, skipping
from benchlake.ingest.readers.tools.console import Passage

TITLE = re.compile(r"== ?(Serving|Offline Throughput) Benchmark Result ?=+")
_END = re.compile(r"={20}|```")
_KEYS = {
    "backend": "backend",
    "traffic request rate": "request_rate",
    "request rate configured (rps)": "request_rate",
    **dict.fromkeys(
        (f"{word} concurrency" for word in ("maximum request", "max request", "max reqeuest")), "max_concurrency"
    ),
    "successful requests": "completed",
    "failed requests": "failed",
    "benchmark duration (s)": "duration",
    "total input tokens": "total_input_tokens",
    "total generated tokens": "total_output_tokens",
    "total generated tokens (retokenized)": "total_output_tokens_retokenized",
    "request throughput (req/s)": "request_throughput",
    "request goodput (req/s)": "request_goodput",
    "input token throughput (tok/s)": "input_throughput",
    "output token throughput (tok/s)": "output_throughput",
    "peak output token throughput (tok/s)": "max_output_tokens_per_s",
    "total token throughput (tok/s)": "total_throughput",
    "total throughput (tok/s)": "total_throughput",
    "concurrency": "concurrency",
    "accept length": "accept_length",
    "acceptance length": "accept_length",
}
# The longest first, and only after a prefix that is no word: `Peak output` is not `Output`.
_LINE = re.compile(
    rf"(?i)(?<![a-z] )\b(?:(?P<label>{'|'.join(map(re.escape, sorted(_KEYS, key=len, reverse=True)))})"
    r"|(?P<statistic>mean|median|min|max|std|p[\d.]+) (?P<time>ttft|tpot|itl|e2el|e2e latency) \(ms\))"
    r":[ \t]+(?P<value>not set|[\w.,+-]+)"
)
_ARGUMENTS = ("model", "backend", "dataset_name", "request_rate", "max_concurrency", "burstiness", *serving.ASKED)


def results(passage: Passage) -> Iterator[ToolResult]:
    titles = list(TITLE.finditer(passage.text))
    before = passage.text[: titles[0].start()] if titles else ""
    for title, part in zip(titles, passage.cut(title.start() for title in titles), strict=True):
        end = _END.search(part.text, len(title[0]))
        block = part.text[: end.start()] if end else part.text
        # vLLM prints its load before it starts, and older releases only there.
        announced = {key: value for key, value in _fields(before).items() if key in _ARGUMENTS}
        record = {**arguments(before, _ARGUMENTS), **announced, **(printed := _fields(block))}
        if title[1] != "Serving":
            record["request_rate"] = "inf"
        with skipping(passage.log, part.line):
            result = serving.result(record, "sglang" if "backend" in printed else "vllm")
            yield replace(result, lines=range(part.line, part.line + block.count("\n") + 1))
        before = part.text[len(block) :]


def _fields(text: str) -> dict[str, str]:
    return {_key(line): line["value"] for line in _LINE.finditer(text)}


def _key(line: re.Match[str]) -> str:
    if line["label"]:
        return _KEYS[line["label"].lower()]
    return f"{line['statistic']}_{line['time']}_ms".lower().replace(" ", "_")
