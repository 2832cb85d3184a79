"""What `ingest` tells the user about each file, and its closing table."""

import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from benchlake.cli.messages import say, warn
from benchlake.cli.output import print_table
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.pipeline import Watcher
from benchlake.notices import counted

_LISTED = 20
_PROBLEMS = 5
_KIND_CHARS = 80


def report(outcomes: Sequence[Outcome], verbose: bool) -> None:
    _tell(outcomes, verbose)
    if all(outcome.fate is Fate.NOT_RECOGNISED and not outcome.named for outcome in outcomes):
        say("No benchmark log was found. `benchlake formats` lists what can be read.", "red")
    _print_totals(outcomes)


def follow(watcher: Watcher, verbose: bool) -> bool:
    """Tell the news until Ctrl-C, and then whether every file is in order."""
    say("Watching. Ctrl-C stops.")
    with suppress(KeyboardInterrupt):
        for news in watcher.follow():
            read = [f"{_short(o.path)}: {o.format}, {counted(o.runs, 'run')}" for o in news if o.fate is Fate.READ]
            _list(f"{time.strftime('%H:%M:%S')} read {counted(len(read), 'file')}:", read, None if verbose else _LISTED)
            _tell(news, verbose)
    outcomes = list(watcher.latest.values())
    _print_totals(outcomes)
    return not any(outcome.is_fault for outcome in outcomes)


def _tell(outcomes: Sequence[Outcome], verbose: bool) -> None:
    """The quiet news first and the faults last, next to the table, where they will be seen."""
    limit = None if verbose else _LISTED
    read = [outcome for outcome in outcomes if outcome.fate is Fate.READ]
    passed = [o for o in outcomes if o.fate is Fate.NOT_RECOGNISED and not o.is_fault]
    _list_by_reason("Not recognised", [(o.reason, o.path) for o in passed], limit)
    copies = [f"{_short(o.path)}: {o.reason}" for o in outcomes if o.fate is Fate.DUPLICATE]
    _list("Duplicates, which add no rows:", copies, limit)
    _list_by_reason("Note", [(message, o.path) for o in read for message in o.messages], limit)
    for outcome in read:
        if outcome.problems:
            warn(f"{_short(outcome.path)}: skipped {counted(outcome.skipped_lines, 'bad line')}")
            for problem in outcome.problems[: None if verbose else _PROBLEMS]:
                warn(f"  {problem}")
    for outcome in outcomes:
        if outcome.is_fault:
            say(f"{outcome.fate.capitalize()}: {_short(outcome.path)}: {outcome.reason.removesuffix('.')}.", "red")


def _print_totals(outcomes: Sequence[Outcome]) -> None:
    rows, read = [], [outcome for outcome in outcomes if outcome.fate is Fate.READ]
    for format in sorted({outcome.format or "" for outcome in read}):
        facts = [(1, o.runs, o.failed_runs, o.skipped_lines) for o in read if o.format == format]
        rows.append([f"read as {format}", *(f"{sum(column):,}" for column in zip(*facts, strict=True))])
    fates = Counter(outcome.fate for outcome in outcomes)
    rows += [[str(fate), f"{fates[fate]:,}", "", "", ""] for fate in Fate if fate is not Fate.READ or not read]
    print_table(["outcome", "files", "runs", "failed runs", "bad lines"], rows, [False, True, True, True, True])


def _list_by_reason(title: str, items: Sequence[tuple[str, str]], limit: int | None) -> None:
    by_reason = defaultdict(list)
    for reason, path in items:
        by_reason[reason].append(path)
    kinds, left_out = Counter[str](), 0  # a reason may quote its file, so that thousands differ only in that
    for reason, paths in by_reason.items():
        kinds[kind := re.sub(r"\d+", "", reason[:_KIND_CHARS])[: _KIND_CHARS // 2]] += 1
        if limit and kinds[kind] > limit:
            left_out += len(paths)
        elif len(paths) == 1:
            say(f"{title}: {_short(paths[0])}: {reason.removesuffix('.')}.")
        else:
            _list(f"{title}, {len(paths):,} files: {reason.removesuffix('.')}.", paths, limit)
    if left_out:
        say(f"{title}: {counted(left_out, 'more file')} like those above; --verbose lists them.")


def _list(title: str, lines: Sequence[str], limit: int | None) -> None:
    if lines:
        more = [f"... and {len(lines) - limit:,} more; --verbose lists them"] if limit and len(lines) > limit else []
        say("\n  ".join([title, *map(_short, lines[:limit]), *more]))


def _short(path: str) -> str:
    return path.removeprefix(os.getcwd() + os.sep)
