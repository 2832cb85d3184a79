"""NVIDIA's cards as CUDA numbers them, which is not as NVML does, and follows `CUDA_VISIBLE_DEVICES`."""

import ctypes
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from benchlake.bench.errors import MissingRequirement


@dataclass(frozen=True)
class Card:
    name: str
    uuid: str

    @property
    def meters(self) -> tuple[str, ...]:
        """Those that cover it: a Jetson's own, or the card's."""
        return "ina3221", f"GPU-{self.uuid}"


def cards() -> dict[str, Card]:
    """By device. There are none without the driver. Each of its functions gives 0 for success."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return {}
    count, found = ctypes.c_int(), {}
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return {}
    for index in range(count.value):
        card, name, uuid = ctypes.c_int(), ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
        if not (driver.cuDeviceGet(ctypes.byref(card), index) or driver.cuDeviceGetUuid(uuid, card)):
            driver.cuDeviceGetName(name, len(name), card)
            found[device_of(index)] = Card(name.value.decode(errors="replace"), str(UUID(bytes=uuid.raw)))
    return found


def device_of(index: int) -> str:
    return f"GPU.{index}" if index else "GPU"


def index_of(device: str) -> int:
    return int(device.partition(".")[2] or 0)


def device_label(typed: str) -> str:
    """torch's own `cuda:1` is GPU.1."""
    return typed.upper().replace("CUDA", "GPU").replace(":", ".").removesuffix(".0")


def require_devices(runtime: str, asked: Collection[str], found: Collection[str], build: str) -> None:
    for device in asked:
        if device not in found:
            remedy = f"Install NVIDIA's driver and {build}, or choose from: {', '.join(found)}."
            raise MissingRequirement(f"{runtime} finds no device {device}.", remedy)
