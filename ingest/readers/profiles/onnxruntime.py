"""The JSON that ONNX Runtime writes with `enable_profiling`, or onnxruntime_perf_test with -p. Times are in µs.

[{"cat": "Node", "ph": "X", "ts": 910, "dur": 412, "name": "stem_kernel_time", "args": {"op_name": "Conv"}},
 {"cat": "Session", "ph": "X", "ts": 900, "dur": 675, "name": "model_run"}]

The nodes of a subgraph lie within their If, Loop or Scan. A GPU's `Kernel` events name the node that launched them.
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.profiles import traces
from benchlake.ingest.readers.profiles.records import LayerTimes
from benchlake.ingest.readers.profiles.traces import LayerSums, PassWindows, TraceEvent, text
from benchlake.ingest.refusals import Declined
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Run

_NODE = "_kernel_time"  # its fences are events too
_CATEGORY = re.compile(r'"cat"\s*:\s*"(?:Session|Node)"')
_ON_GPU = re.compile(r"CUDA|Tensorrt|NvTensorRT|ROCM|MIGraphX|Dml|WebGpu")


def recognise(log: Log) -> bool:
    if not log.first_line.startswith("[") or '"dur"' not in log.head:
        return False
    return bool(_CATEGORY.search(log.head)) and any(word in log.head for word in ('"model_', "session_init", _NODE))


def layer_times(events: list[TraceEvent]) -> LayerTimes:
    """The mean of the runs after the first."""
    ordered = traces.spans(events)
    runs = [event for event in ordered if event.cat == "Session" and event.name == "model_run"]
    warm = _after_warm_up(runs)
    windows = PassWindows(warm or runs)
    # A profile that hit its limit of events ends within a run.
    counted = [e for e in ordered if e.cat in ("Node", "Kernel") and (not runs or windows.place(e.ts) is not None)]
    nodes = [event for event in counted if event.cat == "Node" and event.name.endswith(_NODE)]
    sums = LayerSums()
    for node, own in zip(nodes, traces.nested(nodes)[0], strict=True):
        operator, index = text(node.args.op_name), node.args.node_index
        name = node.name.removesuffix(_NODE) or f"{operator}_{index}"
        sums.add(own, name, operator, "host", text(node.args.provider), index)
    for kernel in counted:
        if kernel.cat == "Kernel":
            name = (text(kernel.args.parent_name) or kernel.name).removesuffix(_NODE)
            sums.add(kernel.dur, name, text(kernel.args.op_name), "device")
    totals = dict.fromkeys(("host", "device"), windows.mean_s) if runs else {}
    facts = ProfileFacts(totals, 1 if runs else None, cold=bool(runs) and not warm)
    return LayerTimes(list(sums.layers(windows.count or 1)), facts)


def _after_warm_up(runs: list[TraceEvent]) -> list[TraceEvent]:
    """Without the first run, and those of other threads that overlap with what is left out."""
    end = runs[0].end if runs else 0
    for place, run in enumerate(runs[1:], 1):
        if run.ts >= end:
            return runs[place:]
        end = max(end, run.end)
    return []


def read(log: Log) -> Iterator[Run]:
    profile = layer_times(traces.events(log))
    if not profile.layers:
        raise Declined("the session made no run while it was profiled. Call run() before end_profiling()")
    providers = {layer.kernel for layer in profile.layers if layer.kernel}
    device = "GPU" if any(map(_ON_GPU.match, providers)) else "CPU" if providers == {"CPUExecutionProvider"} else None
    yield profile.on(Run(tool="onnxruntime", device=device))


READER = Reader("ort_profile", "ONNX Runtime's profile: onnxruntime_profile_*.json", recognise, read, marks=('"dur"',))
