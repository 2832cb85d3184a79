"""The order of runs: by git's first parents, else the commit's date, else `started_at`, else the order of reading."""

from __future__ import annotations

import heapq
import re
from collections import Counter, defaultdict
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from benchlake.analysis.history.reach import commit_column
from benchlake.analysis.history.repository import KnownCommit, known_commits
from benchlake.analysis.scope import Scope
from benchlake.git import GitError
from benchlake.notices import Notice, Option, Phrase, counted

ORDER = Phrase("Give their repository as {}, or give each commit a date.", Option("repo"))

# Where the parameter names another commit than the working folder's, what env says of that one is not about this.
_FACTS = """
SELECT run_id, if(own, hash, NULL) AS hash, coalesce(own AND (env->>'git_dirty') = 'true', false) AS dirty,
       try_cast(coalesce(if(own, env->>'git_commit_time', NULL), params->>'commit_time', params->>'commit_date')
                AS TIMESTAMPTZ).epoch_us().make_timestamp() AS committed_at,
       coalesce(if(own, env->>'git_subject', NULL), params->>'subject', params->>'commit_message',
                env->>'subject', env->>'commit_message', env->>'message').split_part(chr(10), 1) AS subject
FROM (SELECT run_id, env, params, env->>'git_commit' AS hash,
             starts_with(lower(hash), lower(coalesce(params->>'commit', hash))) AS own
      FROM runs SEMI JOIN chosen USING (run_id) WHERE env::VARCHAR != '{}' OR regexp_matches(params, 'commit_|subject'))
"""
_LONGEST_JOB = timedelta(hours=12)
_NUMBER = re.compile(r"[0-9a-f]{7,}|([0-9]+)")  # in a file's name, and not in a hash
_HASH = r"[0-9a-f]{7,}(-[0-9a-f]{4,})*"  # in a file's name, where it may be a UUID
_LEAST_HASH = 10**6
_AS_READ = "in the order of reading, with the first taken for the oldest, since no dates tell them apart"
_KNOWN = {"point": pl.String(), "hash": pl.String(), "depth": pl.Int64(), "time": pl.Datetime(), "title": pl.String()}


@dataclass(frozen=True)
class Timeline:
    """`points` has a row for each `place`, from 0: its `commit`, `date`, `subject`, `dirty`, its `rank`
    among these commits, and its `depth` in git.

    A point is a commit, a commit with unsaved changes or, where `commit` is NULL, a date. Those come last.
    `runs` has the `run_id` and `place` of each run that has one, failed or not. The parameter `column` names commits.
    `may_be_reversed` says that only the rows of one file order the commits, so either end may be the newest.
    """

    column: str | None
    points: pl.DataFrame
    runs: pl.DataFrame
    notices: list[Notice]
    may_be_reversed: bool


def timeline(scope: Scope, repo: Path | None, others: pl.DataFrame | None = None) -> Timeline:
    """Without a `repo`, the working folder is asked. `others` are more runs to place."""
    column = commit_column(scope)
    point = (pl.col(column) if column else pl.lit(None)).cast(pl.String)
    failed = scope.failed_runs.join(scope.runs, "model", "semi", nulls_equal=True).join(scope.runs, "run_id", "anti")
    needed = ("run_id", "source_id", "model", "host", "device", "params", "started_at", "path", point.alias("point"))
    parts = [part.select(needed) for part in (scope.runs, failed, others) if part is not None]
    runs = _by_file_number(pl.concat(parts).sort("run_id"))
    facts = scope.lake.frame(_FACTS, chosen=runs.select("run_id"))
    runs = runs.join(facts, "run_id", how="left", maintain_order="left").with_columns(pl.col("dirty").fill_null(False))
    by_commit = pl.col("point").drop_nulls().n_unique().over("model") > 1
    named = runs.filter(by_commit).drop_nulls("point")
    of_commits, on_commits, notices, as_read = _commits(named, repo)
    firsts = named.unique("point", keep="first") if as_read else named.clear()
    if _are_read_by_hash(firsts, scope):
        message = f"The {firsts.height:,} commits have no order: they have no dates, and hashes name their files."
        of_commits, on_commits, notices = of_commits.clear(), on_commits.clear(), [Notice("no_order", message, ORDER)]
    of_dates, on_dates = _dates(runs.filter(~by_commit).drop_nulls("started_at"), of_commits.height)
    points = pl.concat([of_commits, of_dates], how="diagonal")
    if points.height and (lost := runs.filter(by_commit & pl.col("point").is_null()).height):
        notices.append(Notice("no_commit", f"Left out: {counted(lost, 'run')} with no commit."))
    if points.height and (lost := runs.filter(~by_commit & pl.col("started_at").is_null()).height):
        notices.append(Notice("no_date", f"Left out: {counted(lost, 'run')} with no date and no other commit."))
    return Timeline(column, points, pl.concat([on_commits, on_dates]), notices, firsts["source_id"].n_unique() == 1)


