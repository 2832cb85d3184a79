"""Stored values in the units that people read."""

import math
from dataclasses import dataclass

from benchlake.metrics import metric


@dataclass(frozen=True)
class DisplayUnit:
    """A stored value divided by `size` is in this unit."""

    name: str
    size: float

    def axis(self, title: str) -> str:
        is_said = title.lower().endswith(self.name.replace("/s", " per second")) and self.name.endswith("/s")
        return f"{title} ({self.name})" if self.name and not is_said else title


def unit_for(name: str, typical: float | None) -> DisplayUnit:
    """The unit in which a typical value of this metric reads best."""
    unit = metric(name).unit
    if counted := metric(name).counted:
        return DisplayUnit(f"{counted}/s", 1.0)
    if not (unit and unit.scales and typical and math.isfinite(typical)):
        return DisplayUnit(unit.symbol if unit else "", 1.0)
    scales = [DisplayUnit(*scale) for scale in unit.scales.items()]
    return next((scale for scale in reversed(scales) if abs(typical) >= scale.size * 0.9995), scales[0])


def title(name: str) -> str:
    return metric(name).title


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
