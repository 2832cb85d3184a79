"""MLPerf LoadGen's mlperf_log_summary.txt: one run, in ns.

Scenario : SingleStream
Result is : VALID
90.00 percentile latency (ns)   : 2140000
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import ENDS_EARLY, once, percentile, stated, summaries
from benchlake.ingest.readers.tools.console import Passage
from benchlake.ingest.refusals import Declined
from benchlake.lake.labels import param_value
from benchlake.lake.records import Param, Run, Summary

_TITLE = "MLPerf Results Summary"
_RATES = {
    "SingleStream": "QPS w/ loadgen overhead",
    "MultiStream": None,
    "Server": "Completed samples per second",
    "Offline": "Samples per second",
}
_TOKEN_RATE = r"(?:(?:Completed t|T)okens per second(?: \(inferred\))?|TPS w/ loadgen overhead) *:"
_LATENCIES = {
    "latency_s": "latency",
    "ttft_s": "(?i:first token) latency",
    "tpot_s": "(?i:time (?:to|per) output token)",
}


def recognise(log: Log) -> bool:
    # Further down, it is in console output that repeats the file.
    top = log.head[:200]
    return _TITLE in top and any(_TITLE in line for line in [*filter(str.strip, top.split("\n"))][:2])


def read(log: Log) -> Iterator[Run]:
    for run in Passage.whole(log).runs(_TITLE):
        scenario, error = (run.word("Scenario *:(.*)") or "").replace(" ", ""), _error(run)
        if not error and scenario not in _RATES:
            raise Declined(f"its scenario '{scenario[:40]}' is none of {', '.join(_RATES)}, so its figures are unknown")
        rate = run.number(f"{label} *:") if (label := _RATES.get(scenario)) else None
        tokens = run.number(_TOKEN_RATE)
        yield Run(
            tool="mlperf_loadgen",
            params=stated(scenario=scenario, request_rate=_request_rate(run) if scenario == "Server" else None),
            error=error,
            samples=once(throughput_per_s=rate, requests_per_s=tokens and rate, output_tokens_per_s=tokens),
            # Offline issues all samples at once, so its latencies are waiting times.
            summaries=[] if scenario == "Offline" else [*_latencies(run)],
        )


def _error(run: Passage) -> str | None:
    result = run.word("Result is *:(.*)")
    if result != "INVALID":
        return None if result == "VALID" else ENDS_EARLY
    unmet = [line.rpartition(":")[0].strip() for line in run.text.split("\n") if re.search(r": *NO\b", line)]
    return "; ".join(["INVALID", *(f"{condition}: NO" for condition in unmet)])


def _request_rate(run: Passage) -> Param | None:
    return param_value(run.word(r"target_qps *:(.*)\n") or "")


def _latencies(run: Passage) -> Iterator[Summary]:
    stats = run.within("(?s)Additional Stats.*").before("Per-sample latency:")
    for metric, what in _LATENCIES.items():
        labels = {name.lower(): name for name in ("Min", "Max", "Mean")}
        for rank in re.findall(rf"\b(\d\d?\.\d+) percentile {what}", stats.text):
            labels[percentile(rank)] = f"{rank} percentile"
        figures = {name: stats.seconds_in("ns", rf"\b{label} {what} \(ns\) *:") for name, label in labels.items()}
        yield from summaries(metric, figures)


READER = Reader("mlperf_loadgen", "MLPerf LoadGen's mlperf_log_summary.txt", recognise, read, marks=(_TITLE,))