def _are_read_by_hash(runs: pl.DataFrame, scope: Scope) -> bool:
    """Whether most came in one call with files whose names differ only in a hash, and so in the alphabet's order."""
    if runs.is_empty():
        return False
    path, alike = pl.col("path"), ("call", "stem")
    calls = scope.lake.frame("SELECT source_id, details->>'call' AS call FROM stored.sources")
    runs = runs.join(calls, "source_id").with_columns(stem=path.str.replace_all(_HASH, "#"))
    # A date or a time stamp looks like a hash, but differs from the next in its digits alone.
    are_hashes = path.str.replace_all("[0-9]+", "#").n_unique().over(alike) > 1
    return bool(runs.select((are_hashes & pl.col("call").is_not_null()).mean()).item() > 0.5)


def _by_file_number(runs: pl.DataFrame) -> pl.DataFrame:
    """Files whose names differ only in numbers are read as text sorts, with night10 before night2. This undoes that."""
    paths = runs["path"].drop_nulls().unique(maintain_order=True).to_list()
    alike = defaultdict(list)
    for path in paths:
        alike[_NUMBER.sub(lambda match: "#" if match[1] else match[0], path)].append(path)
    order = {path: place for place, path in enumerate(paths)}
    is_moved = False
    for own in alike.values():
        counted_up = sorted(own, key=lambda path: [int(digits) for digits in _NUMBER.findall(path) if digits])
        if counted_up != sorted(own):
            order |= zip(counted_up, [order[path] for path in own], strict=True)
            is_moved = True
    return runs.sort(pl.col("path").replace_strict(order, default=None), maintain_order=True) if is_moved else runs


