"""The timing lines of llama.cpp's programs and its server, whatever their prefix. A block is one request.

llama_perf_context_print: prompt eval time =  250.00 ms /  32 tokens (  7.81 ms per token, 128.00 tokens per second)
llama_perf_context_print:        eval time = 3150.00 ms / 127 runs   ( 24.80 ms per token,  40.32 tokens per second)

[ Prompt: 128.0 t/s | Generation: 40.3 t/s ]
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchlake.ingest.readers.figures import known, once, stated
from benchlake.ingest.readers.llm import gguf
from benchlake.ingest.readers.llm.metadata import setting
from benchlake.ingest.readers.llm.results import ToolResult, count, length, printed, set_length, skipping
from benchlake.ingest.readers.tools.console import Passage
from benchlake.lake.records import Run

_FIGURE = r"\d+(?:[.,]\d+)?"
SIGN = re.compile(rf"eval time = +{_FIGURE} ms /|\[ Prompt: {_FIGURE} t/s \| Gen")
_LINE = re.compile(
    rf"\b(?P<step>load|sampl(?:e|ing)|prompt eval|eval|total) time = +(?P<ms>{_FIGURE}) ms"
    r"(?: / +(?P<tokens>\d+) (?P<unit>tokens|runs))?"
    rf"(?: +\( *(?P<each>{_FIGURE}) ms per \w+(?:, +(?P<rate>{_FIGURE}) tokens per second)?)?"
    rf"|\[ Prompt: (?P<prefill>{_FIGURE}) t/s \| Generation: (?P<decode>{_FIGURE}) t/s \]"
)
_ORDER = {"load": 0, "sample": 0, "sampling": 0, "prompt eval": 1, "eval": 2, "total": 3}
_MODELS = (
    re.compile(r"tensors from (.{1,400}?) \(version"),
    re.compile(r"loading model(?: from)? '?(.{1,400}?\.(?:gguf|bin))"),
    re.compile(r"(?m)^model +: (\S.*)"),
    re.compile(r"(?:-m|--model)[ =]+['\"]?([^\s'\"]+\.(?:gguf|bin))"),
)
_BUILD = re.compile(r"build *[:=] +b?(\d+)(?: \(|-)([0-9a-f]{7,40})")
_SETTINGS = {
    "threads": r"\bn_threads = (\d+)",
    "gpu_layers": r"(?:offloaded|n_gpu_layers =) (\d+)",
    **{name: rf"\b{name} += (\w+)" for name in ("n_ctx", "n_batch", "n_ubatch", "flash_attn")},
    "type_k": r" K \((\w+)\):",
    "type_v": r" V \((\w+)\):",
}


@dataclass(frozen=True)
class _Step:
    seconds: float | None = None
    tokens: int = 0
    seconds_each: float | None = None
    rate: float | None = None

    @classmethod
    def of(cls, line: re.Match[str] | None) -> "_Step":
        """A step that did not happen is printed as 0 ms for 1 token."""
        if line is None or not (ms := printed(line["ms"])):
            return cls()
        tokens, ms_each = count(line["tokens"]), printed(line["each"] or "")
        return cls(ms / 1e3, tokens, ms_each and ms_each / 1e3, printed(line["rate"] or "") or _early_rate(line, ms))


def _early_rate(line: re.Match[str], ms: float) -> float | None:
    """Early releases print no rate."""
    return count(line["tokens"]) / ms * 1e3 if line["each"] else None


def labelled(before: Passage, tool: str = "llama.cpp") -> Run:
    """A run with what a program prints as it starts."""
    path = next((found[-1].strip() for pattern in _MODELS if (found := pattern.findall(before.text))), None)
    model, quantization = gguf.from_file(path, before.word(r"(?:model ftype|file type) += (.*)") or "")
    settings = known(**{name: setting(before.word(pattern)) for name, pattern in _SETTINGS.items()})
    build, cards = _BUILD.search(before.text), gguf.cards(before.text)
    on_gpu = settings.get("gpu_layers", cards)
    return Run(
        tool=tool,
        model=model,
        device=(cards or "GPU") if on_gpu else "CPU" if "system_info" in before.text else None,
        params=stated(quantization=quantization, model_path=path) | settings,
        env=stated(git_commit=build[2], build=int(build[1])) if build else {},
    )


def results(passage: Passage) -> Iterator[ToolResult]:
    process, started, limit = Run("llama.cpp"), 0, None
    load_time: float | None = None
    end, last_line, place = 0, 1, 0
    for block in _blocks(passage.text):
        lines = list(block.values())
        before = Passage(passage.log, passage.text[end : lines[0].start()])
        first_line = last_line + before.text.count("\n")
        end = lines[-1].end()
        last_line = first_line + passage.text.count("\n", lines[0].start(), end)
        with skipping(passage.log, first_line):
            if (found := labelled(before)).model or found.params.get("threads"):
                process, started, place = found, started + 1, 0
            limit = before.count(r"n_predict =") or (limit if process is not found else None)
            run = _request(process, block, limit)
            # Bindings print one load again with every request.
            load, load_time = load_time, _Step.of(block.get("load")).seconds
            samples = [*run.samples, *(once(compile_time_s=load_time) if load_time != load else [])]
            if _is_served(block):
                run = replace(run, key=f"server {started}")
                samples, place = [replace(series, iteration=place) for series in samples], place + 1
            yield ToolResult(replace(run, samples=samples), lines=range(first_line, last_line + 1))


def _blocks(text: str) -> Iterator[dict[str, re.Match[str]]]:
    """Lines by their step. Other programs print a `load time` or a `total time` too, but no `eval time`."""
    blocks: list[dict[str, re.Match[str]]] = []
    reached = len(_ORDER)
    for line in _LINE.finditer(text):
        step = line["step"] or "rates"
        if _ORDER.get(step, -1) < reached or step in blocks[-1]:
            blocks.append({})
        blocks[-1][step], reached = line, _ORDER.get(step, len(_ORDER))
    return (block for block in blocks if block.keys() & {"prompt eval", "eval", "rates"})


def _is_served(block: dict[str, re.Match[str]]) -> bool:
    """The server counts generated tokens. The other programs count runs, and print their load time."""
    return "load" not in block and "eval" in block and (block["eval"]["unit"] == "tokens" or "total" in block)


def _request(process: Run, block: dict[str, re.Match[str]], limit: int | None) -> Run:
    if rates := block.get("rates"):
        figures = once(prefill_tokens_per_s=printed(rates["prefill"]), decode_tokens_per_s=printed(rates["decode"]))
        return replace(process, samples=figures)
    prompt, answer, total = (_Step.of(block.get(step)) for step in ("prompt eval", "eval", "total"))
    served = _is_served(block)
    sizes = stated(
        prompt_tokens=length(prompt.tokens, digits=1 if served else 2),
        # Outside the server, the first token comes with the prompt and is not counted.
        output_tokens=answer.tokens and set_length(answer.tokens + (not served), limit),
    )
    figures = once(
        prefill_tokens_per_s=prompt.rate,
        prefill_time_s=prompt.seconds,
        decode_tokens_per_s=answer.rate,
        decode_time_s=answer.seconds,
        tpot_s=answer.seconds_each,
        sampling_time_s=_Step.of(block.get("sample") or block.get("sampling")).seconds,
        # A program's total includes waiting for its user, and in early releases loading.
        **{"latency_s" if served else "total_time_s": total.seconds},
    )
    return replace(process, params={**process.params, **sizes}, samples=figures)
