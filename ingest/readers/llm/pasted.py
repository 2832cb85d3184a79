"""The console output of language-model tools, wherever it stands: in a log, or pasted into notes.

One file may hold the output of several tools, and all of it is read. The file has the format of the first here.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from benchlake.ingest import markdown
from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.harnesses.markers import may_be_output
from benchlake.ingest.readers.llm import (
    genai_perf_tables,
    llama_cpp,
    llama_tables,
    offline_console,
    ollama,
    serving_console,
)
from benchlake.ingest.readers.llm.results import ToolResult, told_apart
from benchlake.ingest.readers.llm.sections import with_sections
from benchlake.ingest.readers.llm.twins import data_file_of
from benchlake.ingest.readers.tools.console import Passage, is_code
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.lake.records import Run
from benchlake.notices import Option, Phrase

_DATA = (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".toml", ".html", ".patch", ".diff")
_LOGS = re.compile(r"[^.]*|.*\.(?:log|txt|md|markdown|rst|out|err|stdout|stderr|o?\d+)")
_MOST_OF_A_MIB = 2**18  # characters, once decoded and cleaned
_STARTS = ("llama_model_load", "Namespace(", "system_info: n_threads")


@dataclass(frozen=True)
class _Console:
    """A text that has the `sign` has one of the `words`. Each follows a rare letter of the sign, to look for first."""

    format: str
    description: str
    words: tuple[tuple[str, str], ...]
    sign: re.Pattern[str]
    results: Callable[[Passage], Iterator[ToolResult]]
    gives_way_to: Callable[[str], Sequence[Rival]] = lambda name: ()
    has_answers: bool = False

    def is_in(self, text: str) -> bool:
        for letter, word in self.words:
            if letter in text and word in text:
                return self.sign.search(text) is not None
        return False

    def recognise(self, log: Log) -> bool:
        if _first_in(log) is not self:
            return False
        if not (log.direct or may_be_output(log)):
            raise Declined("it is a page of a project's, which may only quote results. To read them, name the file")
        return True


_LLAMA_BENCH = _Console(
    "llama_bench",
    "llama-bench's Markdown table",
    (("|", "t/s"),),
    llama_tables.BENCH_HEADER,
    llama_tables.bench_results,
    data_file_of("llama_bench_json", "llama_bench_csv"),
)
_BATCHED = _Console(
    "llama_batched_bench",
    "llama-batched-bench's table",
    (("|", "S_PP t/s"),),
    llama_tables.BATCHED_HEADER,
    llama_tables.batched_results,
)
_TIMINGS = _Console(
    "llama_cpp",
    "The timing lines of llama.cpp and its server",
    (("=", "eval time ="), ("|", "[ Prompt: ")),
    llama_cpp.SIGN,
    llama_cpp.results,
    has_answers=True,
)
_CONSOLES = (
    _LLAMA_BENCH,
    _BATCHED,
    _Console(
        "serving_console",
        "The console output of vLLM's and SGLang's serving benchmarks",
        (("B", "Benchmark Result"),),
        serving_console.TITLE,
        serving_console.results,
        data_file_of("serving_json"),
    ),
    _Console(
        "offline_console",
        "The console output of vLLM's throughput and latency, and SGLang's one batch",
        (("q", " requests/s, "), ("y", " latency: ")),
        offline_console.SIGN,
        offline_console.results,
        data_file_of("offline_json"),
    ),
    _Console(
        "genai_perf_console",
        "The console output of GenAI-Perf and AIPerf",
        (("┃", " p99 "), ("|", " p99 ")),
        genai_perf_tables.CONSOLE_HEADER,
        genai_perf_tables.console_results,
        lambda name: [Rival("genai_perf_json"), Rival("genai_perf_csv")] if "profile_export" in name else [],
    ),
    _Console(
        "ollama",
        "What ollama run --verbose prints",
        (("k", "eval rate:"),),
        ollama.SIGN,
        ollama.results,
        has_answers=True,
    ),
    _TIMINGS,
)


@lru_cache(maxsize=1)
def _first_in(log: Log) -> _Console | None:
    """Results follow the loading and the answer, so a long log is searched through its first MiB.

    Only if that shows one of the tools starting is the rest searched too.
    """
    if not log.is_text or log.name.endswith(_DATA) or is_code(log):
        return None
    is_long = len(log.head_bytes) == HEAD_BYTES and _LOGS.fullmatch(log.name) is not None
    found = _shown(text := log.first_mib() if is_long else log.head)
    if len(text) > _MOST_OF_A_MIB and not found and any(start in text for start in _STARTS):
        with suppress(BadFile):
            found = _shown(Log(log.path, hints=log.hints).text())
    return found[0] if found else None


def _shown(text: str) -> list[_Console]:
    return [console for console in _CONSOLES if console.is_in(text)]


def read(log: Log) -> Iterator[Run]:
    whole = Passage.whole(log)
    consoles = _shown(whole.text)
    is_markdown = log.name.endswith((".md", ".markdown"))
    # After its table, a benchmark prints the timing lines too, added up over all its tests.
    if _BATCHED in consoles or (_LLAMA_BENCH in consoles and not is_markdown):
        consoles = [console for console in consoles if console is not _TIMINGS]
    results = sorted((found for console in consoles for found in console.results(whole)), key=lambda r: r.lines.start)
    if is_markdown:
        _say_other_tables(log, results)
    has_answers = any(console.has_answers for console in consoles)
    return told_apart(log, with_sections(whole.text, results, is_markdown=is_markdown, has_answers=has_answers))


def _say_other_tables(log: Log, results: Sequence[ToolResult]) -> None:
    read_lines = {line for lines in {result.lines for result in results} for line in lines}
    for table in markdown.tables(log):
        is_read = table.line in read_lines or any(line in read_lines for line, _ in table.rows)
        if not is_read and any(cell[:1].isdigit() for _, row in table.rows for cell in row[1:]):
            message = "only the tools' own output was read, and not the table at line {}. {} reads tables instead"
            log.say(Phrase(message, table.line, Option("as_", "table")))
            return


READERS = [
    Reader(c.format, c.description, c.recognise, read, c.gives_way_to, marks=[word for _, word in c.words])
    for c in _CONSOLES
]
