"""What `ingest` tells the user: what was read and as what, what was not and why, and what to try next."""

import os
import re
import shlex
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchlake.cli.messages import say, warn
from benchlake.cli.options import DEFAULT_LAKE
from benchlake.cli.output import print_table
from benchlake.ingest.decisions import Decision, TableDecisions
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.pipeline import Watcher
from benchlake.metrics import in_order, metric
from benchlake.notices import Phrase, counted, joined, some

_LISTED = 20
_LISTED_OF_A_KIND = 5
_PROBLEMS = 5
_KIND_CHARS = 24
_COLUMNS_IN_A_LINE = 30


def report(outcomes: Sequence[Outcome], lake: Path, verbose: bool, dry_run: bool) -> None:
    read = [outcome for outcome in outcomes if outcome.fate is Fate.READ]
    _tell_read(read, verbose)
    _tell_columns(read, verbose, in_full=verbose or dry_run)
    _tell(outcomes, verbose)
    if all(outcome.fate is Fate.NOT_RECOGNISED and not outcome.named for outcome in outcomes):
        say("No benchmark log was found. `benchlake formats` lists what can be read.", "red")
    _print_totals(outcomes)
    if read and dry_run:
        say("Next: the same command without --dry-run stores this.")
    elif read:
        elsewhere = [] if lake == Path(os.environ.get("BENCHLAKE_LAKE", DEFAULT_LAKE)) else ["--lake", str(lake)]
        say(f"Next: {shlex.join(['benchlake', *_next_command(read), *elsewhere])}")


def follow(watcher: Watcher, verbose: bool) -> bool:
    """Tell the news until Ctrl-C, and then whether every file is in order."""
    say("Watching. Ctrl-C stops.")
    with suppress(KeyboardInterrupt):
        for news in watcher.follow():
            read = [outcome for outcome in news if outcome.fate is Fate.READ]
            lines = [f"{_short(o.path)}: {o.format}, {counted(o.runs, 'run')}" for o in read]
            _list(
                f"{time.strftime('%H:%M:%S')} read {counted(len(read), 'file')}:", lines, None if verbose else _LISTED
            )
            _tell_columns(read, verbose, in_full=verbose)
            _tell(news, verbose)
    outcomes = list(watcher.latest.values())
    _print_totals(outcomes)
    return not any(outcome.is_fault for outcome in outcomes)


def _tell_read(read: Sequence[Outcome], verbose: bool) -> None:
    by_format = defaultdict(list)
    for outcome in read:
        by_format[outcome.format or ""].append(_short(outcome.path))
    for format, paths in sorted(by_format.items()):
        if verbose:
            _list(f"Read as {format}:", paths, None)
        else:
            say(f"Read as {format}: {some(paths, 3)}")


def _tell_columns(read: Sequence[Outcome], verbose: bool, in_full: bool) -> None:
    """Tables with the same decisions are told once."""
    alike: dict[int, tuple[TableDecisions, list[str]]] = {}
    known: dict[tuple[Decision, ...], int] = {}
    for outcome in read:
        for table in outcome.decisions:
            # Files of one header share one tuple, which spares comparing them.
            key = (
                id(table.columns) if id(table.columns) in alike else known.setdefault(table.columns, id(table.columns))
            )
            alike.setdefault(key, (table, []))[1].append(_short(outcome.path))
    limit = None if verbose else _LISTED if in_full else _LISTED_OF_A_KIND
    for table, paths in list(alike.values())[:limit]:
        place = some(list(dict.fromkeys(paths)), 1) + (f" ({table.title})" if table.title and len(paths) == 1 else "")
        if in_full:
            say("\n  ".join([f"Columns of {place}:", *_in_full(table.columns)]))
        else:
            brief = [f"{column.header} → {column.result}" for column in table.columns]
            say(f"Columns of {place}: {some(brief, _COLUMNS_IN_A_LINE)}.")
    if limit and len(alike) > limit:
        say(f"Columns of {counted(len(alike) - limit, 'more table')}: --verbose shows them.")
    _tell_path_labels([outcome for outcome in read if outcome.path_labels], in_full, limit)


def _tell_path_labels(labelled: Sequence[Outcome], in_full: bool, limit: int | None) -> None:
    lines = [f"{_short(outcome.path)} → {outcome.labels_of_path}" for outcome in labelled]
    if in_full:
        _list("Labels from paths:", lines, limit)
    elif lines:
        say(f"Labels from paths: {lines[0]}" + f", and so on for {len(lines) - 1} more" * (len(lines) > 1) + ".")


def _in_full(columns: Sequence[Decision]) -> list[str]:
    rows = [(c.header, c.result + (f", from {c.unit}" if _is_converted(c) else "")) for c in columns]
    widths = [min(max(map(len, cells)), 40) for cells in zip(*rows, strict=True)]
    return [
        f"{header:<{widths[0]}}  → {result:<{widths[1]}}  {column.reason}"
        for (header, result), column in zip(rows, columns, strict=True)
    ]


