"""`benchlake bench history` and `benchlake bench bisect`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from benchlake.bench import options
from benchlake.bench.past.command import BuiltCommand
from benchlake.bench.past.ranges import UserRepository
from benchlake.bench.runner import limit_cells
from benchlake.bench.settings import SweepSettings
from benchlake.cli.answers import finish
from benchlake.cli.bench.runners import DryRunOption, with_options_of
from benchlake.cli.messages import progress_bar, say, warn
from benchlake.cli.options import (
    DEFAULT_LAKE,
    INTERRUPTED,
    Format,
    FormatOption,
    LakeOption,
    ThresholdOption,
    WarmupOption,
    WhereOption,
)
from benchlake.cli.output import print_rows
from benchlake.notices import counted, some

if TYPE_CHECKING:
    from benchlake.bench.past.bench import PastBench, PastWork

commands = typer.Typer(add_completion=False)

_Range = Annotated[str, typer.Argument(metavar="RANGE", help="Such as v1.2..main or HEAD~20.. Both ends are measured.")]


@commands.command(epilog="Example: benchlake bench history HEAD~20.. --build make -- ./build/infer net.onnx")
@partial(with_options_of, BuiltCommand)
def history(
    revisions: _Range,
    *,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Only every Nth commit, and the newest.")] = 1,
    dry_run: DryRunOption = False,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
    **typed: Any,
) -> None:
    """Measure a program at past commits, each in a worktree of its own."""
    from benchlake.cli.bench.results import print_results

    work = _work(revisions, typed, every)
    limit_cells(len(work.commits) * len(work.asked.cells()))
    if dry_run:
        _list(work, format)
        return
    with _bench(work, "history", lake) as bench:
        sources = bench.measure_all()
    print_results(lake, [source for own in sources.values() for source in own], format, work.commits)
    if failed := [commit.short for commit in work.commits if commit in bench.failed]:
        warn(f"{counted(len(failed), 'commit')} failed, and the lake has the errors: {some(failed)}.")
    say("`benchlake history` finds the commits at which a metric changed.")


@commands.command(epilog="Example: benchlake bench bisect v1.2..main --build make -- ./build/infer net.onnx")
@partial(with_options_of, BuiltCommand)
def bisect(
    revisions: _Range,
    *,
    metric: Annotated[
        str | None,
        typer.Option(metavar="M", help="What got worse. By default, what the program prints, else total_time_s."),
    ] = None,
    where: WhereOption = None,
    statistic: Annotated[
        str | None, typer.Option(metavar="mean|median|pNN", help="What to compare. By default, the mean.")
    ] = None,
    threshold: ThresholdOption = None,
    higher_is_better: Annotated[
        bool | None,
        typer.Option("--higher-is-better/--lower-is-better", help="By default, as `lake metric` lists."),
    ] = None,
    warmup: WarmupOption = 0,
    dry_run: DryRunOption = False,
    lake: LakeOption = DEFAULT_LAKE,
    format: FormatOption = Format.TABLE,
    **typed: Any,
) -> None:
    """Find the commit that slowed a program. Your checkout stays as it is."""
    from benchlake.api import bisecting

    work = _work(revisions, typed)
    question = bisecting.BisectQuestion(metric, where, statistic, threshold, higher_is_better, warmup)
    question.check(work, lake)
    if dry_run:
        _list(work, format)
        return
    with _bench(work, "bisect", lake) as bench:
        result = bisecting.bisect(bench, question)
    print_rows(result.table, format, result.readable)
    finish(result.notices)


def _work(revisions: str, typed: Mapping[str, Any], every: int = 1) -> "PastWork":
    from benchlake.bench.past.bench import PastWork

    asked, settings = options.build(BuiltCommand, typed), options.build(SweepSettings, typed)
    asked.check()
    repository = UserRepository.around(Path.cwd())
    commits = repository.commits(revisions, warn)
    return PastWork(asked, settings, repository, [*commits[:-1:every], commits[-1]])


def _list(work: "PastWork", format: Format) -> None:
    from benchlake.cli.bench.running import list_cells

    list_cells([work.whole_job()], format)


@contextmanager
def _bench(work: "PastWork", kind: str, lake: Path) -> Iterator["PastBench"]:
    from benchlake.bench.past.bench import Onlooker

    experiment = work.experiment(kind)
    say(f"Lake: {lake.absolute()}\nExperiment: {experiment}")
    try:
        with work.bench(lake, experiment, Onlooker(say, cache(warn), partial(progress_bar, animated=False))) as bench:
            yield bench
    except KeyboardInterrupt:
        warn("Stopped. What was finished is in the lake. To go on, give the same command.")
        raise typer.Exit(INTERRUPTED) from None