def _dates(runs: pl.DataFrame, first: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Runs that follow one another are one job, and so one point, until something is measured again."""
    runs = runs.sort("started_at", "run_id")
    dates: list[datetime] = []
    places, seen = [], dict[int, datetime]()
    for work, started in runs.select(pl.struct("model", "host", "device", "params").rank("dense"), "started_at").rows():
        if not dates or started - dates[-1] >= _LONGEST_JOB or seen.get(work, started) != started:
            dates.append(started)
            seen = {}
        seen[work] = started
        places.append(first + len(dates) - 1)
    points = pl.DataFrame({"date": dates}, {"date": pl.Datetime("us")})
    points = points.with_columns(place=pl.int_range(pl.len()) + first, dirty=False)
    return points, runs.select("run_id", place=pl.Series(places, dtype=pl.Int64))


def _commits(runs: pl.DataFrame, repo: Path | None) -> tuple[pl.DataFrame, pl.DataFrame, list[Notice], bool]:
    """Also says whether nothing but the order of reading places them."""
    commits = runs.group_by("point", maintain_order=True).agg(
        commit=pl.coalesce(pl.col("hash").drop_nulls().first(), pl.first("point")),
        date=pl.coalesce(pl.min("committed_at"), pl.min("started_at")),
        subject=pl.col("subject").drop_nulls().first(),
        is_committed=pl.col("committed_at").count() > 0,
    )
    commits, order = _by_date(commits, runs)
    known = _ask_git(repo, commits["commit"].to_list())
    found = pl.DataFrame([(name, *astuple(commit)) for name, commit in known.items()], _KNOWN, orient="row")
    commits = commits.join(found.rename({"point": "commit"}), "commit", how="left", maintain_order="left")
    aside = pl.col("hash").is_not_null() & pl.col("depth").is_null()
    notices = _on_order(commits.filter(aside).height, commits["hash"].null_count(), commits.height, repo, order)
    commits = _by_git(commits.filter(~aside))
    commits = commits.with_columns(date=pl.coalesce("time", "date"), subject=pl.coalesce("title", "subject"))
    # A tag and a hash may name one commit.
    commits = commits.with_columns(rank=pl.int_range(pl.len())).with_columns(
        rank=pl.min("rank").over(pl.coalesce("hash", "point")).rank("dense").cast(pl.Int64)
    )
    placed = runs.select("run_id", "point", "dirty").join(commits, "point")
    placed = placed.with_columns(place=(2 * pl.col("rank") + pl.col("dirty")).rank("dense").cast(pl.Int64) - 1)
    points = placed.sort("place", "point").unique("place", keep="first", maintain_order=True)
    return (
        points.select("place", "commit", "date", "subject", "dirty", "depth", "rank"),
        placed.select("run_id", "place"),
        notices,
        order == _AS_READ and 2 * commits["depth"].count() < commits.height,
    )


def _ask_git(repo: Path | None, names: list[str]) -> dict[str, KnownCommit]:
    try:
        return known_commits(repo or Path(), names) if names or repo else {}
    except GitError:
        if repo:
            raise
        return {}


def _on_order(aside: int, unknown: int, count: int, repo: Path | None, order: str) -> list[Notice]:
    found = []
    if aside:
        found.append(Notice("side_branch", f"Left out: {counted(aside, 'commit')} on other branches.", level="info"))
    if unknown and (repo or unknown < count):
        message = f"The repository lacks {unknown:,} of the {count:,} commits, so those are {order}."
        found.append(Notice("unknown_commits", message, "Fetch its whole history."))
    elif unknown:
        remedy = Phrase("For git's order, give its folder as {}.", Option("repo"))
        found.append(Notice("order", f"The commits are {order}.", remedy, level="info"))
    return found


def _by_date(commits: pl.DataFrame, runs: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """Also says which order that is. A commit with no date stays beside those that were read with it."""
    dates = "their dates" if commits["is_committed"].any() else "the dates of measuring"
    order = f"in the order of {dates}"
    if commits["date"].null_count() or commits["date"].n_unique() < commits.height:
        if _are_counted(numbers := commits["point"].cast(pl.Int32, strict=False)):
            return commits[numbers.arg_sort()], "in the order of their numbers"
        commits = commits[_as_read(commits["point"].to_list(), runs)]
        moves = commits["date"].drop_nulls().diff().dt.total_microseconds().sign()
        commits = commits.reverse() if (moves.sum() or 0) < 0 else commits  # listed as `git log` does, newest first
        if commits["date"].drop_nulls().n_unique() > 1:
            order += ", and of reading where those are equal or missing"
        else:
            order = _AS_READ
    return commits.sort(pl.col("date").forward_fill().backward_fill(), maintain_order=True), order


def _are_counted(numbers: pl.Series) -> bool:
    """A short hash may be all digits, but hashes are scattered over all that so many digits can hold."""
    if numbers.is_empty() or numbers.has_nulls():
        return False
    lowest, highest = numbers.sort()[[0, -1]]
    return bool(highest < _LEAST_HASH or lowest > 0.75 * highest or highest - lowest < _LEAST_HASH / 2)


def _as_read(names: list[str], runs: pl.DataFrame) -> list[int]:
    """An order of `names` that keeps each benchmark's own, so that a commit which the first one lacks is not last."""
    numbers = {name: number for number, name in enumerate(names)}
    pairs = runs.select(pl.col("point").shift().over("model", "host", "device").alias("older"), "point")
    later, waiting = defaultdict(list), Counter[int]()
    for older, newer in pairs.filter(pl.col("older") != pl.col("point")).unique().iter_rows():
        later[numbers[older]].append(numbers[newer])
        waiting[numbers[newer]] += 1
    # Where benchmarks disagree, every commit that is left waits for another, and the first one read goes next.
    queue = [(waiting[number] > 0, number) for number in range(len(names))]
    heapq.heapify(queue)
    order: dict[int, None] = {}
    while queue:
        if (number := heapq.heappop(queue)[1]) not in order:
            order[number] = None
            for newer in later[number]:
                waiting[newer] -= 1
                if not waiting[newer]:
                    heapq.heappush(queue, (False, newer))
    return list(order)


def _by_git(commits: pl.DataFrame) -> pl.DataFrame:
    """From commits in the order of their dates. One that git lacks follows the deepest that is older than it."""
    return commits.sort(pl.coalesce("depth", pl.col("depth").fill_null(0).cum_max()), maintain_order=True)
