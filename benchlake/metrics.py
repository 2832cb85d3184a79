"""The registry of metrics: each one's unit, direction, title and spellings. No other list of metrics exists.

A name ends in its stored unit, which never varies. A name with no such ending has no unit. What is known of a metric
follows from its name, so a user's own is treated as a built-in one is.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import Literal

Direction = Literal["lower", "higher"]


@dataclass(frozen=True)
class Unit:
    """A stored unit.

    `spellings` has what to multiply and to divide by, to bring a value from a unit that a log names into this one.
    Dividing keeps 12.5 ms at the double nearest to 0.0125. `scales` are the sizes that people read, the least first.
    `noun` names what it measures, for a column that gives the unit alone.
    """

    suffix: str
    symbol: str
    noun: str
    spellings: Mapping[str, tuple[float, float]]
    scales: Mapping[str, float] = field(default_factory=dict)


def _spelt(names: str, times: float = 1, over: float = 1) -> dict[str, tuple[float, float]]:
    return dict.fromkeys(names.split(), (times, over))


PER_SECOND = Unit("_per_s", "1/s", "throughput", _spelt("per_s fps"))
PER_JOULE = Unit("_per_j", "1/J", "efficiency", _spelt("per_j"))
SECONDS = Unit(
    "_s",
    "s",
    "time",
    _spelt("s sec secs second seconds")
    | _spelt("ms msec msecs millis millisec millisecond milliseconds", over=1e3)
    | _spelt("us usec usecs micros microsec microsecond microseconds", over=1e6)
    | _spelt("ns nsec nanos nanosecond nanoseconds", over=1e9)
    | _spelt("min mins minute minutes", 60)
    | _spelt("h hr hrs hour hours", 3600),
    {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1},
)
JOULES = Unit(
    "_j",
    "J",
    "energy",
    {"j": (1, 1), "mj": (1, 1e3), "uj": (1, 1e6), "nj": (1, 1e9), "kj": (1e3, 1), "megajoules": (1e6, 1)}
    | {"joule": (1, 1), "joules": (1, 1), "mwh": (3.6, 1), "wh": (3600, 1), "kwh": (3.6e6, 1)},
    {"µJ": 1e-6, "mJ": 1e-3, "J": 1, "kJ": 1e3},
)
BYTES = Unit(
    "_bytes",
    "bytes",
    "size",
    _spelt("bytes b byte")
    | {f"{prefix}{b}": (1000**power, 1) for power, prefix in enumerate("kmgt", 1) for b in ("b", "bytes")}
    | {f"{prefix}ib": (1024**power, 1) for power, prefix in enumerate("kmgt", 1)},
    {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30},
)
PERCENT = Unit("_pct", "%", "value", _spelt("pct percent percentage"))
WATTS = Unit("_w", "W", "power", _spelt("w watt watts") | {"mw": (1, 1e3), "uw": (1, 1e6), "kw": (1e3, 1)})
CELSIUS = Unit("_c", "°C", "temperature", _spelt("c celsius degc"))
HERTZ = Unit(
    "_hz",
    "Hz",
    "frequency",
    {"hz": (1, 1), "khz": (1e3, 1), "mhz": (1e6, 1), "ghz": (1e9, 1)},
    {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
)
# A name has the first of these that it ends in.
UNITS = (PER_SECOND, PER_JOULE, SECONDS, JOULES, BYTES, PERCENT, WATTS, CELSIUS, HERTZ)


@dataclass(frozen=True)
class MeasureWord:
    """A word that makes a column a measurement, and the unit that such a thing would be stored in.

    `weight` is how surely it marks benchmark results, from 1 for `time`, which any data set may have, to 3.
    """

    unit: Unit | None
    weight: int


_ERRORS = "loss perplexity ppl wer cer mae mse rmse mape nll fid"
_QUALITIES = "accuracy acc f1 recall auc auroc map dice bleu psnr ssim ndcg mrr r2"
TERMS: Mapping[str, MeasureWord] = {
    word: MeasureWord(unit, weight)
    for unit, weight, words in (
        (SECONDS, 3, "latency ttft tpot itl tbt ttlt e2el walltime wallclock"),
        (SECONDS, 2, "elapsed runtime timing rtt"),
        (SECONDS, 1, "time duration overhead"),
        (PER_SECOND, 3, "throughput tput thpt goodput fps qps tps rps ips"),
        (None, 3, "gflops tflops speedup"),
        (None, 2, f"{_ERRORS} {_QUALITIES} top1 top5 iou miou rouge flops macs gmacs rtf mfu slowdown gbps gops tops"),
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


class Quantity(Enum):
    """What sort of thing a metric measures."""

    TIME = auto()
    RATE = auto()
    ENERGY = auto()
    EFFICIENCY = auto()
    MEMORY = auto()
    QUALITY = auto()
    OTHER = auto()


@dataclass(frozen=True)
class NameRule:
    """`pattern` is searched for in the lower-case name, by Python and by DuckDB, so it keeps to RE2's syntax."""

    pattern: str
    quantity: Quantity
    better: Direction | None


