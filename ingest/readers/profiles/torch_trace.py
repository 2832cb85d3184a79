"""The Chrome trace of torch.profiler: `export_chrome_trace`, or TensorBoard's `*.pt.trace.json`. Times are in µs.

{"schemaVersion": 1, "traceEvents": [
  {"ph": "X", "cat": "cpu_op", "name": "aten::addmm", "ts": 910, "dur": 41, "args": {"External id": 7}},
  {"ph": "X", "cat": "kernel", "name": "sgemm_nn", "ts": 960, "dur": 412, "args": {"External id": 7}}]}

A layer is an operator or a kernel, as in torch's own table. A trace made `with_stack` has spans for the modules, and
then each module has its own. Annotations and Python's functions span operators, and are no layers.
"""

import re
from collections import Counter
from collections.abc import Iterator
from statistics import median

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.profiles import traces
from benchlake.ingest.readers.profiles.records import LayerTimes, numbered
from benchlake.ingest.readers.profiles.traces import Id, LayerSums, PassWindows, TraceEvent
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Run

MODULE, STEP = "nn.Module: ", "ProfilerStep#"
# Releases before 1.13 spell the categories otherwise, and those before 1.8 have only the process `CPU functions`.
_OPERATORS = frozenset(("cpu_op", "Operator", "operator"))
_LAUNCHES = frozenset(("cuda_runtime", "cuda_driver", "Runtime", "xpu_runtime", "privateuse1_runtime"))
_KERNELS = frozenset(("kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"))
_OLD_PROCESS = "CPU functions"
_SIGN = re.compile(r'"cat"\s*:\s*"(?:cpu_op|Operator)"|"pid"\s*:\s*"CPU functions"')


def recognise(log: Log) -> bool:
    if log.first_line[:1] not in ("{", "["):
        return False
    if '"schemaVersion"' in log.head[:256] and ('"deviceProperties"' in log.head or '"traceEvents"' in log.head):
        return True
    return '"ph"' in log.head and _SIGN.search(log.head) is not None


def _is_operator(event: TraceEvent) -> bool:
    return (event.cat in _OPERATORS or event.pid == _OLD_PROCESS) and not event.name.startswith((STEP, MODULE))


def _steps(ordered: list[TraceEvent], work: list[TraceEvent]) -> list[TraceEvent]:
    """The whole steps. The last is often only the profiler's exit, and step 0 means that there was no warm-up."""
    steps = [event for event in ordered if event.name.startswith(STEP) and event.cat != "gpu_user_annotation"]
    windows = PassWindows(steps)
    sizes = Counter(windows.place(event.ts) for event in work)
    if len(steps) > 1 and sizes[len(steps) - 1] < median(sizes[place] for place in range(len(steps) - 1)) / 2:
        steps.pop()
    return steps[1:] if len(steps) > 1 and steps[0].name == f"{STEP}0" else steps


def layer_times(events: list[TraceEvent]) -> LayerTimes:
    """The mean of the steps, or the sum of a trace that has none."""
    ordered = traces.spans(events)
    modules = [e for e in ordered if e.name.startswith(MODULE) and e.cat != "gpu_user_annotation"]
    is_module = set(map(id, modules))
    on_host = [e for e in ordered if _is_operator(e) or e.cat in _LAUNCHES or id(e) in is_module]
    steps = _steps(ordered, on_host)
    windows, sums = PassWindows(steps), LayerSums()
    own, parents = traces.nested(on_host)
    # For each span: the module and the operator that it lies in, and whether its step counts.
    places: list[tuple[str, str | None, bool]] = []
    by_launch: dict[Id, int] = {}
    by_operator: dict[Id, int] = {}
    for place, event in enumerate(on_host):
        module, operator, _ = places[parents[place]] if parents[place] >= 0 else ("", None, True)
        counts = not steps or windows.place(event.ts) is not None
        if id(event) in is_module:
            module = event.name.removeprefix(MODULE) + "/"
        elif event.cat in _LAUNCHES:
            by_launch[event.args.correlation] = place
        else:
            operator = event.name
            by_operator[event.args.external_id] = place
        if counts and id(event) not in is_module:
            sums.add(own[place], module + event.name, event.name, "host")
        places.append((module, operator, counts))
    by_launch.pop(None, None)
    by_operator.pop(None, None)
    for kernel in ordered:
        if kernel.cat in _KERNELS:
            # A kernel belongs to the step that launched it, though it may run during the next.
            cause = by_launch.get(kernel.args.correlation)
            module, operator, counts = ("", None, not steps) if cause is None else places[cause]
            launcher = by_operator.get(kernel.args.external_id or kernel.args.older_external_id)
            if operator is None and launcher is not None:
                module, operator, counts = places[launcher]
            elif cause is None and steps:
                counts = windows.place(kernel.ts) is not None
            if counts:
                sums.add(kernel.dur, module + kernel.name, operator, "device")
    totals = dict.fromkeys(("host", "device"), windows.mean_s) if steps else {}
    cold = [step.name for step in steps] == [f"{STEP}0"]
    return LayerTimes(list(sums.layers(len(steps) or 1)), ProfileFacts(totals, 1 if steps else None, cold=cold))


def read(log: Log) -> Iterator[Run]:
    profile = layer_times(traces.events(log))
    on_device = any(layer.clock == "device" for layer in profile.layers)
    return numbered(log, [profile.on(Run(tool="torch", device="GPU" if on_device else None))])


READER = Reader("torch_trace", "torch.profiler's Chrome trace", recognise, read, marks=('"schemaVersion"', '"ph"'))
