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
    """

    suffix: str
    symbol: str
    spellings: Mapping[str, tuple[float, float]]
    scales: Mapping[str, float] = field(default_factory=dict)


_BYTES = {f"{prefix}b": 1000**power for power, prefix in enumerate("kmg", 1)}
_BYTES |= {f"{prefix}ib": 1024**power for power, prefix in enumerate("kmg", 1)}

SECONDS = Unit(
    "_s",
    "s",
    {"s": (1, 1), "sec": (1, 1), "seconds": (1, 1), "ms": (1, 1e3), "us": (1, 1e6), "ns": (1, 1e9)},
    {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1},
)
# A name has the first of these that it ends in.
UNITS = (
    Unit("_per_s", "1/s", {"per_s": (1, 1), "fps": (1, 1)}),
    Unit("_per_j", "1/J", {"per_j": (1, 1)}),
    SECONDS,
    Unit("_j", "J", {"j": (1, 1), "mj": (1, 1e3), "uj": (1, 1e6)}, {"µJ": 1e-6, "mJ": 1e-3, "J": 1, "kJ": 1e3}),
    Unit(
        "_bytes",
        "bytes",
        {"bytes": (1, 1)} | {name: (size, 1) for name, size in _BYTES.items()},
        {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30},
    ),
    Unit("_pct", "%", {"pct": (1, 1)}),
    Unit("_w", "W", {"w": (1, 1), "mw": (1, 1e3)}),
    Unit("_c", "°C", {"c": (1, 1)}),
    Unit(
        "_hz",
        "Hz",
        {"hz": (1, 1), "khz": (1e3, 1), "mhz": (1e6, 1), "ghz": (1e9, 1)},
        {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
    ),
)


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
    qualifiers = "train|training|val|valid|validation|test|eval|dev|top|at|k|b|macro|micro|score|mean|avg|median|p"
    return rf"{_word(words)}([^a-z]+({qualifiers}|pct|ms|us|ns|sec|seconds|kb|mb|gb|kib|mib|gib|mj))*[^a-z]*$"


# The first that matches holds. Where none does, the direction is unknown, and is never assumed.
NAME_RULES = (
    NameRule(_word("saved free available remaining") + "([^a-z]|$)", Quantity.OTHER, None),
    NameRule(_word("errors? failures? faults? misses drops timeouts") + "_per_s$", Quantity.OTHER, "lower"),
    NameRule("_per_s$", Quantity.RATE, "higher"),
    NameRule("_per_(j|w|watt|joule)$", Quantity.EFFICIENCY, "higher"),
    NameRule("_s$", Quantity.TIME, "lower"),
    NameRule("_j$", Quantity.ENERGY, "lower"),
    NameRule("_bytes$", Quantity.MEMORY, "lower"),
    NameRule(_about("latency time duration elapsed runtime ttft tpot itl"), Quantity.TIME, "lower"),
    NameRule(_about("throughput fps qps tps speedup [gt]flops per_sec per_second"), Quantity.RATE, "higher"),
    NameRule(_about("energy"), Quantity.ENERGY, "lower"),
    NameRule(_about("memory mem rss vram"), Quantity.MEMORY, "lower"),
    NameRule(
        _about("loss error err error_rate perplexity ppl wer cer mae mse rmse mape nll fid"), Quantity.QUALITY, "lower"
    ),
    NameRule(
        _about("accuracy acc top_?[15] f1 precision recall auc auroc map ap m?iou dice bleu rouge_?l? psnr ssim ndcg")
        + "|"
        + _about("mrr exact_match r2"),
        Quantity.QUALITY,
        "higher",
    ),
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


# The metric that a question is most likely about comes first.
_BUILT_IN = (
    Metric(
        "steady_latency_s", "The mean of a round's calls after the first", ("steady_latency",), summarises="latency_s"
    ),
    Metric(
        "latency_s",
        "One inference call, or a whole request",
        ("latency", "time", "duration", "elapsed", "runtime", "inference_time"),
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
    Metric("ttft_s", "From a request to its first token", own_title="Time to first token"),
    Metric("tpot_s", "A request's mean time for each token after the first", own_title="Time per output token"),
    Metric("itl_s", "From one streamed token to the next", own_title="Inter-token latency"),
    Metric("prefill_tokens_per_s", "Prompt tokens a second, while the prompt is processed", own_title="Prefill rate"),
    Metric("decode_tokens_per_s", "Generated tokens a second, once the prompt is done", own_title="Decode rate"),
    Metric("output_tokens_per_s", "Generated tokens a second of wall time", own_title="Output token rate"),
    Metric("total_tokens_per_s", "Prompt and generated tokens a second of wall time", own_title="Total token rate"),
    Metric("requests_per_s", "Requests finished a second", own_title="Request rate"),
    Metric("gpu_compute_s", "One call's GPU kernels, without the copies", own_title="GPU compute time"),
    Metric("compile_time_s", "Loading and compiling a model", ("compile_time",), secondary=True),
    Metric("energy_j", "Energy for one call; the parameter energy_domain says what was metered", ("energy",)),
    Metric("round_energy_j", "Energy that a meter counted during a whole round"),
    Metric("epoch_energy_j", "Energy for one training epoch"),
    Metric("peak_memory_bytes", "The most memory in use; the parameter memory_domain says whose", ("peak_memory",)),
    Metric("gpu_share_pct", "The share of a CPU+GPU run's work that the GPU did", (), "GPU's share", secondary=True),
    Metric("gpu_util_pct", "Time during which the GPU was busy", ("gpu_util",), own_title="GPU utilisation"),
    Metric("cpu_util_pct", "Time during which the CPU cores were busy", own_title="CPU utilisation"),
    Metric("memory_used_bytes", "Memory in use"),
    Metric("power_w", "Power drawn"),
    Metric("temperature_c", "Temperature"),
    Metric("clock_hz", "Clock frequency"),
    # Columns of `trials`.
    Metric("mean_cost_s", "The mean of a tuning trial's repeats", own_title="Kernel time"),
    Metric("gflops", "Billions of floating-point operations a second", own_title="GFLOPS"),
    Metric("gflops_per_watt", "Billions of floating-point operations a joule", own_title="GFLOPS/W"),
)
BUILT_IN: Mapping[str, Metric] = {known.name: known for known in _BUILT_IN}


def metric(name: str) -> Metric:
    """What a name says. A lake may store a direction too: where that matters, ask `Snapshot.metric`."""
    return BUILT_IN.get(name) or Metric(name)


def in_order(names: Iterable[str]) -> list[str]:
    """The likeliest subject of a question first: speeds before the rest, and built-in ones in their own order."""
    places = {name: place for place, name in enumerate(BUILT_IN)}
    return sorted(set(names), key=lambda name: (not metric(name).is_speed, places.get(name, len(places)), name))


@lru_cache(maxsize=4096)
def _rule(name: str) -> NameRule:
    matching = (rule for rule in NAME_RULES if re.search(rule.pattern, name.lower()))
    return next(matching, NameRule("", Quantity.OTHER, None))
