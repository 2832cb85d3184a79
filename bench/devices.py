"""What this machine can measure with: runtimes, their devices, and meters."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from benchlake.bench import runtimes
from benchlake.bench.meters.monitor import find_meters
from benchlake.bench.runners import litert, openvino, train
from benchlake.bench.worker import Worker
from benchlake.errors import BenchlakeError

_RUNTIMES: dict[str, tuple[runtimes.Runtime, Callable[[], dict[str, str]]]] = {
    "openvino": (runtimes.OPENVINO, openvino.devices),
    "litert": (runtimes.LITERT, litert.devices),
    "tvm": (runtimes.TVM, lambda: {"CPU": ""}),
    "train": (runtimes.TORCH, train.devices),
}
_LOAD_S = 300


@dataclass(frozen=True)
class Finding:
    """`detail` is a version or a full name; for what is not `found`, the reason or the remedy."""

    kind: str
    name: str
    runner: str | None
    found: bool
    detail: str | None


class _Prober:
    def probe(self, runner: str) -> tuple[str, dict[str, str]]:
        runtime, devices = _RUNTIMES[runner]
        return str(getattr(runtime.load(), "__version__", "")), devices()


def findings() -> Iterator[Finding]:
    for runner, (runtime, _) in _RUNTIMES.items():
        try:
            with closing(Worker(_Prober())) as worker:  # one each: a driver that crashes must not hide the others
                version, devices = worker.call("probe", runner, timeout_s=_LOAD_S)
        except BenchlakeError as error:
            yield Finding("runtime", runtime.module, runner, False, str(error))
            continue
        yield Finding("runtime", runtime.module, runner, True, version or None)
        yield from (Finding("device", name, runner, True, detail or None) for name, detail in devices.items())
    meters = find_meters()
    for meter in meters.found:
        yield Finding("meter", meter.names[0], None, True, f"energy of {meter.domain}" if meter.domain else "telemetry")
    yield from (Finding("meter", kind, None, False, reason) for kind, reason in meters.absent.items())