def _word(words: str) -> str:
    return rf"(^|[^a-z])({words.replace(' ', '|')})"


def _about(words: str) -> str:
    """A name whose last word, qualifiers apart, is one of these: `val_loss` and `loss_val`, but not `loss_scale`."""
    qualifiers = "train|training|val|valid|validation|test|eval|dev|top|at|k|b|m|macro|micro|score|mean|avg|median|p"
    return rf"{_word(words)}([^a-z]+({qualifiers}|pct|ms|us|ns|sec|seconds|kb|mb|gb|kib|mib|gib|mj))*[^a-z]*$"


# What goes wrong. A rate of one is no speed.
_SPOILT = (
    "failed failing errored unsuccessful dropped missed lost rejected refused denied evicted preempted retried aborted "
    "retransmitted discarded skipped throttled stalled crashed corrupt corrupted expired cancelled canceled timedout"
)
_MISHAPS = (
    "error errors err errs failure failures fail fails fault faults miss misses drop drops timeout timeouts retry "
    "retries reject rejects rejections eviction evictions preemptions aborts retransmits retransmissions discards "
    "stalls crashes exceptions violations collisions conflicts deadlocks rollbacks restarts overruns underruns ooms"
)
MISHAP_WORDS = frozenset(f"{_SPOILT} {_MISHAPS}".split())
_RATE_END = "_per_(s|sec|second)$"
_ANY_MISHAP = _word(f"{_SPOILT} {_MISHAPS} timed_out [45]xx")
_PERF_MODIFIERS = "(_[ukhgp]+)?"  # as in `cycles:u`
# The first that matches holds. Where none does, the direction is unknown, and is never assumed.
NAME_RULES = (
    NameRule(_word("saved free available remaining") + "([^a-z]|$)", Quantity.OTHER, None),
    NameRule(_word("no non not without") + f"{_ANY_MISHAP}(_.*)?{_RATE_END}", Quantity.OTHER, None),
    NameRule(_word(f"{_SPOILT} timed_out [45]xx") + f"(_.*)?{_RATE_END}", Quantity.OTHER, "lower"),
    NameRule(f"{_ANY_MISHAP}(_(rate|count|requests|frames|packets|[0-9]+))*{_RATE_END}", Quantity.OTHER, "lower"),
    NameRule(f"{_ANY_MISHAP}_.*{_RATE_END}", Quantity.OTHER, None),  # as in `error_correction_ops_per_s`
    NameRule("_per_s$", Quantity.RATE, "higher"),
    NameRule("_per_(j|w|watt|joule)$", Quantity.EFFICIENCY, "higher"),
    NameRule("_s$", Quantity.TIME, "lower"),
    NameRule("_j$", Quantity.ENERGY, "lower"),
    NameRule("_bytes$", Quantity.MEMORY, "lower"),
    NameRule(_about("latency time duration elapsed runtime ttft tpot itl"), Quantity.TIME, "lower"),
    NameRule(_about("throughput fps qps tps speedup [gt]flops per_sec per_second"), Quantity.RATE, "higher"),
    NameRule(_about("energy"), Quantity.ENERGY, "lower"),
    NameRule(_about("memory mem rss vram"), Quantity.MEMORY, "lower"),
    NameRule(_about(f"{_ERRORS} error err error_rate"), Quantity.QUALITY, "lower"),
    NameRule(_about(f"{_QUALITIES} top_?[15] precision ap m?iou rouge_?l? exact_match"), Quantity.QUALITY, "higher"),
    NameRule("^(latency|time)_(per|to)_", Quantity.TIME, "lower"),
    NameRule(_word("cycles instructions") + f"{_PERF_MODIFIERS}$", Quantity.OTHER, "lower"),
)
# The parts of a process's time, and of a request's as Triton's perf_analyzer splits it.
_SECONDARY = re.compile(
    rf"(?:(?:user|system)_time|(?:task|cpu)_clock{_PERF_MODIFIERS}"
    r"|(?:network_)?server_.+|client_.+|request_response|response_wait)_s"
)


