"""TensorRT's trtexec: its console output, which may hold many runs, and the JSON of --exportTimes.

[I] === Model Options ===
[I] Latency: min = 1.9 ms, max = 2.6 ms, mean = 2.1 ms, median = 2.05 ms, percentile(99%) = 2.5 ms

[{"startEnqMs": 200.4, "computeMs": 1.8, "latencyMs": 2.1}, ...]
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import ENDS_EARLY, known, model_name, once, percentile, stated, summaries
from benchlake.ingest.readers.profiles.records import LayerTimes
from benchlake.ingest.readers.profiles.tensorrt import dumped
from benchlake.ingest.readers.tools.console import Passage, may_hold
from benchlake.ingest.readers.tools.shapes import shape_params
from benchlake.ingest.spelling import number, seconds
from benchlake.lake.records import Param, Run, Samples

_START = "=== Model Options ==="
# Each metric's label, and the heading of the block in which TensorRT 7 prints it.
_LABELS = {"latency_s": ("Latency", "Host [Ll]atency"), "gpu_compute_s": ("GPU Compute Time", "GPU Compute")}
_EXPORTED = {"latency_s": "latencyMs", "gpu_compute_s": "computeMs"}
_ASKED_SHAPE = re.compile(r"Input inference shape ?: *(\S+)=([\dx]+)")
_BOUND_SHAPE = re.compile(r"[Ii]nput binding for (\S+) with dimensions ([\dx]+)")
_SWITCHES = {"cuda_graph": "CUDA Graph", "spin_wait": "Spin-wait", "multithreading": "Multithreading"}


def recognise_log(log: Log) -> bool:
    return may_hold(log, "=") and _START in log.head


def read_log(log: Log) -> Iterator[Run]:
    for passage in Passage.whole(log).runs(_START):
        # The next command may fail before it prints any options.
        run = passage.before("&&&& RUNNING")
        built_from = run.word(r"\[I\] Model:(.*)")
        path = built_from or run.word("Load engine:(.*)")
        count = run.count("Timing trace has", " queries")
        figures = [item for metric in _LABELS for item in summaries(metric, _statistics(run, metric), count)]
        profile = next(dumped(log, run.text, run.line), LayerTimes())
        passed = "&&&& FAILED" not in run.text and (figures or "&&&& PASSED" in run.text or profile.layers)
        cause = "trtexec printed FAILED, and no error" if "&&&& FAILED" in run.text else ENDS_EARLY
        measured = Run(
            tool="trtexec",
            model=model_name(path),
            device=_device(run),
            params=stated(model_path=path) | (_build_settings(run) if built_from else {}) | _call_settings(run),
            env=stated(tensorrt=run.word(r"\[TensorRT v(\d+)\]")),
            error=None if passed else run.word(r"\[E\](.*)") or cause,
            samples=once(
                compile_time_s=run.seconds("Engine built in"),
                throughput_per_s=run.number("[Tt]hroughput:", " qps"),
            ),
            summaries=figures,
        )
        yield profile.on(measured)


def _device(run: Passage) -> str:
    card, dla = run.word("Selected Device:(.*)"), run.word(r"DLACore: *(\d.*)")
    if dla is None:
        return card or "GPU"
    return " ".join(filter(None, [card, "DLA+GPU" if "fallback" in dla else "DLA"]))


def _build_settings(run: Passage) -> dict[str, Param]:
    """For a saved engine, trtexec prints its defaults in their place."""
    sparsity, level = _setting(run, "Sparsity"), run.word(r"Builder ?Optimization ?Level: *(\d)")
    formats = re.findall(r"\[I\] (?:Input|Output): *(\w+:\S+)", run.text)
    return known(
        precision=_setting(run, "Precision"),
        sparsity=sparsity and sparsity.lower(),
        optimization_level=level and int(level),
        io_formats=",".join(formats),
    )


def _call_settings(run: Passage) -> dict[str, Param]:
    # The bindings are what ran. Older releases print only the shapes that were asked for.
    shapes = dict(_ASKED_SHAPE.findall(run.text)) | dict(_BOUND_SHAPE.findall(run.text))
    batch_size = run.count(r"\[I\] Batch:")
    if batch_size == 1 and any(shape.count("x") > 2 for shape in shapes.values()):
        batch_size = None  # release 8 prints its default for a saved engine whose batch is in its shape
    switches = {name: text == "Enabled" for name, label in _SWITCHES.items() if (text := _setting(run, label))}
    return known(
        **shape_params([shapes[name] for name in sorted(shapes)], batch_size),
        **switches,
        streams=run.count(r"\[I\] (?:Inference )?Streams:"),
        timed={"Enabled": "copy+call", "Disabled": "call"}.get(_setting(run, "Data transfers") or ""),
    )


def _setting(run: Passage, label: str) -> str | None:
    return run.word(rf"\[I\] {label}:(.*)")


def _statistics(run: Passage, metric: str) -> dict[str, float | None]:
    label, heading = _LABELS[metric]
    line = run.within(rf"\[I\] {label}: min *=.*")
    block = run.within(rf"\[I\] {heading} *(?:\n.*\[I\] (?:min|max|mean|median|percentile):.*)+")
    figures = {
        name: (line if line.text else block).seconds(rf"\b{name} *[=:]") for name in ("min", "max", "mean", "median")
    }
    for rank in re.findall(r"percentile\((\d+(?:\.\d+)?)%\)", line.text):
        figures.setdefault(percentile(rank), line.seconds(rf"percentile\({rank}%\) *="))
    for rank in re.findall(r"percentile: \S+ ms at (\d+(?:\.\d+)?)%", block.text):
        figures.setdefault(percentile(rank), block.seconds("percentile:", f" at {rank}%"))
    return figures


def recognise_times(log: Log) -> bool:
    return log.first_line.startswith("[") and '"computeMs"' in log.head and '"latencyMs"' in log.head


def read_times(log: Log) -> Iterator[Run]:
    calls, samples = log.json(), []
    for metric, key in _EXPORTED.items():
        timed = {place: ms for place, call in enumerate(calls) if (ms := number(str(call[key]))) > 0}
        samples.append(Samples(metric, [seconds(ms, "ms") for ms in timed.values()], iteration=list(timed)))
    yield Run(tool="trtexec", device="GPU", samples=[series for series in samples if series.values])


READERS = [
    Reader("trtexec", "TensorRT trtexec's console output", recognise_log, read_log, marks=(_START,)),
    Reader(
        "trtexec_times",
        "The time of each call, from trtexec --exportTimes",
        recognise_times,
        read_times,
        marks=('"computeMs"',),
    ),
]
