"""The Markdown tables of llama-bench and llama-batched-bench.

| model         |     size | backend | ngl |  test |          t/s |
| llama 7B Q4_0 | 3.56 GiB | CUDA    |  99 | pp512 | 2400.5 ± 9.1 |

|  PP |  TG | B | N_KV | T_PP s | S_PP t/s | T_TG s | S_TG t/s |   T s |  S t/s |

Standard error comes between the rows, so they are taken line by line, under the latest header.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from benchlake.ingest import markdown
from benchlake.ingest.readers.figures import ENDS_EARLY, known, once, stated, summaries
from benchlake.ingest.readers.llm import gguf, llama_bench, llama_cpp
from benchlake.ingest.readers.llm.metadata import with_metadata
from benchlake.ingest.readers.llm.results import ToolResult, count, printed, skipping
from benchlake.ingest.readers.tools.console import Passage
from benchlake.lake.records import Run

BENCH_HEADER = re.compile(r"\| *+test *+\| *+t/s *+(?:\||$)", re.IGNORECASE | re.MULTILINE)
BATCHED_HEADER = re.compile(r"\| *+T_PP s *+\| *+S_PP t/s *+\|")

_FULL_NAMES = {"ngl": "n_gpu_layers", "sm": "split_mode", "nkvo": "no_kv_offload", "fa": "flash_attn"}
_FULL_NAMES |= {"lm": "load_mode", "embd": "embeddings", "nopo": "no_op_offload", "noh": "no_host", "dev": "devices"}
_FULL_NAMES |= {"ts": "tensor_split", "ot": "tensor_buft_overrides", "dio": "use_direct_io", "fitt": "fit_target"}
_FULL_NAMES |= {"fitc": "fit_min_ctx", "mmq": "mul_mat_q"}
_NO_SETTING = ("model", "size", "params", "backend", "test", "t/s")
_BATCHED = {"t_pp s": "prefill_time_s", "s_pp t/s": "prefill_tokens_per_s", "t_tg s": "decode_time_s"}
_BATCHED |= {"s_tg t/s": "decode_tokens_per_s", "t s": "latency_s", "s t/s": "total_tokens_per_s"}
_TEST = re.compile(r"(?:pp ?(\d+))?\+?(?:tg ?(\d+))?(?: ?@ ?(?:d|pp)(\d+))?")
# Whatever an encoding has made of the ± stands between the two.
_RATE = re.compile(r"(\d+(?:[.,]\d+)?)(?: *[^\d.,][^\d]{0,8}(\d+(?:[.,]\d+)?)?)?")
_BUILD = re.compile(r"build: ([0-9a-f]{7,40}) \((\d+)\)")
_ERROR = re.compile(r"error: (failed to (?:load model|create context|run)[^\n]*)")


@dataclass
class _LlamaTable:
    """`before` is the text since the last table's rows, and `rest` that among and after its own."""

    line: int
    header: list[str]
    before: list[str]
    rest: list[str] = field(default_factory=list)
    rows: list[tuple[int, dict[str, str]]] = field(default_factory=list)
    among: int = 0

    @property
    def preamble(self) -> str:
        """Some backends list their devices only after the header."""
        return "\n".join(self.before + self.rest[: self.among])

    @property
    def lines(self) -> range:
        return range(self.line, (self.rows[-1][0] if self.rows else self.line) + 1)


def _tables(passage: Passage, header: re.Pattern[str]) -> Iterator[_LlamaTable]:
    table, reading = _LlamaTable(0, [], []), False
    lines = passage.text.split("\n")
    for number, line in enumerate(lines, 1):
        cells = markdown.cells(line[line.find("|") :] if line.rstrip().endswith("|") else line) if "|" in line else []
        if cells and header.search(line):
            if table.header:
                yield table
            table, reading = _LlamaTable(number, [cell.lower() for cell in cells], table.rest[table.among :]), True
        elif cells and set("".join(cells)) <= set("-:"):
            continue
        elif cells and markdown.has_table(f"{line}\n{''.join(lines[number : number + 1])}"):
            reading = reading and any(cell[:1].isdigit() for cell in cells)  # the header of some other table
        elif reading and len(cells) > len(table.header) / 2 and "_print:" not in line and " | uma" not in line:
            with skipping(passage.log, number):
                table.rows.append((number, dict(zip(table.header, _aligned(table.header, cells), strict=True))))
                table.among = len(table.rest)
        else:
            table.rest.append(line)
    if table.header:
        yield table


