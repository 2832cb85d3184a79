"""The metrics that benchlake knows. A name ends in its unit, and the stored unit never varies."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str | None
    better: str | None
    description: str | None


# The unit, and the better direction, that the end of a name implies. `_per_s` must come before `_s`.
SUFFIXES: dict[str, tuple[str, str | None]] = {
    "_per_s": ("1/s", "higher"),
    "_s": ("s", "lower"),
    "_j": ("J", "lower"),
    "_bytes": ("bytes", "lower"),
    "_pct": ("%", None),
    "_w": ("W", None),
    "_c": ("°C", None),
    "_hz": ("Hz", None),
}

DESCRIPTIONS = {
    "latency_s": "One inference call",
    "first_latency_s": "A round's first call",
    "steady_latency_s": "The mean of a round's calls after the first",
    "first_penalty_s": "First minus steady latency, which may be negative",
    "mean_latency_s": "The mean of many calls, as a tool printed it for one repetition",
    "async_interval_s": "Wall time per result with overlapping requests: not a latency",
    "gpu_compute_s": "One call's GPU kernels, without the copies",
    "throughput_per_s": "Results a second",
    "compile_time_s": "Loading and compiling a model",
    "total_time_s": "A whole run: one cell of a build-and-run sweep, or a wrapped command",
    "energy_j": "Energy for one call; the parameter energy_domain says what was metered",
    "round_energy_j": "Energy that a meter counted during a whole round",
    "epoch_energy_j": "Energy for one training epoch",
    "gpu_share_pct": "The share of a CPU+GPU run's work that the GPU did",
    "step_time_s": "One training step",
    "epoch_time_s": "One training epoch",
    "peak_memory_bytes": "The most memory in use; the parameter memory_domain says whose",
    "gpu_util_pct": "Time during which the GPU was busy",
    "cpu_util_pct": "Time during which the CPU cores were busy",
    "memory_used_bytes": "Memory in use",
    "power_w": "Power drawn",
    "temperature_c": "Temperature",
    "clock_hz": "Clock frequency",
}


def metric(name: str) -> Metric:
    """What is known of a metric, including one that a user named."""
    unit, better = next((facts for suffix, facts in SUFFIXES.items() if name.endswith(suffix)), (None, None))
    return Metric(name, unit, better, DESCRIPTIONS.get(name))
