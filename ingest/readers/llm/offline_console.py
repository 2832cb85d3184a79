"""The console output of vLLM's `throughput` and `latency`, and of SGLang's `bench_one_batch`.

Throughput: 4.00 requests/s, 1280.00 total tokens/s, 256.00 output tokens/s
Avg latency: 1.25 seconds
Prefill. latency: 0.21000 s, throughput:  19504.76 token/s
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from benchlake.ingest.readers.figures import once, stated, summaries
from benchlake.ingest.readers.llm.arguments import arguments
from benchlake.ingest.readers.llm.metadata import with_metadata
from benchlake.ingest.readers.llm.results import ToolResult, count, figure, length, skipping, statistics
from benchlake.ingest.readers.tools.console import Passage
from benchlake.lake.records import Run

_N = r"\d+(?:\.\d+)?(?:e-\d+)?"
SIGN = re.compile(
    rf"Throughput: (?P<requests>{_N}) requests/s, (?P<total>{_N}) (?:total )?tokens/s"
    rf"(?:, (?P<output>{_N}) output tokens/s)?"
    rf"|Avg latency: (?P<mean>{_N}) seconds(?=\s[^=]{{0,200}}% percentile latency)"
    rf"|Prefill\. latency: +(?P<ttft>{_N}) s, throughput: +(?P<prefill>{_N}) token/s"
)
_ENGINE = ("quantization", "tensor_parallel_size", "tp", "tp_size", "dtype", "kv_cache_dtype")
_SIZES = ("input_len", "output_len", "batch_size")


def results(passage: Passage) -> Iterator[ToolResult]:
    signs = list(SIGN.finditer(passage.text))
    before = passage.text[: signs[0].start()] if signs else ""
    given: dict[str, str] = {}
    for sign, part in zip(signs, passage.cut(sign.start() for sign in signs), strict=True):
        # One start of bench_one_batch runs many sizes.
        given = arguments(before, ("model", "num_prompts", *_ENGINE, *_SIZES)) or (given if sign["ttft"] else {})
        if not (sign["ttft"] and _is_warm_up(before, part.text)):
            with skipping(passage.log, part.line):
                result = _batch(sign, part) if sign["ttft"] else _vllm(sign, part, count(given.get("num_prompts")))
                names = _ENGINE if sign["ttft"] else (*_ENGINE, *_SIZES)
                run = with_metadata(
                    result.run, {name: given[name] for name in names if given.get(name, "auto") != "auto"}
                )
                yield replace(result, run=replace(run, model=given.get("model")), lines=range(part.line, part.line + 1))
        before = part.text


def _is_warm_up(before: str, after: str) -> bool:
    return (
        before.rfind("Warmup ...") > before.rfind("Benchmark ...")
        or "Benchmark ..." in after.partition("Warmup ...")[0]
    )


def _vllm(sign: re.Match[str], part: Passage, requests: int) -> ToolResult:
    if sign["mean"]:
        ranks = re.findall(rf"(\d+)% percentile latency: ({_N}) seconds", part.text)
        figures = {"mean": sign["mean"]} | {f"p{rank}": value for rank, value in ranks}
        return ToolResult(Run("vllm", summaries=statistics("latency_s", figures)))
    prompts, answers = (part.count(f"Total num {kind} tokens:") for kind in ("prompt", "output"))
    run = Run(
        tool="vllm",
        params=stated(
            concurrency=requests,
            prompt_tokens=requests and prompts and length(prompts / requests),
            output_tokens=requests and answers and length(answers / requests),
        ),
        samples=once(
            requests_per_s=figure(sign["requests"]),
            total_tokens_per_s=figure(sign["total"]),
            output_tokens_per_s=figure(sign["output"]),
        ),
    )
    return ToolResult(run, stated(total_prompt_tokens=length(prompts), total_output_tokens=length(answers)))


def _batch(sign: re.Match[str], part: Passage) -> ToolResult:
    """The sizes are not printed, but a rate times its time gives the tokens."""
    median, total = part.within(r"Decode\. +median.*"), part.within(r"Total\. latency.*")
    ttft, rate = float(sign["ttft"]), float(sign["prefill"])
    step, decode_rate = median.seconds("latency:"), median.number("throughput:", " token")
    latency, total_rate = total.seconds("latency:"), total.number("throughput:", " token")
    batch_size = part.count("Batch size:") or (round(step * decode_rate) if step and decode_rate else 0)
    answers = latency * total_rate - ttft * rate if latency and total_rate else 0
    run = Run(
        tool="sglang",
        params=stated(
            batch_size=batch_size,
            prompt_tokens=batch_size and length(round(ttft * rate / batch_size)),
            output_tokens=batch_size and length(round(answers / batch_size)),
        ),
        samples=once(ttft_s=ttft, prefill_tokens_per_s=rate, latency_s=latency, total_tokens_per_s=total_rate),
        summaries=summaries("tpot_s", {"median": step}) + summaries("decode_tokens_per_s", {"median": decode_rate}),
    )
    return ToolResult(run)