def _aligned(header: list[str], cells: list[str]) -> list[str]:
    """The patterns of `ot` are printed with their bars unescaped."""
    if (spare := len(cells) - len(header)) > 0 and "ot" in header:
        at = header.index("ot")
        return [*cells[:at], "|".join(cells[at : at + spare + 1]), *cells[at + spare + 1 :]]
    if spare:
        raise ValueError(f"{len(cells)} cells, where the header has {len(header)}")
    return cells


def bench_results(passage: Passage) -> Iterator[ToolResult]:
    results = []
    for table in _tables(passage, BENCH_HEADER):
        after, cards = "\n".join(table.rest), gguf.cards(table.preamble)
        build = _BUILD.search(after)
        env = stated(git_commit=build[1], build=int(build[2])) if build else {}
        named = re.findall(r"(?:-m|--model)[ =]+['\"]?([^\s'\",]+\.gguf)(?![,\w])", table.preamble)
        path = named[-1] if named and len({(row.get("model"), row.get("size")) for _, row in table.rows}) == 1 else None
        for line, row in table.rows:
            with skipping(passage.log, line):
                run = replace(_bench_run(row, cards, path), env=env)
                results.append(ToolResult(run, stated(size=row.get("size")), lines=table.lines))
        if (error := _ERROR.search(after)) or not table.rows:
            model, quantization = gguf.from_file(error and error[1].partition("'")[2].rstrip("' "))
            run = Run(llama_bench.TOOL, model, cards, params=stated(quantization=quantization), env=env)
            results.append(ToolResult(replace(run, error=error[1] if error else ENDS_EARLY), lines=table.lines))
    return llama_bench.with_defaults(results)


def _bench_run(row: dict[str, str], cards: str | None, path: str | None) -> Run:
    test, rate = _TEST.fullmatch(row["test"].lower()), _RATE.fullmatch(row["t/s"])
    if not (test and (test[1] or test[2]) and rate):
        raise ValueError(f"'{row['test'][:40]}' and '{row['t/s'][:40]}' are not a test and its tokens a second")
    workload = llama_bench.LlamaTest(*map(count, test.groups()))
    model, quantization = gguf.from_file(path, row.get("model", ""))
    backend = row.get("backend")
    run = Run(
        tool=llama_bench.TOOL,
        model=model,
        device=llama_bench.device(backend or "", cards),
        params=known(quantization=quantization, backend=backend, model_path=path, **workload.params),
        summaries=summaries(workload.metrics[0], {"mean": printed(rate[1]), "std": printed(rate[2] or "")}),
    )
    own = {_FULL_NAMES.get(name, name): cell for name, cell in row.items() if name not in _NO_SETTING}
    return with_metadata(run, llama_bench.settings(own))


def batched_results(passage: Passage) -> Iterator[ToolResult]:
    for table in _tables(passage, BATCHED_HEADER):
        process = llama_cpp.labelled(Passage(passage.log, table.preamble), "llama-batched-bench")
        for line, row in table.rows:
            with skipping(passage.log, line):
                sizes = {"prompt_tokens": count(row["pp"]), "output_tokens": count(row["tg"])}
                # The sweep of some forks has one sequence, and a growing context.
                sizes |= {"batch_size": count(row["b"])} if "b" in row else {"context_tokens": count(row["n_kv"])}
                figures = once(**{metric: printed(row.get(name, "")) for name, metric in _BATCHED.items()})
                yield ToolResult(
                    replace(process, params={**process.params, **sizes}, samples=figures), lines=table.lines
                )
