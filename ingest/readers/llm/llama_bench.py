"""llama-bench's JSON, JSON Lines and CSV, which have the same fields. A record is one test.

{"build_commit": "1a2b3c4", "model_filename": "tiny-Q4_0.gguf", "n_prompt": 512, "n_gen": 0,
 "avg_ns": 250000000, "avg_ts": 2048.0, "samples_ns": [249000000, 251000000], "samples_ts": [2056.2, 2039.8]}
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import known, stated
from benchlake.ingest.readers.labels import moment
from benchlake.ingest.readers.llm import documents, gguf
from benchlake.ingest.readers.llm.documents import Fields
from benchlake.ingest.readers.llm.metadata import setting, with_metadata
from benchlake.ingest.readers.llm.results import ToolResult, count, each, skipping, statistics, told_apart
from benchlake.ingest.readers.llm.twins import data_file_of
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import number
from benchlake.lake.records import Param, Run

TOOL = "llama-bench"
_RENAMED = {"n_gpu_layers": "gpu_layers", "n_threads": "threads", "use_mmap": "mmap"}
# Releases keep adding settings. One at its default is no parameter, so that old and new builds have equal labels.
_DEFAULTS: dict[str, Param] = {
    **dict.fromkeys(("cpu_strict", "n_cpu_moe", "main_gpu", "no_kv_offload", "embeddings", "no_op_offload"), 0),
    **dict.fromkeys(("no_host", "use_direct_io", "fit_target", "fit_min_ctx", "tensor_split", "low_vram"), 0),
    **dict.fromkeys(("mmap", "f16_kv", "mul_mat_q"), 1),
    "cpu_mask": "0x0",
    "poll": 50,
    "split_mode": "layer",
    "devices": "auto",
    "tensor_buft_overrides": "none",
}
# Before `backends`, each had a field of its own.
_BACKENDS = {"cuda": "CUDA", "opencl": "OpenCL", "vulkan": "Vulkan", "kompute": "Kompute", "metal": "Metal"}
_BACKENDS |= {"sycl": "SYCL", "rpc": "RPC", "gpu_blas": "GPU BLAS", "blas": "BLAS"}
_GPU_BACKENDS = re.compile("(?i)cuda|rocm|hip|vulkan|metal|mtl|sycl|opencl|kompute|musa|gpu")
_FIGURES = ("avg_ns", "stddev_ns", "avg_ts", "stddev_ts")
_DECIMAL_COMMA = re.compile(r"^(\d+),(\d+)$")
_NO_SETTING = re.compile(
    r"(?:build|model|avg|stddev|samples)_.*|[cg]pu_info|backends|n_(?:prompt|gen|depth)|test(?:_time)?"
)


@dataclass(frozen=True)
class LlamaTest:
    """A test: tokens to process, tokens to generate, and those that are in the context beforehand."""

    prompt: int
    generated: int
    depth: int

    @property
    def params(self) -> dict[str, Param]:
        return stated(prompt_tokens=self.prompt, output_tokens=self.generated) | {"context_tokens": self.depth}

    @property
    def metrics(self) -> tuple[str, str]:
        """Those of its rate and its time."""
        if self.prompt and self.generated:
            return "total_tokens_per_s", "latency_s"
        return ("prefill_tokens_per_s", "prefill_time_s") if self.prompt else ("decode_tokens_per_s", "decode_time_s")


def device(backend: str, cards: str | None, cpu: str | None = None) -> str | None:
    """Forks and people have backends of their own, which tell nothing."""
    if set(backend.upper().split(",")) <= {"CPU", "BLAS", "ZENDNN"}:
        return (cpu or "CPU").strip()
    return cards or ("GPU" if _GPU_BACKENDS.search(backend) else None)


def settings(fields: Fields) -> Fields:
    """Those that are parameters. A switch is 0 or 1 in every form of output."""
    values = {
        _RENAMED.get(name, name): int(value) if isinstance(value, bool) else value for name, value in fields.items()
    }
    return {name: value for name, value in values.items() if setting(value) != _DEFAULTS.get(name)}


def with_defaults(results: list[ToolResult]) -> Iterator[ToolResult]:
    """Where a file varies a setting, its default is named too."""
    varied = {name for result in results for name in result.run.params if name in _DEFAULTS}
    for result in results:
        usual = {name: _DEFAULTS[name] for name in varied}
        yield replace(result, run=replace(result.run, params={**usual, **result.run.params}))


def _result(test: Fields) -> ToolResult:
    workload = LlamaTest(count(test["n_prompt"]), count(test["n_gen"]), count(test.get("n_depth")))
    if not (test["model_filename"] and (workload.prompt or workload.generated)):
        raise ValueError("it names no model or no tokens, so it is no test")
    rate, time = workload.metrics
    backend = str(test.get("backends") or next((_BACKENDS[key] for key in _BACKENDS if setting(test.get(key))), "CPU"))
    model, quantization = gguf.from_file(test["model_filename"], test.get("model_type", ""))
    cards = gguf.as_device(re.split(", |/", test.get("gpu_info") or ""))
    repeats = len(test.get("samples_ns", ())) or None
    run = Run(
        tool=TOOL,
        model=model,
        device=device(backend, cards, test.get("cpu_info")),
        params=known(quantization=quantization, backend=backend, model_path=test["model_filename"], **workload.params),
        env=stated(
            git_commit=str(test["build_commit"]), build=count(test.get("build_number")), cpu=test.get("cpu_info")
        ),
        started_at=moment(test.get("test_time")),
        samples=each(rate, test.get("samples_ts", ())) + each(time, test.get("samples_ns", ()), 1e9),
        summaries=statistics(rate, {"mean": test["avg_ts"], "std": test["stddev_ts"]}, calls=repeats)
        + statistics(time, {"mean": test["avg_ns"], "std": test["stddev_ns"]}, 1e9, repeats),
    )
    own = {name: value for name, value in test.items() if not _NO_SETTING.fullmatch(name) and name not in _BACKENDS}
    return ToolResult(with_metadata(run, settings(own)), stated(cpu=test.get("cpu_info")))


def _runs(log: Log, tests: Iterator[tuple[int, Fields]]) -> Iterator[Run]:
    return told_apart(log, with_defaults(list(documents.parsed(log, tests, _result))))


def recognise_json(log: Log) -> bool:
    is_shown = "{" in log.head and '"build_commit"' in log.head and '"stddev_ts"' in log.head
    return is_shown and (documents.holds_json(log)) and documents.opens_with(log, _is_test)


def _is_test(fields: Fields) -> bool:
    return "avg_ts" in fields and "build_commit" in fields


def read_json(log: Log) -> Iterator[Run]:
    return _runs(log, documents.objects(log))


def _header(log: Log) -> delimited.Header | None:
    for line, text in enumerate(log.head.lower().split("\n"), 1):
        if "stddev_ts" in text and (found := delimited.find_header(text, lambda cells: _is_test(dict.fromkeys(cells)))):
            return replace(found, line=line)
    return None


def recognise_csv(log: Log) -> bool:
    if "_" not in log.head or "{" in log.head:
        return False
    return ("stddev_ts" in log.head or "STDDEV_TS" in log.head) and _header(log) is not None


def read_csv(log: Log) -> Iterator[Run]:
    if (header := _header(log)) is None:
        raise BadFile("no line is llama-bench's header, with build_commit and avg_ts")
    return _runs(log, _rows(log, header))


def _rows(log: Log, header: delimited.Header) -> Iterator[tuple[int, Fields]]:
    names = header.cells
    for line, cells in delimited.rows(log, header):
        if "avg_ts" in (lower := [cell.lower() for cell in cells]):
            names = lower  # output of another build was appended
        elif len(cells) == len(names):
            row = dict(zip(names, cells, strict=True))
            mark = delimited.decimal_mark(log, header.delimiter, ((line, row.get(name, "")) for name in _FIGURES))
            with skipping(log, line):
                figures = {name: number(row[name], mark) for name in _FIGURES}
                yield line, {name: _DECIMAL_COMMA.sub(r"\1.\2", cell) for name, cell in row.items()} | figures
        elif len(cells) > len(names) / 2:  # a shorter line is from standard error
            log.skip(line, f"{len(cells)} cells, where the header has {len(names)}")


READERS = [
    Reader("llama_bench_json", "llama-bench's JSON or JSON Lines", recognise_json, read_json, marks=("stddev_ts",)),
    Reader(
        "llama_bench_csv",
        "llama-bench's CSV",
        recognise_csv,
        read_csv,
        data_file_of("llama_bench_json"),
        marks=("stddev_ts",),
    ),
]
