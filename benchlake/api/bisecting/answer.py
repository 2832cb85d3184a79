"""What a search came to, as a `Result` of one row."""

import math
from collections.abc import Iterator

import polars as pl

from benchlake.analysis.statistics.verdicts import threshold_of
from benchlake.analysis.units import digits, readable
from benchlake.api.bisecting.duels import BisectQuestion, Duels
from benchlake.api.bisecting.search import Narrowed, narrow
from benchlake.api.result import Result
from benchlake.bench.past.bench import NOT_MEASURED, PastBench
from benchlake.errors import BenchlakeError
from benchlake.metrics import metric
from benchlake.notices import Notice, Option, Phrase, counted, some

_TEXTS = ("commit", "subject", "previous", "outcome", "metric", "benchmark", "verdict", "merge")
_NUMBERS = ("base_mean", "new_mean", "ratio", "ci_low", "ci_high")
_SCHEMA: dict[str, pl.DataType] = {
    **dict.fromkeys(_TEXTS, pl.String()),
    **dict.fromkeys(_NUMBERS, pl.Float64()),
    "suspects": pl.List(pl.String),
}


def bisect(bench: PastBench, question: BisectQuestion) -> Result:
    """`commit` is NULL unless one commit is to blame. An error among the notices then says why."""
    duels = Duels(bench, question)
    if (found := narrow(bench, duels, bench.work.commits)) is None:
        raise BenchlakeError("The range has no two ends that can be measured.", NOT_MEASURED)
    last, blamed = found.last, found.last.new if found.outcome == "found" else None
    row = {
        "commit": blamed and blamed.hash,
        "subject": blamed and blamed.subject,
        "previous": last.old.hash,
        "outcome": found.outcome,
        "benchmark": duels.subject,
        "merge": found.merge and found.merge.hash,
        "suspects": [commit.hash for commit in found.suspects],
    } | {name: getattr(last, name) for name in ("metric", "verdict", *_NUMBERS)}
    shown = {
        "commit": blamed and blamed.short,
        "range": None if blamed else f"{last.old.short}..{last.new.short}",
        "benchmark": duels.subject,
        "metric": last.metric,
        "verdict": last.verdict,
        "ratio": last.ratio and f"{digits(last.ratio)}×",
        "95% interval": last.interval,
        "before": readable(last.metric, last.base_mean),
        "after": readable(last.metric, last.new_mean),
        "subject": blamed and blamed.subject,
    }
    notices = [*duels.notices, *_remarks(bench, found, question.threshold), _conclusion(found)]
    return Result(pl.DataFrame([row], _SCHEMA), notices, pl.DataFrame({k: [v] for k, v in shown.items() if v}))


def _conclusion(found: Narrowed) -> Notice:
    last, ends, outcome = found.last, found.ends, found.outcome
    whole = f"{last.metric} is {ends.figures}"
    among = f"{counted(len(found.suspects), 'commit')}: {some([commit.short for commit in found.suspects])}"
    needed = f"About {last.rounds_needed:,} rounds may do. " if last.rounds_needed and not found.suspects else ""
    quieter = Phrase("{}Raise {}, which keeps those measured, or use a quieter machine.", needed, Option("rounds"))
    match outcome:
        case "found":
            return Notice(outcome, f"{last.new} made it {last.verdict}.", level="info")
        case "same":
            message = f"The ends do not differ: {whole}."
            remedy = "Try a longer range, and check that the command runs the code of the folder that it starts in."
        case "better":
            message, remedy = f"The newest commit is {ends.verdict} than the oldest, and not worse: {whole}.", ""
        case "noisy" if not found.suspects:
            message, remedy = f"The ends do not differ, or the noise is too great to tell: {whole}.", quieter
        case "noisy":
            message, remedy = f"The noise is too great to find it among {among}.", quieter
        case "unbuildable":
            message = f"It is one of {among}. All but the last of them failed, so they cannot be told apart."
            remedy = "A build command that works for them too would tell."
        case "gradual":
            message = f"No single commit stands out: {whole}, but the search came down to two that do not differ."
            remedy = "It has crept in, or noise has misled the search. `benchlake bench history` measures every commit."
    return Notice(outcome, message, remedy, level="error")


def _remarks(bench: PastBench, found: Narrowed, threshold: float | None) -> Iterator[Notice]:
    ends, last, commits = found.ends, found.last, bench.work.commits
    if (ends.old, ends.new) != (commits[0], commits[-1]):
        searched = f"{ends.old.short}..{ends.new.short}"
        yield Notice("ends_moved", f"The first or last commit could not be measured, so only {searched} was searched.")
    if bench.failed:
        failed = some(sorted(commit.short for commit in bench.failed))
        yield Notice("gone_round", f"{counted(len(bench.failed), 'commit')} could not be measured: {failed}.")
    if found.merge:
        yield Notice("merge", f"It came in with the merge {found.merge}.", level="info")
    if found.outcome == "found" and ends.ratio and last.ratio:
        rest = abs(math.log(ends.ratio)) - abs(math.log(last.ratio))
        if rest > max(math.hypot(ends.margin, last.margin), math.log1p(threshold_of(metric(last.metric), threshold))):
            message = f"This commit explains only part of the change. In all, {last.metric} is {ends.figures}."
            yield Notice("more_commits", message, "Bisect the commits before and after it for the rest.")
