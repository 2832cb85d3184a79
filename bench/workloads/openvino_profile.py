"""The performance counters of an OpenVINO model that was compiled with `PERF_COUNT`."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from benchlake.ingest.readers.profiles.records import LayerTimes, mean_pass
from benchlake.ingest.readers.profiles.traces import Clock
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Layer


def name_by_place(model: Any) -> None:
    """OpenVINO numbers unnamed nodes through the whole process, so two builds of one model would share no name."""
    for place, node in enumerate(model.get_ordered_ops()):
        node.friendly_name = f"{node.get_type_name()}_{place}"


def counters(request: Any, call: Callable[[], object], passes: int, device: str, streams: int) -> LayerTimes:
    """The mean of the passes after a first one.

    The CPU and the GPU count the mean of all calls so far, on each stream. Other devices count the last call.
    """
    clock: Clock = "host" if device == "CPU" else "device"

    def read() -> list[Layer]:
        return [
            Layer(
                node.node_name,
                node.node_type,
                0,
                node.real_time.total_seconds() if node.status.name == "EXECUTED" else None,
                clock=clock,
                kernel=node.exec_type,
            )
            for node in request.profiling_info
        ]

    call()
    first, running, each, total_s = read(), device.startswith(("CPU", "GPU")), [], 0.0
    for _ in range(passes):
        begun = time.perf_counter()
        call()
        total_s += time.perf_counter() - begun
        each += [] if running else [read()]
    cold = {layer.name: layer.time_s or 0 for layer in first} if streams <= 1 else {}

    def warm(layer: Layer) -> Layer:
        if layer.time_s is None:
            return layer
        time_s = (layer.time_s * (passes + 1) - cold.get(layer.name, layer.time_s)) / passes
        return replace(layer, time_s=max(time_s, 0), calls=passes)

    layers = list(map(warm, read())) if running else mean_pass(each)
    return LayerTimes(layers, ProfileFacts({clock: total_s / passes}))