@dataclass(frozen=True)
class Metric:
    """`spellings` are what tables call it, in lower case and without a unit.

    A metric that `summarises` another is one figure for each round of that one's calls. A `secondary` one only adds
    detail, so it gets no finding or comparison unasked.
    """

    name: str
    description: str | None = None
    spellings: tuple[str, ...] = ()
    own_title: str | None = None
    summarises: str | None = None
    secondary: bool = False
    stored_direction: Direction | None = None

    @property
    def unit(self) -> Unit | None:
        return next((unit for unit in UNITS if self.name.endswith(unit.suffix)), None)

    @property
    def stem(self) -> str:
        """The name without its unit."""
        return self.name.removesuffix(self.unit.suffix) if self.unit else self.name

    @property
    def title(self) -> str:
        words = self.stem.replace("_", " ")
        return self.own_title or words[:1].upper() + words[1:]

    @property
    def quantity(self) -> Quantity:
        return _rule(self.name).quantity

    @property
    def better(self) -> Direction | None:
        return self.stored_direction or _rule(self.name).better

    @property
    def is_speed(self) -> bool:
        """Whether `faster` and `slower` can be said of it."""
        return self.quantity in (Quantity.TIME, Quantity.RATE)

    @property
    def is_cost(self) -> bool:
        """Whether it is something that speed is bought with."""
        return self.quantity in (Quantity.ENERGY, Quantity.MEMORY)

    @property
    def should_be_steady(self) -> bool:
        """Whether its values ought to repeat, so that noise and drift are faults. A loss is meant to fall."""
        return self.quantity not in (Quantity.QUALITY, Quantity.OTHER)


_WHOLE_CALLS = ("lat", "inference_latency", "request_latency", "e2e_latency", "end_to_end_latency", "e2el")


def _token_rates(phases: str) -> tuple[str, ...]:
    return tuple(f"{phase}_tokens" for phase in phases.split())


