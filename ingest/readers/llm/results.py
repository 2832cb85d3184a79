"""What the language-model readers share: figures, token counts as labels, and keeping a file's runs apart."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.readers.figures import percentile, summaries
from benchlake.ingest.readers.labels import Revision, saved_as
from benchlake.ingest.spelling import integer, number
from benchlake.lake.labels import param_value, to_json
from benchlake.lake.records import Param, Run, Samples, Summary

_NO_FIGURE = {"none", "", "n/a", "-", "nan", "-nan", "inf", "-inf", "infinity"}
_STATISTICS = {"avg": "mean", "stddev": "std", "stdev": "std"} | {
    name: name for name in ("mean", "median", "min", "max", "std")
}
_LENGTHS = ("prompt_tokens", "output_tokens")


@dataclass(frozen=True)
class ToolResult:
    """A run, before it is told from the others of its file.

    `details` become parameters only where two runs would otherwise pool. `failure` tells of requests that failed
    beside those that were measured. `lines` are those that a console's result takes up.
    """

    run: Run
    details: Mapping[str, Param] = field(default_factory=dict)
    failure: str | None = None
    lines: range = range(0)


def told_apart(log: Log, results: Iterable[ToolResult]) -> Iterator[Run]:
    """The runs of one file. Failed requests are a failed run with the labels of those that passed."""
    found = [replace(result, run=_with_commit(result.run)) for result in results]
    needed = _telling_details(found)
    for result in found:
        details = {name: result.details[name] for name in needed if name in result.details}
        if not (result.run.model or log.labels.model):
            details |= saved_as(log)  # people save one model a file, and name the file for it
        run = replace(result.run, params={**details, **result.run.params})
        if run.key is not None:
            run = replace(run, key=f"{run.key} {_labels(run)}")
        if run.error is None and (run.samples or run.summaries):
            yield run
        if error := run.error or result.failure:
            yield replace(run, error=error, samples=(), summaries=(), key=None)


def _with_commit(run: Run) -> Run:
    return replace(run, params={**run.params, **Revision(run.env.get("git_commit")).params})


def _telling_details(results: Sequence[ToolResult]) -> list[str]:
    groups, needed = [_labels(result.run) for result in results], []
    for name in dict.fromkeys(name for result in results for name in result.details):
        # Without a model, other token counts may only mean another tokenizer, which the heading then names.
        nameless = name == "section" and not any(result.run.model for result in results)
        seen = defaultdict(set)
        for group, result in zip(groups, results, strict=True):
            seen[_labels(result.run, _LENGTHS) if nameless else group].add(result.details.get(name))
        if any(len(values) > 1 for values in seen.values()):
            needed.append(name)
            groups = [f"{group} {result.details.get(name)}" for group, result in zip(groups, results, strict=True)]
    return needed


def _labels(run: Run, but: Sequence[str] = ()) -> str:
    params = {name: value for name, value in run.params.items() if name not in but}
    return f"{run.tool} {run.model} {run.device} {run.host} {to_json(params)}"


@contextmanager
def skipping(log: Log, line: int) -> Iterator[None]:
    """One damaged record is a bad line, and leaves the others to be read."""
    try:
        yield
    except KeyError as error:
        log.skip(line, f"it has no {error}")
    except (ValueError, TypeError, AttributeError, ArithmeticError, IndexError) as error:
        log.skip(line, str(error))


def failed_requests(failed: int, passed: int, causes: Iterable[object] = ()) -> str | None:
    if failed <= 0:
        return None
    cause = next((text for text in (str(cause or "").strip() for cause in causes) if text), "")
    # Of a traceback, the last line says what happened.
    return f"{failed:,} of {failed + passed:,} requests failed" + (cause and f": {cause.splitlines()[-1][:200]}")


def figure(value: Any, over: float = 1) -> float | None:
    """A number from JSON or a cell, divided into its stored unit. None where the tool had nothing to print."""
    return None if str(value).lower() in _NO_FIGURE else number(str(value)) / over


def count(value: Any) -> int:
    return max(integer(str(value)), 0) if figure(value) else 0


def printed(text: str) -> float | None:
    """A figure that C printed. It follows the locale's decimal mark, and never groups thousands."""
    return figure(text.replace(",", "."))


def amount(value: Any) -> Param | None:
    """A setting that is a number or a word, such as a rate. Unlike a version, `1.50` is `1.5`."""
    text = "" if value is None else str(value)
    return param_value(re.sub(r"^(\d+\.\d*[1-9])0+$", r"\1", text)) if text else None


def each(metric: str, values: Iterable[Any], over: float = 1) -> list[Samples]:
    """One value for each request or repetition. A 0 was not measured."""
    kept = {place: found for place, value in enumerate(values) if (found := figure(value, over)) and found > 0}
    return [Samples(metric, list(kept.values()), iteration=list(kept))] if kept else []


def statistic(name: str) -> str | None:
    """Our name for a tool's `avg`, `stddev` or `P99.9`."""
    name = name.lower()
    return percentile(name[1:]) if re.fullmatch(r"p\d{1,3}(?:\.\d+)?", name) else _STATISTICS.get(name)


def statistics(metric: str, figures: Mapping[str, Any], over: float = 1, calls: int | None = None) -> list[Summary]:
    """The entries of `figures` that are statistics."""
    found = {name: figure(value, over) for key, value in figures.items() if (name := statistic(key))}
    return summaries(metric, found, calls)


def tpot(latency: Any, ttft: Any, tokens: Any) -> float | None:
    """A request's mean time for each token after the first."""
    whole, first, later = figure(latency), figure(ttft), count(tokens) - 1
    return (whole - first) / later if whole and first and later > 0 else None


def length(tokens: float | None, digits: int = 2) -> int | None:
    """A measured number of tokens as a label.

    Tokenizers add or drop a token, and answers end when they will. So 1023 becomes 1024, and a mean of 269.8 becomes
    270, for repeats and other tools to agree. A whole number that is near no round one stays.
    """
    if not tokens or tokens < 1:
        return None
    rounded = round(round(tokens, digits - 1 - math.floor(math.log10(tokens))))
    for near in (1 << round(math.log2(tokens)), rounded):
        if tokens > 60 and abs(tokens - near) <= max(1, tokens / 100):
            return near
    return int(tokens) if digits > 1 and float(tokens).is_integer() else rounded


def set_length(tokens: int, limit: int | None = None) -> int | None:
    """The length of one answer, if a limit set it. One that the model chose would part every repeat."""
    is_round = tokens >= 16 and (tokens.bit_count() == 1 or tokens % 100 == 0)
    return tokens if tokens == limit or is_round else None
