"""The console output of OpenVINO's benchmark_app, from 2021 on. A file may hold many runs.

[Step 10/11] Measuring performance (Start inference synchronously, limits: 500 iterations)
[ INFO ]    Median:        1.25 ms
[ INFO ] Throughput:   790.51 FPS
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.tools.benchmark_app_report import model_paths_beside
from benchlake.ingest.readers.tools.console import Passage, may_hold
from benchlake.ingest.readers.tools.figures import ENDS_EARLY, model_name, once, percentile, stated, summaries
from benchlake.lake.records import Run

_STEP = re.compile(r"\[Step (\d\d?)/11\]")
_CONVERTERS_NAME = re.compile(r".*_Frontend_IR|torch.jit.*|main_graph|tf2onnx|Model\d+")
_PRECISIONS = {"float32": "f32", "float16": "f16", "bfloat16": "bf16", "dynamic": None, "undefined": None}
_SAME_DURATION_S = 0.0099e-3


def recognise(log: Log) -> bool:
    return may_hold(log, "]") and "/11] " in log.head and _STEP.search(log.head) is not None


def read(log: Log) -> Iterator[Run]:
    whole = Passage.whole(log)
    runs = [(run, _network_name(run)) for run in whole.cut(_starts(whole.text))]
    reported = {} if all(name for _, name in runs) else model_paths_beside(log)
    for run, name in runs:
        duration = None if name else run.seconds(r"\bDuration:")
        # A sweep overwrites one report many times, so only the duration tells whose it is.
        paths = (path for total, path in reported.items() if duration and abs(total - duration) < _SAME_DURATION_S)
        yield _run(run, name, next(paths, None))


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


def _run(run: Passage, name: str | None, path: str | None) -> Run:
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
            batch_size=run.count("batch size(?: was changed to)?:"),
            threads=run.count("INFERENCE_NUM_THREADS *[:,]"),
            precision=_PRECISIONS.get(precision, precision),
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


READER = Reader("benchmark_app", "OpenVINO benchmark_app's console output", recognise, read)
