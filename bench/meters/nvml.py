"""NVIDIA GPUs, through the driver's NVML."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pynvml

from benchlake.bench.meters.meter import Clock, Meter, SensorReading, Unavailable

_FIELDS: dict[str, Callable[[Any], float]] = {
    "gpu_util_pct": lambda gpu: pynvml.nvmlDeviceGetUtilizationRates(gpu).gpu,
    "memory_used_bytes": lambda gpu: pynvml.nvmlDeviceGetMemoryInfo(gpu).used,
    "power_w": lambda gpu: pynvml.nvmlDeviceGetPowerUsage(gpu) / 1e3,
    "temperature_c": lambda gpu: pynvml.nvmlDeviceGetTemperature(gpu, pynvml.NVML_TEMPERATURE_GPU),
    "clock_hz": lambda gpu: pynvml.nvmlDeviceGetClockInfo(gpu, pynvml.NVML_CLOCK_SM) * 1e6,
}


class Gpu(Meter):
    """It answers to its UUID too, since CUDA numbers the GPUs in another order. A machine's only one is `nvml`."""

    window_s = 1.0  # the counter ticks every 20 to 100 ms

    def __init__(self, index: int, alone: bool) -> None:
        self._gpu = pynvml.nvmlDeviceGetHandleByIndex(index)
        self.names = [f"gpu{index}", *["nvml"] * alone]
        with suppress(pynvml.NVMLError):
            self.names.append(pynvml.nvmlDeviceGetUUID(self._gpu))
        with suppress(OSError):  # cards before Volta count no energy
            self.counters()
            self.domain = f"nvml:gpu{index}"

    def counters(self) -> list[float]:
        try:
            return [pynvml.nvmlDeviceGetTotalEnergyConsumption(self._gpu) / 1e3]
        except pynvml.NVMLError as error:
            raise OSError(str(error)) from error

    def read(self) -> Iterator[SensorReading]:
        for metric, field in _FIELDS.items():
            with suppress(pynvml.NVMLError):  # each card supports its own choice of fields
                yield SensorReading(self.names[0], metric, field(self._gpu))


def find(sysfs: Path, clock: Clock) -> list[Meter]:
    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except pynvml.NVMLError as error:
        raise Unavailable(f"no NVML (it comes with NVIDIA's driver: {error})") from error
    found, refusal = list[Meter](), "it counts none"
    for index in range(count):
        try:
            found.append(Gpu(index, alone=count == 1))
        except pynvml.NVMLError as error:  # the count includes cards that are another job's, or have fallen off the bus
            refusal = str(error)
    if not found:
        raise Unavailable(f"NVML can open no card ({refusal})")
    return found
