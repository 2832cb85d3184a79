"""What perf_analyzer prints: its settings, a block for each level of load, and then a line for each.

*** Measurement Settings ***
Request concurrency: 2
    Throughput: 410.5 infer/sec
    Avg latency: 4860 usec (standard deviation 310 usec)
Concurrency: 2, throughput: 410.5 infer/sec, latency 4860 usec
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import ENDS_EARLY, once, percentile, stated, summaries
from benchlake.ingest.readers.harnesses.markers import is_console_with
from benchlake.ingest.readers.harnesses.perf_analyzer.gpus import MEMORY, POWER, UTILISATION, gpu_samples
from benchlake.ingest.readers.labels import numbered, saved_as
from benchlake.ingest.readers.tools.console import Passage
from benchlake.ingest.spelling import NUMBER, normalised, number
from benchlake.lake.labels import param_value
from benchlake.lake.records import Param, Run, Summary

_SETTINGS, _TABLE = "*** Measurement Settings ***", "Inferences/Second vs. Client "
_LEVEL = rf"Request (?:(concurrency): (\d+)|Rate: ({NUMBER}) inference requests)"
_TABLE_ROW = rf"(?:(Concurrency): (\d+)|Request Rate: ({NUMBER})), (?:throughput: )?(?={NUMBER} infer/sec)"
_MODEL = re.compile(r"perf_(?:analyzer|client)\b(?:.|\\\n){0,1000}? -m +['\"]?([\w.:/-]+)")
_FAILURE = (
    r"(Failed to obtain stable measurement[^.\n]*|Measured latency went over the set limit[^.\n]*"
    r"|Thread \[\d+\] had error: .*|No valid requests recorded[^.\n]*)"
)
_SERVER_PARTS = ("queue", "compute input", "compute infer", "compute output", "compute")


def recognise(log: Log) -> bool:
    return (
        is_console_with(log, "*", _SETTINGS)
        or is_console_with(log, "v", _TABLE)
        or is_console_with(log, "q", "Request concurrency: ")
    )


def read(log: Log) -> Iterator[Run]:
    whole, runs, model = Passage.whole(log), [], None
    for sweep in whole.cut([0, *_starts(whole.text)]):
        protocol = sweep.word(r"Avg (gRPC|HTTP) time")
        params = saved_as(log) | stated(
            batch_size=sweep.count("Batch size:"),
            mode=sweep.word(r"Using (a?sync)hronous calls"),
            protocol=protocol and protocol.lower(),
        )
        runs += [replace(run, model=model, params={**params, **run.params}) for run in _levels(sweep)]
        # Only a log that holds the command, above its output, names the model.
        model = next(reversed(_MODEL.findall(sweep.text)), None)
    return numbered(runs)


def _starts(text: str) -> Iterator[int]:
    """Where each sweep begins. It ends with its table, and people often keep only a part of it."""
    is_open = False
    for found in re.finditer(f"{re.escape(_SETTINGS)}|{_LEVEL}|{_TABLE}", text):
        if found[0] == _SETTINGS or not is_open:
            yield found.start()
        is_open = found[0] != _TABLE


def _levels(sweep: Passage) -> Iterator[Run]:
    measured = []
    for block in sweep.before(_TABLE).runs(_LEVEL):
        run = _block(block)
        measured += [] if run.error else [run.params]
        yield run
    rank = sweep.word(rf"{_TABLE}p(\d+)")
    for row in sweep.runs(_TABLE_ROW):
        if (load := _load(_TABLE_ROW, row)) not in measured:
            latency = {percentile(rank) if rank else "mean": row.seconds_in("us", "infer/sec, latency")}
            rate = once(throughput_per_s=row.number(" ", " infer/sec"))
            yield Run(tool="perf_analyzer", params=load, samples=rate, summaries=summaries("latency_s", latency))


def _load(pattern: str, passage: Passage) -> dict[str, Param]:
    found = re.match(pattern, passage.text)
    assert found
    return {"concurrency": int(found[2])} if found[1] else {"request_rate": param_value(repr(float(found[3])))}


def _block(block: Passage) -> Run:
    run = Run(tool="perf_analyzer", params=_load(_LEVEL, block))
    client = block.within(r"(?s)Client:.*").before("Server:")
    if (throughput := client.number("(?<!Response )Throughput:", " infer/sec")) is None:
        return replace(run, error=block.word(_FAILURE) or ENDS_EARLY)
    latency = {"mean": client.seconds_in("us", "Avg latency:"), "std": client.seconds_in("us", "standard deviation")}
    for rank in re.findall(r"\bp(\d+) latency:", client.text):
        latency[percentile(rank)] = client.seconds_in("us", f"p{rank} latency:")
    cards = {label: _cards(block, label) for label in (UTILISATION, POWER, MEMORY)}
    rates = once(throughput_per_s=throughput, responses_per_s=client.number("Response Throughput:"))
    figures = summaries("latency_s", latency, client.count("Request count:"))
    return replace(run, samples=rates + gpu_samples(cards), summaries=figures + list(_server(block)))


def _server(block: Passage) -> Iterator[Summary]:
    """The first such line is the whole model's. An ensemble's parts follow it."""
    line = block.within("Avg request latency:.*")
    yield from summaries("server_latency_s", {"mean": line.seconds_in("us", "latency:")})
    for part in _SERVER_PARTS:
        yield from summaries(f"server_{normalised(part)}_s", {"mean": line.seconds_in("us", f"{part} ")})


def _cards(block: Passage, label: str) -> list[float]:
    listed = block.within(rf"(?i){label}:(?:\s+\S+ : .*)+").text
    return [number(value) for value in re.findall(rf" : ({NUMBER})", listed)]


READER = Reader(
    "perf_analyzer",
    "The console output of Triton's perf_analyzer",
    recognise,
    read,
    marks=(_SETTINGS, _TABLE, "Request concurrency: "),
)
