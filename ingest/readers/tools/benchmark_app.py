"""The console output of OpenVINO's benchmark_app, from 2021 on. A file may hold many runs.

[Step 10/11] Measuring performance (Start inference synchronously, limits: 500 iterations)
[ INFO ]    Median:        1.25 ms
[ INFO ] Throughput:   790.51 FPS
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import ENDS_EARLY, model_name, once, percentile, stated, summaries
from benchlake.ingest.readers.labels import saved_as
from benchlake.ingest.readers.profiles.openvino import in_console
from benchlake.ingest.readers.tools.benchmark_app_report import ReportedInputs, reports_beside
from benchlake.ingest.readers.tools.console import Passage, may_hold
from benchlake.ingest.readers.tools.shapes import shape_params
from benchlake.lake.records import Param, Run

_STEP = re.compile(r"\[Step (\d\d?)/11\]")
_CONVERTERS_NAME = re.compile(r".*_Frontend_IR|torch.jit.*|main_graph|tf2onnx|Model\d+")
_PRECISIONS = {"float32": "f32", "float16": "f16", "bfloat16": "bf16", "dynamic": None, "undefined": None}
_TIMED = {"inference only": "call", "full": "copy+call"}
_INPUT = re.compile(r"/ (\[[\d,.?]*\]) *$| input '.*dimensions .*: ([\d .?]+)$", re.MULTILINE)
_FED = re.compile(r"(\[[\d,]+\]), dyn:")  # only the C++ build prints the shape that it feeds
_COUNTED = "counters report is stored to"
_SAME_DURATION_S = 0.0099e-3


def recognise(log: Log) -> bool:
    return may_hold(log, "]") and "/11] " in log.head and _STEP.search(log.head) is not None


def read(log: Log) -> Iterator[Run]:
    whole = Passage.whole(log)
    runs = list(whole.cut(_starts(whole.text)))
    reported = reports_beside(log) if _COUNTED in whole.text or any(map(_lacks_labels, runs)) else {}
    for run in runs:
        duration = run.seconds(r"\bDuration:") if _lacks_labels(run) or _COUNTED in run.text else None
        # A sweep overwrites one report many times, so only the duration tells whose it is.
        own = (found for total, found in reported.items() if duration and abs(total - duration) < _SAME_DURATION_S)
        report = next(own, None)
        counters = in_console(log, run.text, run.line, wrote_reports=report is not None and _COUNTED in run.text)
        yield counters.on(_run(run, report if report and _lacks_labels(run) else ReportedInputs()))


def _starts(text: str) -> Iterator[int]:
    """A run starts at the first step or, in an excerpt, at whichever comes after the last."""
    previous = None
    for match in _STEP.finditer(text):
        if match[1] == "1" or previous == "11":
            yield match.start()
        elif previous is None:
            yield 0
        previous = match[1]


def _network_name(run: Passage) -> str | None:
    name = run.word(r"NETWORK_NAME:(.*)")
    return None if name and _CONVERTERS_NAME.fullmatch(name) else name


def _lacks_labels(run: Passage) -> bool:
    return not _network_name(run) or _is_dynamic(_model_shapes(run))


def _model_shapes(run: Passage) -> list[str]:
    """The inputs as they were compiled. Step 4 shows them before they were reshaped."""
    step = run.within(r"(?s)\[Step 6/11\].*?(?=outputs:|\[Step|\Z)").text
    return [match[1] or match[2] for match in _INPUT.finditer(step)]


def _is_dynamic(shapes: list[str]) -> bool:
    return any("?" in shape or ".." in shape for shape in shapes)


def _inputs(run: Passage, report: ReportedInputs) -> dict[str, Param]:
    shapes, batch_size = _model_shapes(run), run.count("batch size(?: was changed to)?:")
    if _is_dynamic(shapes):
        groups = run.within(r"tensor groups:(?:\n.*: \[[\d,]+\] *(?=\n))+").text
        fed = _FED.findall(run.text) or re.findall(r"\[[\d,]+\]", groups or report.data_shape)
        batch_size = batch_size or _frames_per_call(run)
        shapes = fed or [re.sub(r"^\[\?", f"[{batch_size or '?'}", shape) for shape in shapes]
    params = shape_params(shapes, batch_size)
    # Where the log does not say what was fed, only its name can keep it from pooling with other sizes.
    return params | (saved_as(run.log) if _is_dynamic([str(params.get("shape"))]) else {})


def _frames_per_call(run: Passage) -> int | None:
    """The only trace of a dynamic batch in the Python build's log is that the throughput counts frames."""
    rate, duration, calls = run.number("Throughput:", " *FPS"), run.seconds(r"\bDuration:"), run.count(r"\bCount:")
    frames = min(rate * duration / calls, 2**31) if rate and duration and calls else 0
    return round(frames) if frames > 0 and abs(frames - round(frames)) < 0.01 * frames else None


def _run(run: Passage, report: ReportedInputs) -> Run:
    name = _network_name(run)
    path = None if name else report.model_path
    mode = run.word(r"Start inference (a?sync)")
    precision = run.word(r"INFERENCE_PRECISION_HINT: *(?:<Type: ')?(\w+)(?:'>| *\n)") or ""
    finished = run.word(r"(Throughput:.*FPS|Skipping inference)")
    return Run(
        tool="benchmark_app",
        model=name or model_name(path),
        device=_device(run),
        params=stated(
            model_path=path,
            mode=mode,
            requests=1 if mode == "sync" else run.count(r"Start inference \w+,", " inference requests"),
            streams=run.count("NUM_STREAMS *[:,]") or run.count("requests using", " streams"),
            threads=run.count("INFERENCE_NUM_THREADS *[:,]"),
            precision=_PRECISIONS.get(precision, precision),
            timed=_TIMED.get(run.word("Benchmarking in (inference only|full) mode") or ""),
            **_inputs(run, report),
        ),
        env=stated(openvino=run.word(r"Build ?\.{3,} (\S+)")),
        error=None if finished else run.word(r"\[ ERROR \](.*)") or ENDS_EARLY,
        samples=once(
            compile_time_s=run.seconds("(?:Compile model|Load network) took"),
            first_latency_s=run.seconds("First inference took"),
            throughput_per_s=run.number("Throughput:", " *FPS"),
        ),
        summaries=summaries("latency_s", _latencies(run), run.count(r"\bCount:")),
    )


def _device(run: Passage) -> str | None:
    executed_on = re.findall(r"[\w.]+", run.word("Execution Devices:(.*)") or "")
    return "+".join(executed_on) or run.word(r"Device info:?\s*\n(?:.*[ \t])?([A-Z][\w.]*) *\n")


def _latencies(run: Passage) -> dict[str, float | None]:
    overall = run.before("Latency for each data shape group")
    rank = overall.word(r"\b(\d\d?\d?) percentile\)?:") or "50"
    return {
        percentile(rank): overall.seconds(r"\b(?:Median|Latency|percentile\)?):"),
        "mean": overall.seconds(r"\b(?:Average|AVG):"),
        "min": overall.seconds(r"\b(?:Min|MIN):"),
        "max": overall.seconds(r"\b(?:Max|MAX):"),
    }


READER = Reader("benchmark_app", "OpenVINO benchmark_app's console output", recognise, read, marks=("/11]",))
