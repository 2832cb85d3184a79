"""Stored values in the units that people read."""

import math
from dataclasses import dataclass

from benchlake.metrics import SUFFIXES, metric

_SCALES: dict[str | None, list[tuple[str, float]]] = {
    "s": [("ns", 1e-9), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0)],
    "J": [("µJ", 1e-6), ("mJ", 1e-3), ("J", 1.0), ("kJ", 1e3)],
    "bytes": [("bytes", 1.0), ("KiB", 2.0**10), ("MiB", 2.0**20), ("GiB", 2.0**30)],
    "Hz": [("Hz", 1.0), ("kHz", 1e3), ("MHz", 1e6), ("GHz", 1e9)],
}
_TITLES = {
    "first_latency_s": "First-call latency",
    "first_penalty_s": "First minus steady latency",
    "mean_cost_s": "Kernel time",
    "gflops": "GFLOPS",
    "gflops_per_watt": "GFLOPS/W",
    "gpu_util_pct": "GPU utilisation",
    "cpu_util_pct": "CPU utilisation",
    "gpu_share_pct": "GPU's share",
    "gpu_compute_s": "GPU compute time",
}


@dataclass(frozen=True)
class Unit:
    """A stored value divided by `size` is in this unit."""

    name: str
    size: float

    def axis(self, title: str) -> str:
        return f"{title} ({self.name})" if self.name else title


def unit_for(name: str, typical: float | None) -> Unit:
    """The unit in which a typical value of this metric reads best."""
    stored = metric(name).unit
    scales = _SCALES.get(stored)
    if not scales or not typical or not math.isfinite(typical):
        return Unit(stored or "", 1.0)
    return Unit(*next((scale for scale in reversed(scales) if abs(typical) >= scale[1] * 0.9995), scales[0]))


def title(name: str) -> str:
    """A metric's name in words, without its unit."""
    words = name.removesuffix(next((end for end in SUFFIXES if name.endswith(end)), "")).replace("_", " ")
    return _TITLES.get(name, words[:1].upper() + words[1:])


def digits(value: float, significant: int = 3) -> str:
    """A number to a few significant digits, with an exponent only when it is far from 1."""
    if not value or not math.isfinite(value) or not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{significant}g}"
    magnitude = math.floor(math.log10(abs(float(f"{value:.{significant}g}"))))
    return f"{value:,.{max(significant - 1 - magnitude, 0)}f}"


def readable(name: str, value: float | None, significant: int = 3) -> str | None:
    """A value of a metric with its own best unit, such as `274 µs`."""
    if value is None:
        return None
    unit = unit_for(name, value)
    return f"{digits(value / unit.size, significant)} {unit.name.removeprefix('1')}".strip()
