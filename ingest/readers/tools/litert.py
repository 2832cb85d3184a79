"""The JSON of LiteRT's Python benchmark. Its console output repeats this, and is not read.

{"model": "tiny.tflite", "accelerators": ["CPU"], "num_threads": 2,
 "latency": {"init_ms": 2.5, "warmup_first_ms": 1.4, "avg_ms": 0.81, "median_ms": 0.8, "num_runs": 50}}
"""

from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import model_name, once, stated, summaries
from benchlake.ingest.spelling import integer, number, seconds
from benchlake.lake.labels import device_name
from benchlake.lake.records import Run

_STATISTICS = {"mean": "avg", **{name: name for name in ("min", "max", "median", "std", "p5", "p95")}}


def recognise(log: Log) -> bool:
    return log.first_line.startswith("{") and '"accelerators"' in log.head and '"latency"' in log.head


def read(log: Log) -> Iterator[Run]:
    result = log.json()
    latency, accelerators = result["latency"], result["accelerators"]

    def time(name: str) -> float:
        return seconds(number(str(latency.get(f"{name}_ms") or 0)), "ms")

    threads, calls = (
        max(integer(str(value or 0)), 0) for value in (result.get("num_threads"), latency.get("num_runs"))
    )
    yield Run(
        tool="litert_benchmark",
        model=model_name(result.get("model")),
        device="+".join(map(device_name, [accelerators] if isinstance(accelerators, str) else accelerators)) or None,
        params=stated(model_path=result.get("model"), threads=threads),
        samples=once(compile_time_s=time("init"), first_latency_s=time("warmup_first")),
        summaries=summaries("latency_s", {name: time(key) for name, key in _STATISTICS.items()}, calls),
    )


READER = Reader("litert_benchmark", "The JSON of LiteRT's Python benchmark", recognise, read, marks=('"accelerators"',))
