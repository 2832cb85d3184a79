"""RAPL, the energy counters of Intel and AMD processors."""

from collections.abc import Iterator
from pathlib import Path

from benchlake.bench.meters.meter import Clock, Meter, SensorReading, Unavailable, number


class _Counter:
    """A zone's joules since it was found. It must be read more often than it wraps, which can be once a minute."""

    def __init__(self, zone: Path) -> None:
        self._file, self._range = zone / "energy_uj", number(zone / "max_energy_range_uj")
        self._last, self._total = number(self._file), 0

    def joules(self) -> float:
        now = number(self._file)
        self._total += (now - self._last) % self._range
        self._last = now
        return self._total / 1e6


class Rapl(Meter):
    """Energy is that of the packages: `core` and `uncore` lie inside them, `psys` holds them, and `dram` is apart."""

    names = ("rapl",)
    poll_s = 5.0

    def __init__(self, zones: dict[str, _Counter], clock: Clock) -> None:
        self._zones, self._clock = zones, clock
        self._packages = [name for name in zones if name.startswith("package-")]
        self.domain = "rapl:" + "+".join(self._packages)
        self._before = clock(), dict.fromkeys(zones, 0.0)

    def counters(self) -> list[float]:
        return [self._zones[name].joules() for name in self._packages]

    def read(self) -> Iterator[SensorReading]:
        (then, before), now = self._before, self._clock()
        if now - then < self.window_s:
            return
        joules = {name: counter.joules() for name, counter in self._zones.items()}
        self._before = now, joules
        for name, value in joules.items():
            if value > before[name] and now - then < 30:  # after a longer gap, a wrap may have been missed
                yield SensorReading(name, "power_w", (value - before[name]) / (now - then))


def find(sysfs: Path, clock: Clock) -> list[Meter]:
    zones = {}
    try:
        for zone in sorted(sysfs.glob("class/powercap/intel-rapl:*")):
            name = (zone / "name").read_text().strip()
            if name.startswith("package-") or name == "dram":
                zones[f"dram-{zone.name.split(':')[1]}" if name == "dram" else name] = _Counter(zone)
    except PermissionError as error:
        raise Unavailable(
            "only root may read RAPL (run `sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj`)"
        ) from error
    if not any(name.startswith("package-") for name in zones):
        raise Unavailable("no RAPL (on an x86 machine that is not virtual, run `sudo modprobe intel_rapl_msr`)")
    return [Rapl(zones, clock)]