# The metric that a question is most likely about comes first.
_BUILT_IN = (
    Metric(
        "steady_latency_s", "The mean of a round's calls after the first", ("steady_latency",), summarises="latency_s"
    ),
    Metric(
        "latency_s",
        "One inference call, or a whole request",
        ("latency", "time", "duration", "elapsed", "runtime", "inference_time", *_WHOLE_CALLS),
    ),
    Metric(
        "first_latency_s", "A round's first call", ("first_latency",), "First-call latency", "latency_s", secondary=True
    ),
    Metric(
        "first_penalty_s",
        "First minus steady latency, which may be negative",
        ("first_penalty",),
        own_title="First minus steady latency",
        summarises="latency_s",
        secondary=True,
    ),
    Metric("mean_latency_s", "The mean of many calls, as a tool printed it for one repetition"),
    Metric("total_time_s", "A whole run: one cell of a build-and-run sweep, or a wrapped command", ("total_time",)),
    Metric("step_time_s", "One training step", ("step_time",)),
    Metric("epoch_time_s", "One training epoch", ("epoch_time",)),
    Metric("async_interval_s", "Wall time per result with overlapping requests: not a latency", ("async_interval",)),
    Metric("throughput_per_s", "Results a second", ("throughput", "fps")),
    Metric("time_per_sample_s", "A call's or a step's time, divided among the samples in it"),
    Metric(
        "ttft_s",
        "From a request to its first token",
        ("ttft", "time_to_first_token", "first_token_latency", "first_token_time", "first_token", "ttft_latency"),
        "Time to first token",
    ),
    Metric(
        "tpot_s",
        "A request's mean time for each token after the first",
        ("tpot", "time_per_output_token"),
        "Time per output token",
    ),
    Metric(
        "itl_s",
        "From one streamed token to the next",
        ("itl", "inter_token_latency", "tbt", "time_between_tokens"),
        "Inter-token latency",
    ),
    Metric(
        "prefill_tokens_per_s",
        "Prompt tokens a second, while the prompt is processed",
        _token_rates("prefill prompt prompt_eval prompt_processing pp"),
        "Prefill rate",
    ),
    Metric(
        "decode_tokens_per_s",
        "Generated tokens a second, once the prompt is done",
        _token_rates("decode decoding generation gen eval tg"),
        "Decode rate",
    ),
    Metric(
        "output_tokens_per_s",
        "Generated tokens a second of wall time",
        _token_rates("output out completion generated"),
        "Output token rate",
    ),
    Metric(
        "total_tokens_per_s",
        "Prompt and generated tokens a second of wall time",
        _token_rates("total"),
        "Total token rate",
    ),
    Metric("requests_per_s", "Requests finished a second", ("requests", "achieved_requests"), "Request rate"),
    Metric("gpu_compute_s", "One call's GPU kernels, without the copies", own_title="GPU compute time"),
    Metric("compile_time_s", "Loading and compiling a model", ("compile_time",), secondary=True),
    Metric("energy_j", "Energy for one call; the parameter energy_domain says what was metered", ("energy",)),
    Metric("samples_per_j", "Samples for each joule", own_title="Energy efficiency"),
    Metric("round_energy_j", "Energy that a meter counted during a whole round"),
    Metric("epoch_energy_j", "Energy for one training epoch"),
    Metric(
        "peak_memory_bytes",
        "The most memory in use; the parameter memory_domain says whose",
        ("peak_memory", "peak_mem", "memory_peak"),
    ),
    Metric("gpu_share_pct", "The share of a CPU+GPU run's work that the GPU did", (), "GPU's share", secondary=True),
    Metric("gpu_util_pct", "Time during which the GPU was busy", ("gpu_util",), own_title="GPU utilisation"),
    Metric("cpu_util_pct", "Time during which the CPU cores were busy", ("cpu_util",), "CPU utilisation"),
    Metric("memory_used_bytes", "Memory in use", ("memory_used", "used_memory")),
    Metric("power_w", "Power drawn", ("power", "power_draw")),
    Metric("temperature_c", "Temperature", ("temperature", "temp")),
    Metric("clock_hz", "Clock frequency"),
    # Columns of `trials`.
    Metric("mean_cost_s", "The mean of a tuning trial's repeats", own_title="Kernel time"),
    Metric("gflops", "Billions of floating-point operations a second", own_title="GFLOPS"),
    Metric("gflops_per_watt", "Billions of floating-point operations a joule", own_title="GFLOPS/W"),
)
BUILT_IN: Mapping[str, Metric] = {known.name: known for known in _BUILT_IN}
BY_SPELLING: Mapping[str, Metric] = {spelt: known for known in _BUILT_IN for spelt in known.spellings}


@dataclass(frozen=True)
class Derivation:
    """How a run that has a batch size gets a metric that it did not store: from the first of `sources` that it has.

    A rate is the samples in a call over the source's value, and anything else that value over the samples.
    """

    sources: tuple[str, ...]
    is_rate: bool

    @property
    def of_time(self) -> bool:
        """Such a rule holds only where calls do not overlap."""
        return metric(self.sources[0]).quantity is Quantity.TIME


THROUGHPUT = "throughput_per_s"
COUNT_BATCHES = ("trtexec",)  # the tools whose own throughput is of batches, and not of samples
_CALL_TIMES = ("steady_latency_s", "latency_s", "mean_latency_s", "step_time_s")
DERIVED: Mapping[str, Derivation] = {
    THROUGHPUT: Derivation(_CALL_TIMES, is_rate=True),
    "time_per_sample_s": Derivation(_CALL_TIMES, is_rate=False),
    "samples_per_j": Derivation(("energy_j", "epoch_energy_j"), is_rate=True),
}


def metric(name: str) -> Metric:
    """What a name says. A lake may store a direction too: where that matters, ask `Snapshot.metric`."""
    return BUILT_IN.get(name) or Metric(name, secondary=_SECONDARY.fullmatch(name) is not None)


def in_order(names: Iterable[str]) -> list[str]:
    """The likeliest subject of a question first: speeds before the rest, and built-in ones in their own order."""
    places = {name: place for place, name in enumerate(BUILT_IN)}

    def rank(name: str) -> tuple[bool, int, bool, bool, str]:
        known = metric(name)
        return not known.is_speed, places.get(name, len(places)), known.secondary, name not in BY_SPELLING, name

    return sorted(set(names), key=rank)


@lru_cache(maxsize=4096)
def _rule(name: str) -> NameRule:
    matching = (rule for rule in NAME_RULES if re.search(rule.pattern, name.lower()))
    return next(matching, NameRule("", Quantity.OTHER, None))