def _is_converted(column: Decision) -> bool:
    stored = metric(column.name).unit
    return column.unit not in (None, stored and stored.symbol)


def _tell(outcomes: Sequence[Outcome], verbose: bool) -> None:
    """The quiet news first and the faults last, next to the table, where they will be seen."""
    limit = None if verbose else _LISTED
    read = [outcome for outcome in outcomes if outcome.fate is Fate.READ]
    passed = [o for o in outcomes if o.fate is Fate.NOT_RECOGNISED and not o.is_fault]
    quiet = [outcome for outcome in passed if outcome.holds_no_results]
    if verbose:
        _list_by_reason("Passed over", [(o.reason, o.path) for o in quiet], None)
    elif quiet:
        say(f"Passed over {counted(len(quiet), 'file')} with no sign of results; --verbose lists them.")
    copies = [joined([f"{_short(o.path)}:", o.reason]) for o in outcomes if o.fate is Fate.DUPLICATE]
    _list("Duplicates, which add no rows:", copies, limit)
    _list_by_reason("Note", [(message, o.path) for o in read for message in o.messages], limit)
    _list_by_reason("Not read", [(o.reason, o.path) for o in passed if not o.holds_no_results], limit, "yellow")
    for outcome in read:
        if outcome.problems:
            # A line that says OOM in a value's place counts as bad, but is stored, as a failed run.
            verb = "found" if outcome.failed_runs else "skipped"
            warn(f"{_short(outcome.path)}: {verb} {counted(outcome.skipped_lines, 'bad line')}")
            for problem in outcome.problems[: None if verbose else _PROBLEMS]:
                warn(f"  {problem}")
    for outcome in outcomes:
        if outcome.is_fault:
            say(_sentence(f"{outcome.fate.capitalize()}: {_short(outcome.path)}:", outcome.reason), "red")


def _next_command(read: Sequence[Outcome]) -> list[str]:
    """A speed if there is one, else a metric with a direction, and of those one that many files have."""
    counts = Counter(name for outcome in read for name in outcome.metrics)
    if not counts and any(outcome.has_layers for outcome in read):
        return ["layers"]
    if not counts:
        return ["sql", "SELECT experiment, model, device, status FROM runs"]
    telling = [name for name in counts if metric(name).better and not metric(name).secondary]
    names = [name for name in telling if metric(name).is_speed] or telling or list(counts)
    most = max(counts[name] for name in names)
    name = in_order(name for name in names if 2 * counts[name] >= most)[0]
    return ["best"] if name == "mean_cost_s" else ["stats", "--metric", name]


def _print_totals(outcomes: Sequence[Outcome]) -> None:
    rows, read = [], [outcome for outcome in outcomes if outcome.fate is Fate.READ]
    for format in sorted({outcome.format or "" for outcome in read}):
        facts = [(1, o.runs, o.failed_runs, o.skipped_lines) for o in read if o.format == format]
        rows.append([f"read as {format}", *(f"{sum(column):,}" for column in zip(*facts, strict=True))])
    fates = Counter(outcome.fate for outcome in outcomes)
    rows += [[str(fate), f"{fates[fate]:,}", "", "", ""] for fate in Fate if fate is not Fate.READ or not read]
    print_table(["outcome", "files", "runs", "failed runs", "bad lines"], rows, [False, True, True, True, True])


def _list_by_reason(title: str, items: Sequence[tuple[str, str]], limit: int | None, colour: str | None = None) -> None:
    """A reason may quote its file, so that thousands differ only in that. Past a few, such files are only named."""
    by_reason = defaultdict(list)
    for reason, path in items:
        by_reason[reason].append(_short(path))
    kinds: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    for reason, paths in by_reason.items():
        kinds[re.sub(r"\d+", "", reason[: 2 * _KIND_CHARS])[:_KIND_CHARS]].append((reason, paths))
    for reasons in kinds.values():
        shown = _LISTED_OF_A_KIND if limit else len(reasons)
        for reason, paths in reasons[:shown]:
            if len(paths) == 1:
                say(_sentence(f"{title}: {paths[0]}:", reason), colour)
            else:
                heading = _sentence(f"{title}, {len(paths):,} files:", reason)
                _list(heading, paths, limit and _LISTED_OF_A_KIND, colour)
        others = [path for _, paths in reasons[shown:] for path in paths]
        _list(f"{title}, {counted(len(others), 'more file')} like those:", others, limit, colour)


def _sentence(start: str, reason: str) -> str:
    return Phrase("{} {}{}", start, reason, "" if reason.endswith(".") else ".")


def _list(title: str, lines: Sequence[str], limit: int | None, colour: str | None = None) -> None:
    if lines:
        more = [f"... and {len(lines) - limit:,} more; --verbose lists them"] if limit and len(lines) > limit else []
        say(joined([title, *lines[:limit], *more], "\n  "), colour)


def _short(path: str) -> str:
    return path.removeprefix(os.getcwd() + os.sep)
