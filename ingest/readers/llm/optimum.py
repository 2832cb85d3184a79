"""optimum-benchmark's benchmark.json or benchmark_report.json, and the inference_results.csv of its first releases.

{"config": {"backend": {"name": "pytorch", "model": "org/tiny", "device": "cuda"}},
 "report": {"prefill": {"latency": {"unit": "s", "values": [0.021, 0.02]}, "throughput": {"unit": "samples/s", ...}}}}

forward.latency(s),forward.throughput(samples/s),generate.latency(s),generate.throughput(tokens/s)
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.figures import known, once, stated
from benchlake.ingest.readers.llm import documents
from benchlake.ingest.readers.llm.documents import Fields
from benchlake.ingest.readers.llm.metadata import setting
from benchlake.ingest.readers.llm.results import ToolResult, count, each, figure, skipping, statistics, told_apart
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.ingest.spelling import number
from benchlake.lake.records import Param, Run

# A report has a part for each target. The first of these that it has is the whole call.
_WHOLE = ("generate", "call", "forward", "train")
_TIMES = {"prefill": "ttft_s", "decode": "decode_time_s", "per_token": "itl_s", "per_step": "step_time_s"}
_TIMES |= {"train": "step_time_s", "load": "compile_time_s", "load_model": "compile_time_s"}
_TIMES |= {f"first_{target}": "first_latency_s" for target in _WHOLE}
_TOKEN_RATES = {"prefill": "prefill_tokens_per_s", "decode": "decode_tokens_per_s", "generate": "output_tokens_per_s"}
_MEMORY_DOMAINS = {"max_allocated": "tensors", "max_process_vram": "gpu", "max_ram": "process"}
_JOULES_PER_KWH = 3.6e6
_NOT_SETTINGS = re.compile(
    r"name|version|_target_|model|model_type|library|processor|device|device_ids|seed|no_weights|eval_mode"
    r"|(?:hub|processor)_kwargs\..*|(?:ports|volumes|environment)\b.*|shm_size|.*(?:token|key|trust_remote_code)"
)
_RENAMED = {"name": "backend", "quantization_scheme": "quantization", "torch_dtype": "precision"}
_RENAMED |= {"intra_op_num_threads": "threads"}
_COLUMN = re.compile(r"(forward|generate|decode|overall_training|training|warmup|train)\.(\w+)\((.+)\)")


def _measured(report: Fields) -> Run:
    whole = next((target for target in _WHOLE if report.get(target)), None)
    samples, printed, memory = [], [], {}
    for target, parts in report.items():
        latency, rate, energy, used = (
            (parts or {}).get(k) or {} for k in ("latency", "throughput", "energy", "memory")
        )
        metric = _TIMES.get(target, "latency_s" if target == whole else f"{target}_latency_s")
        samples += each(metric, latency.get("values") or ())
        printed += statistics(metric, latency, calls=count(latency.get("count")))
        joules = (figure(energy.get("total")) or 0) * _JOULES_PER_KWH
        samples += once(**{_rate_name(target, whole, rate.get("unit")): figure(rate.get("value"))})
        samples += once(**{"energy_j" if target == whole != "train" else f"{target}_energy_j": joules})
        memory[target] = {key: (figure(mb) or 0) * 1e6 for key, mb in used.items() if key != "unit"}
    samples += once(
        **{f"{target}_{key}_bytes": size for target, sizes in memory.items() for key, size in sizes.items()}
    )
    # Text generation keeps the memory of the whole call under `decode`.
    peaks = memory.get(whole or "") or memory.get("decode") or {}
    peak = next((key for key in _MEMORY_DOMAINS if peaks.get(key)), None)
    return Run(
        tool="optimum-benchmark",
        params=stated(memory_domain=_MEMORY_DOMAINS.get(peak or "")),
        samples=samples + once(peak_memory_bytes=peaks.get(peak or "")),
        summaries=printed,
    )


def _rate_name(target: str, whole: str | None, unit: str | None) -> str:
    if unit == "tokens/s" and target in _TOKEN_RATES:
        return _TOKEN_RATES[target]
    # Some releases count tokens for `generate`, and call them samples.
    return "throughput_per_s" if target == whole != "generate" else f"{target}_throughput_per_s"


def _labelled(run: Run, config: Fields) -> ToolResult:
    backend, machine = config.get("backend") or {}, config.get("environment") or {}
    scenario = config.get("scenario") or config.get("benchmark") or {}
    shapes, options = scenario.get("input_shapes") or scenario.get("dataset_shapes") or {}, _settings(backend)
    generates = any(figures.metric == "ttft_s" for figures in run.summaries)
    sizes = {
        "batch_size": shapes.get("batch_size")
        or scenario.get("training_arguments", {}).get("per_device_train_batch_size"),
        "prompt_tokens" if generates else "sequence_length": shapes.get("sequence_length"),
        "output_tokens": scenario.get("generate_kwargs", {}).get("max_new_tokens") or scenario.get("new_tokens"),
    }
    device = str(backend.get("device") or "")
    named = {"cpu": machine.get("cpu") or "CPU", "cuda": (machine.get("gpu") or ["GPU"])[0]}.get(device, device)
    labels = known(backend=setting(backend.get("name")), **{name: setting(size) for name, size in sizes.items()})
    versions = {key.removesuffix("_version"): value for key, value in machine.items() if key.endswith("_version")}
    run = replace(
        run,
        model=backend.get("model") and str(backend["model"]),
        device=str(named).strip() or None,
        params={**run.params, **options, **labels},
        env=stated(**versions, cpu=machine.get("cpu"), os=machine.get("platform")),
    )
    return ToolResult(run, stated(name=config.get("name")))


def _settings(backend: Fields) -> dict[str, Param]:
    """The backend's options that are set. Most are null or false."""
    given = {key: setting(value) for key, value in documents.flattened(backend) if not _NOT_SETTINGS.fullmatch(key)}
    return stated(**{_RENAMED.get(key, key.replace(".", "_")): value for key, value in given.items()})


