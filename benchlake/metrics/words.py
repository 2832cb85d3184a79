"""The words by which people name what they measure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from benchlake.metrics.units import BYTES, CELSIUS, JOULES, PER_SECOND, PERCENT, SECONDS, WATTS, Unit


@dataclass(frozen=True)
class MeasureWord:
    """A word that makes a column a measurement, and the unit that such a thing would be stored in.

    `weight` is how surely it marks benchmark results, from 1 for `time`, which any data set may have, to 3.
    """

    unit: Unit | None
    weight: int


ERRORS = "loss perplexity ppl wer cer mae mse rmse mape nll fid"
QUALITIES = "accuracy acc f1 recall auc auroc map dice bleu psnr ssim ndcg mrr r2"
TERMS: Mapping[str, MeasureWord] = {
    word: MeasureWord(unit, weight)
    for unit, weight, words in (
        (SECONDS, 3, "latency ttft tpot itl tbt ttlt e2el walltime wallclock"),
        (SECONDS, 2, "elapsed runtime timing rtt"),
        (SECONDS, 1, "time duration overhead"),
        (PER_SECOND, 3, "throughput tput thpt goodput fps qps tps rps ips"),
        (None, 3, "gflops tflops speedup"),
        (None, 2, f"{ERRORS} {QUALITIES} top1 top5 iou miou rouge flops macs gmacs rtf mfu slowdown gbps gops tops"),
        (None, 2, "map50 map75 ap50 ap75"),
        (None, 1, "speed bandwidth score error err precision efficiency reward emissions cycles"),
        (BYTES, 2, "vram rss maxrss"),
        (BYTES, 1, "memory mem ram allocated reserved heap"),
        (JOULES, 1, "energy"),
        (WATTS, 1, "power"),
        (CELSIUS, 1, "temperature temp"),
        (PERCENT, 1, "util usage"),
    )
    for word in words.split()
}
# Those that are as often chosen as measured: a precision of 16, a sampling temperature, an offered load.
ALSO_SETTINGS = (
    "precision",
    "temperature",
    "temp",
    "power",
    "speed",
    "memory",
    "mem",
    "ram",
    "bandwidth",
    "qps",
    "rps",
)
# Words that say of a rate only that it is one.
RATE_WORDS = ("throughput", "tput", "thpt", "speed", "rate", "fps", "tps", "qps", "rps", "ips")
# What rates count, by each of its spellings.
COUNTED: Mapping[str, str] = {
    spelling: spellings.split()[0]
    for spellings in (
        *("tokens token tok toks tkn", "images image img imgs im", "requests request req reqs", "samples sample"),
        *(
            "inferences inf infs",
            "iterations it its iter iters",
            "queries query",
            "frames frame",
            "steps step",
            "items",
            "examples",
        ),
        *(
            "ops op",
            "rows",
            "words",
            "docs",
            "seqs",
            "sequences",
            "sentences",
            "batches batch",
            "calls",
            "events",
            "messages",
        ),
        *("msgs", "elements", "pixels", "chars", "flops", "gflops gflop", "tflops tflop", "bytes", "kb", "mb", "gb"),
        *("kib", "mib", "gib"),
    )
    for spelling in spellings.split()
}
# Words that only say which of a family of spellings a name is.
SAME_WORDS: Mapping[str, str] = {
    "latencies": "latency",
    "times": "time",
    "timings": "timing",
    "durations": "duration",
    "runtimes": "runtime",
    "throughputs": "throughput",
    "losses": "loss",
    "accuracies": "accuracy",
    "scores": "score",
    "utilization": "util",
    "utilisation": "util",
    "thruput": "throughput",
    "speedups": "speedup",
}
