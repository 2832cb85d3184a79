"""What `ollama run --verbose` prints after each answer. Times are spelt as Go does: `1m2.5s`, `40.4ms`.

total duration:       4.2s
prompt eval count:    32 token(s)
eval rate:            27.89 tokens/s
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from benchlake.ingest.readers.figures import once, stated
from benchlake.ingest.readers.llm.results import ToolResult, count, figure, length, set_length, skipping
from benchlake.ingest.readers.tools.console import Passage
from benchlake.ingest.spelling import number, seconds
from benchlake.lake.records import Run

SIGN = re.compile(r"eval rate:[ \t*]+\d[\d.]* tokens/s")
_LABELS = ("total duration", "load duration", "prompt eval count", "prompt eval duration", "prompt eval rate")
_ORDER = {label: place for place, label in enumerate((*_LABELS, "eval count", "eval duration", "eval rate"))}
_LINE = re.compile(rf"({'|'.join(_ORDER)}):[ \t*]+(\d[\w.,]*)")
_PART = re.compile(r"([\d.]+)(h|ms|m|s|[nuµμ]s)")
_COMMAND = re.compile(r"ollama(?:\.exe)? run(?: +--?\S+)* +['\"]?(\w[\w./:-]*)")
_NAMED = re.compile(r"(?im)^[^\w\n]*(?:\w+ ){0,3}model\b[ :=*`'\"]+([\w./-]+:[\w.-]*\w)")
_TAG = re.compile(r"(?i)[-:](i?q\d(?:_\w+)?|b?fp?16)$")


def results(passage: Passage) -> Iterator[ToolResult]:
    model, end, last_line = None, 0, 1
    for block in _blocks(passage.text):
        before = passage.text[end : block[0].start()]
        first_line, end = last_line + before.count("\n"), block[-1].end()
        last_line = first_line + passage.text.count("\n", block[0].start(), end)
        # The first: an answer may quote a command too. Later turns of a chat name no model.
        named = _COMMAND.search(before) or _NAMED.search(before)
        model = named[1] if named else model
        with skipping(passage.log, first_line):
            yield ToolResult(_run(model, {line[1]: line[2] for line in block}), lines=range(first_line, last_line + 1))


def _blocks(text: str) -> list[list[re.Match[str]]]:
    blocks: list[list[re.Match[str]]] = []
    for line in _LINE.finditer(text):
        if not blocks or _ORDER[line[1]] <= _ORDER[blocks[-1][-1][1]]:
            blocks.append([])
        blocks[-1].append(line)
    return blocks


def labelled(model: str | None, prompt_tokens: int, output_tokens: int) -> Run:
    tag = _TAG.search(model or "")
    return Run(
        tool="ollama",
        model=model[: tag.start()] if model and tag else model,
        params=stated(
            quantization=tag and tag[1].upper(),
            prompt_tokens=length(prompt_tokens),
            output_tokens=set_length(output_tokens),
        ),
    )


def _run(model: str | None, said: dict[str, str]) -> Run:
    return replace(
        labelled(model, count(said.get("prompt eval count")), count(said.get("eval count"))),
        samples=once(
            latency_s=_duration(said.get("total duration")),
            compile_time_s=_duration(said.get("load duration")),
            prefill_time_s=_duration(said.get("prompt eval duration")),
            prefill_tokens_per_s=figure(said.get("prompt eval rate")),
            decode_time_s=_duration(said.get("eval duration")),
            decode_tokens_per_s=figure(said.get("eval rate")),
        ),
    )


def _duration(text: str | None) -> float | None:
    if text is None:
        return None
    if _PART.sub("", text) or not text.endswith("s"):
        raise ValueError(f"'{text[:40]}' is not a duration, such as 1m2.5s")
    return sum(
        number(value) * {"h": 3600, "m": 60}[unit] if unit in "hm" else seconds(number(value), unit)
        for value, unit in _PART.findall(text)
    )
