"""A metric, the built-in ones, and those that are derived from others."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from benchlake.metrics.directions import PERF_MODIFIERS, Direction, Quantity, rule_of
from benchlake.metrics.units import PER_SECOND, PERCENT, UNITS, Unit

# The parts of a process's time, and of a request's as Triton's perf_analyzer splits it.
_SECONDARY = re.compile(
    rf"(?:(?:user|system)_time|(?:task|cpu)_clock{PERF_MODIFIERS}"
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
    def counted(self) -> str | None:
        """What a rate counts, if its name says so: `tokens` for `output_tokens_per_s`."""
        word = self.stem.rpartition("_")[2]
        return word if self.unit is PER_SECOND and re.fullmatch("[a-z]{2,}[^su]s", word) else None

    @property
    def title(self) -> str:
        words = self.stem.replace("_", " ") + " per second" * bool(self.counted)
        return self.own_title or words[:1].upper() + words[1:]

    @property
    def quantity(self) -> Quantity:
        return rule_of(self.name).quantity

    @property
    def better(self) -> Direction | None:
        return self.stored_direction or rule_of(self.name).better

    @property
    def is_speed(self) -> bool:
        """Whether `faster` and `slower` can be said of it."""
        return self.quantity in (Quantity.TIME, Quantity.RATE)

    @property
    def is_cost(self) -> bool:
        """Whether it is something that speed is bought with."""
        return self.quantity in (Quantity.ENERGY, Quantity.MEMORY)

    @property
    def is_quality(self) -> bool:
        """An accuracy, an error or a loss. So is a score: a plain figure of which more is said to be better."""
        is_score = self.quantity is Quantity.OTHER and self.better == "higher" and self.unit in (None, PERCENT)
        return self.quantity is Quantity.QUALITY or is_score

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
    places, names = {name: place for place, name in enumerate(BUILT_IN)}, set(names)
    if "ttft_s" in names:  # how long a server was under load says little of it
        del places["total_time_s"]

    def rank(name: str) -> tuple[bool, int, bool, bool, str]:
        known = metric(name)
        return not known.is_speed, places.get(name, len(places)), known.secondary, name not in BY_SPELLING, name

    return sorted(names, key=rank)
