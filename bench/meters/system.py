"""Temperatures, clocks, and the use of the CPU and of memory."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchlake.bench.meters.meter import UNREADABLE, Clock, Meter, SensorReading, number


@dataclass
class SysfsFiles(Meter):
    """A sysfs file a sensor, in units of `size`."""

    names: tuple[str]
    metric: str
    files: dict[str, Path]
    size: float

    def read(self) -> Iterator[SensorReading]:
        for sensor, file in self.files.items():
            with suppress(*UNREADABLE):
                if (value := number(file) * self.size) > -200:  # a zone that is off reads -256 °C
                    yield SensorReading(sensor, self.metric, value)


class Cpu(Meter):
    names = ("cpu",)

    def __init__(self, clock: Clock) -> None:
        self._clock, self._then = clock, clock()
        psutil.cpu_percent()  # each answer covers the time since the last

    def read(self) -> Iterator[SensorReading]:
        if self._clock() - self._then >= self.window_s:
            self._then = self._clock()
            yield SensorReading("cpu", "cpu_util_pct", psutil.cpu_percent())


class Memory(Meter):
    names = ("memory",)

    def read(self) -> Iterator[SensorReading]:
        memory = psutil.virtual_memory()
        yield SensorReading("ram", "memory_used_bytes", memory.total - memory.available)


def find(sysfs: Path, clock: Clock) -> list[Meter]:
    zones: dict[str, Path] = {}
    for zone in sorted(sysfs.glob("class/thermal/thermal_zone*")):
        with suppress(*UNREADABLE):
            kind = (zone / "type").read_text().strip().lower()
            zones[f"{kind}-{zone.name.removeprefix('thermal_zone')}" if kind in zones else kind] = zone / "temp"
    # Cores that share a clock share a folder.
    files = sorted(sysfs.glob("devices/system/cpu/cpu[0-9]*/cpufreq/scaling_cur_freq"), reverse=True)
    clocks = {file.parents[1].name: file for file in {file.resolve(): file for file in files}.values()}
    found = [
        SysfsFiles(("temperature",), "temperature_c", zones, 1e-3),
        SysfsFiles(("clock",), "clock_hz", clocks, 1e3),
    ]
    return [*(meter for meter in found if meter.files), Cpu(clock), Memory()]