def _is_report(fields: Fields) -> bool:
    report = fields.get("report", fields)
    return any(isinstance(parts, dict) and {"latency", "efficiency"} <= parts.keys() for parts in report.values())


def recognise_json(log: Log) -> bool:
    if log.name == "benchmark_report.md" and log.beside("benchmark_report.json"):
        raise Declined("it repeats benchmark_report.json beside it")
    if not documents.holds_json(log):
        return False
    is_shown = '"optimum_benchmark' in log.head or '"efficiency"' in log.head or log.name == "benchmark_report.json"
    return is_shown and '"latency"' in log.head and documents.opens_with(log, _is_report)


def read_json(log: Log) -> Iterator[Run]:
    def parse(fields: Fields) -> ToolResult:
        if "report" in fields:
            return _labelled(_measured(fields["report"]), fields["config"])
        configs = documents.beside(log, "benchmark_config.json") or documents.beside(log, "experiment_config.json")
        return _labelled(_measured(fields), configs[0] if configs else {})

    return told_apart(log, documents.parsed(log, documents.objects(log), parse))


def _header(log: Log) -> delimited.Header | None:
    """With any other column, it is someone's own table of many runs."""
    return delimited.find_header(log.head.lower(), lambda cells: all(map(_COLUMN.fullmatch, cells[not cells[0] :])))


def recognise_csv(log: Log) -> bool:
    return ".throughput(" in log.head[:256].lower() and _header(log) is not None


def read_csv(log: Log) -> Iterator[Run]:
    if (header := _header(log)) is None:
        raise BadFile("no line is headed by columns such as forward.latency(s)")
    for line, cells in delimited.rows(log, header):
        decimal = delimited.decimal_mark(log, header.delimiter, ((line, cell) for cell in cells))
        with skipping(log, line):
            report: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
            for name, cell in zip(header.cells, cells, strict=True):
                if cell and (column := _COLUMN.fullmatch(name)):
                    _add(report["train" if column[1] == "training" else column[1]], column[2], column[3], cell, decimal)
            yield _measured(report)


def _add(parts: dict[str, dict[str, Any]], name: str, unit: str, cell: str, decimal: str | None) -> None:
    """A cell, in the place that later releases give it."""
    value = number(cell, decimal)
    if name == "latency":
        parts[name]["mean"] = value
    elif name == "throughput":
        parts[name] = {"unit": unit, "value": value}
    elif unit == "mb":
        parts["memory"][name.replace("max_memory_", "max_")] = value


READERS = [
    Reader(
        "optimum_benchmark",
        "optimum-benchmark's benchmark.json or benchmark_report.json",
        recognise_json,
        read_json,
        lambda name: [Rival("optimum_benchmark", "benchmark.json")] if name == "benchmark_report.json" else [],
        marks=("benchmark_report.", '"optimum_benchmark', '"efficiency"'),
    ),
    Reader(
        "optimum_benchmark_csv",
        "optimum-benchmark's inference_results.csv",
        recognise_csv,
        read_csv,
        marks=(".throughput(",),
    ),
]
