"""The console output of benchmark_model, from TensorFlow Lite or LiteRT's C++ build. A file may hold many runs.

STARTING!
count=200 first=910 curr=880 min=861 max=1204 avg=893.5 std=31
Inference timings in us: Init: 5120, First inference: 2300, Warmup (avg): 950, Inference (avg): 893.5

LiteRT ends with a block of results in ms in place of that last line.
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import ENDS_EARLY, model_name, once, stated, summaries
from benchlake.ingest.readers.profiles.records import LayerTimes
from benchlake.ingest.readers.profiles.tflite import profiles
from benchlake.ingest.readers.tools.console import Passage, may_hold
from benchlake.ingest.readers.tools.shapes import shape_params
from benchlake.lake.records import Param, Run

_TIMINGS = r"(?:Average i|I)nference timings in us:.*"
_MEAN = r"Inference(?: \(avg\))?:"
_LITERT_MODEL = "Loading model from:"
_LITERT_RESULTS = r"(?s)BENCHMARK RESULTS.*"
_APPLIED = re.compile(r"(?:Explicitly applied|Applied|Failed to apply) (\w+) delegate(.*)")
_REPLACED = re.compile(r"Replacing (\d{1,9})(?: out of (\d{1,9}))? node\(s\) with delegate \((.*?)\)")
_SPLIT = re.compile(r"(\d{1,9}) operations will run on the GPU, and the remaining (\d{1,9})")
_ON_GPU = re.compile(r"(?i)gpu|metal|litert_(?:cl|gl|opengl)")


def recognise(log: Log) -> bool:
    return may_hold(log, "!") and "STARTING!" in log.head and ("Graph: [" in log.head or _LITERT_MODEL in log.head)


def read(log: Log) -> Iterator[Run]:
    for run in Passage.whole(log).runs("STARTING!"):
        timings, block = run.within(_TIMINGS), run.within(_LITERT_RESULTS)
        path = run.word(r"Graph: \[(.*)\]") or run.word(_LITERT_MODEL + "(.*)")
        device, placement = _placement(run)
        # An earlier count= line is the warm-up, and those after the results are the operator profile.
        *_, timed = Passage(log, ""), *run.before(_TIMINGS).before(_LITERT_RESULTS).runs(r"\bcount=")
        finished = timings.text or block.seconds(_MEAN) or (block.text and timed.text)
        measured = Run(
            tool="benchmark_model",
            model=model_name(path),
            device=device,
            params=stated(model_path=path, threads=run.count(r"Num threads: \[", r"\]"))
            | shape_params((run.word(r"Input shapes: \[(.*)\]") or "").split(":"))
            | placement,
            error=None if finished else run.word("ERROR:(.*)") or run.word("(Failed to .*)") or ENDS_EARLY,
            samples=once(
                compile_time_s=_not_last(timings).seconds_in("us", "Init:") or block.seconds("Model initialization:"),
                first_latency_s=_not_last(timings).seconds_in("us", "First inference:")
                or block.seconds(r"Warmup \(first\):"),
            ),
            summaries=summaries(
                "latency_s",
                _latencies(timings, timed.before("\n"), block),
                timed.count("count=") or block.count(_MEAN + r".*\(", " runs"),
            ),
        )
        yield next((found for found in profiles(log, run.text, run.line) if found.layers), LayerTimes()).on(measured)


def _placement(run: Passage) -> tuple[str | None, dict[str, Param]]:
    """The device that did the work, and the delegate that put it there. What a delegate leaves runs on the CPU."""
    applied, replaced = _APPLIED.search(run.text), _REPLACED.search(run.text)
    delegate = applied[1] if applied else replaced[3] if replaced else None
    if delegate is None:
        # LiteRT does not print which accelerators were asked for.
        return (None if _LITERT_MODEL in run.text and "XNNPACK delegate" not in run.text else "CPU"), {}
    if "XNNPACK" in delegate.upper():
        return "CPU", {"delegate": "XNNPACK"}
    outcome, share = applied[2] if applied else "", None
    if "will not be executed" in outcome:
        return "CPU", {"delegate": delegate, "delegated_pct": 0}
    if split := _SPLIT.search(run.text):
        share = int(split[1]) / max(int(split[1]) + int(split[2]), 1)
    elif replaced and replaced[2] and "XNNPACK" not in replaced[3].upper():
        share = int(replaced[1]) / max(int(replaced[2]), 1)
    on_gpu = _ON_GPU.search(delegate)  # one EXTERNAL library can drive an NPU or a GPU
    if share is not None and share < 1:
        return on_gpu and "CPU+GPU", {"delegate": delegate, "delegated_pct": round(100 * share, 1)}
    # With no count, as little as the last operation may have been left out.
    return on_gpu and "GPU", stated(delegate=delegate, partly_delegated="partially" in outcome)


def _not_last(timings: Passage) -> Passage:
    """The figures that a comma follows, and so cannot have been cut short."""
    return timings.within("^.*,")


def _latencies(timings: Passage, timed: Passage, block: Passage) -> dict[str, float | None]:
    # The mean ends a log, where a cut can shorten it. The count= line then holds all of its digits.
    cut_short = (timed.word(r"avg=(\S+)") or "").startswith(timings.word(_MEAN + "(.*)") or "")
    mean = timed.seconds_in("us", "avg=") if cut_short else timings.seconds_in("us", _MEAN)
    others = ("min", "max", "std", "median", "p5", "p95")
    figures = {
        name: timed.seconds_in("us", rf"\b{name}=") or block.seconds(rf"Inference \({name}\):") for name in others
    }
    return {"mean": mean or block.seconds(_MEAN), **figures}


READER = Reader(
    "tflite_benchmark_model", "TensorFlow Lite benchmark_model's console output", recognise, read, marks=("STARTING!",)
)
