"""What this machine can measure with: runtimes, their devices, and meters."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from benchlake.bench.meters.monitor import find_meters
from benchlake.bench.registry import runners
from benchlake.bench.runner import Runner
from benchlake.bench.runtimes import Runtime
from benchlake.bench.worker import Worker
from benchlake.errors import BenchlakeError

_LOAD_S = 300


@dataclass(frozen=True)
class Capability:
    """`detail` is a version or a full name; for what is not `found`, the reason or the remedy."""

    kind: str
    name: str
    runner: str | None
    found: bool
    detail: str | None


class _Prober:
    def probe(self, runtime: Runtime, runner: type[Runner]) -> tuple[str, dict[str, str]]:
        return str(getattr(runtime.load(), "__version__", "")), runner.find_devices()


def capabilities() -> Iterator[Capability]:
    probed: dict[object, list[Capability]] = {}  # two runners may share a runtime, which takes seconds to load
    for runner in runners().values():
        if runner.runtime:
            key = runner.runtime, runner.find_devices
            probed[key] = probed.get(key) or list(_probe(runner.runtime, runner))
            yield from (replace(found, runner=runner.name) for found in probed[key])
    meters = find_meters()
    for meter in meters.found:
        covers = f"energy of {meter.domain}" if meter.domain else "telemetry"
        yield Capability("meter", meter.names[0], None, True, covers)
    yield from (Capability("meter", kind, None, False, reason) for kind, reason in meters.absent.items())


def _probe(runtime: Runtime, runner: type[Runner]) -> Iterator[Capability]:
    try:
        with closing(Worker(_Prober())) as worker:  # one each: a driver that crashes must not hide the others
            version, devices = worker.call("probe", runtime, runner, timeout_s=_LOAD_S)
    except BenchlakeError as error:
        yield Capability("runtime", runtime.module, runner.name, False, str(error))
        return
    yield Capability("runtime", runtime.module, runner.name, True, version or None)
    yield from (Capability("device", name, runner.name, True, detail or None) for name, detail in devices.items())
