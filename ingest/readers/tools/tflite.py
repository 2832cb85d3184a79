"""The console output of TensorFlow Lite's benchmark_model, in µs. A file may hold many runs.

STARTING!
count=200 first=910 curr=880 min=861 max=1204 avg=893.5 std=31
Inference timings in us: Init: 5120, First inference: 2300, Warmup (avg): 950, Inference (avg): 893.5
"""

from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.tools.console import Passage, may_hold
from benchlake.ingest.readers.tools.figures import ENDS_EARLY, model_name, once, stated, summaries
from benchlake.lake.records import Run

_TIMINGS = r"(?:Average i|I)nference timings in us:.*"
_MEAN = r"Inference(?: \(avg\))?:"
_DEVICES = {None: "CPU", "XNNPACK": "CPU", "GPU": "GPU"}  # one EXTERNAL library can drive an NPU or a GPU


def recognise(log: Log) -> bool:
    return may_hold(log, "!") and "STARTING!" in log.head and "Graph: [" in log.head


def read(log: Log) -> Iterator[Run]:
    for run in Passage.whole(log).runs("STARTING!"):
        timings, path = run.within(_TIMINGS), run.word(r"Graph: \[(.*)\]")
        delegate = run.word(r"(?:Explicitly applied|Applied|Failed to apply) (\w+) delegate")
        # An earlier count= line is the warm-up, and those after the timings are the operator profile.
        *_, timed = Passage(log, ""), *run.before(_TIMINGS).runs(r"\bcount=")
        yield Run(
            tool="benchmark_model",
            model=model_name(path),
            device=_DEVICES.get(delegate),
            params=stated(model_path=path, threads=run.count(r"Num threads: \[", r"\]"), delegate=delegate),
            error=None if timings.text else run.word("ERROR:(.*)") or run.word("(Failed to .*)") or ENDS_EARLY,
            samples=once(
                compile_time_s=_not_last(timings).seconds_in("us", "Init:"),
                first_latency_s=_not_last(timings).seconds_in("us", "First inference:"),
            ),
            summaries=summaries("latency_s", _latencies(timings, timed.before("\n")), timed.count("count=")),
        )


def _not_last(timings: Passage) -> Passage:
    """The figures that a comma follows, and so cannot have been cut short."""
    return timings.within("^.*,")


def _latencies(timings: Passage, timed: Passage) -> dict[str, float | None]:
    # The mean ends a log, where a cut can shorten it. The count= line then holds all of its digits.
    cut_short = (timed.word(r"avg=(\S+)") or "").startswith(timings.word(_MEAN + "(.*)") or "")
    mean = timed.seconds_in("us", "avg=") if cut_short else timings.seconds_in("us", _MEAN)
    others = ("min", "max", "std", "median", "p5", "p95")
    return {"mean": mean, **{name: timed.seconds_in("us", rf"\b{name}=") for name in others}}


READER = Reader("tflite_benchmark_model", "TensorFlow Lite benchmark_model's console output", recognise, read)
