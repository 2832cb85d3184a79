"""Carrying out a request: the checks, the progress bar, and what is said at the end."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import cache
from os import urandom

import polars as pl
import typer

from benchlake.bench.job import Job
from benchlake.bench.runner import limit_cells
from benchlake.bench.sweep import Sweep, refuse_overlap
from benchlake.cli.bench.results import print_results
from benchlake.cli.bench.shared import Request
from benchlake.cli.messages import say, warn
from benchlake.cli.options import INTERRUPTED, Format
from benchlake.cli.output import print_rows
from benchlake.lake.labels import to_json
from benchlake.notices import counted


def fulfil(request: Request) -> None:
    limit_cells(sum(len(job.layout()[0]) for job in request.jobs))
    if request.dry_run:
        _list_cells(request.jobs, request.format)
        return
    new_name = f"bench-{datetime.now():%Y%m%d-%H%M%S}-{urandom(2).hex()}"
    warn_once = cache(warn)
    with ExitStack() as stack:
        sweeps = [Sweep(job, request.lake, job.experiment or new_name, warn_once) for job in request.jobs]
        say(f"Lake: {request.lake.absolute()}")
        for sweep in sweeps:
            stack.enter_context(closing(sweep)).prepare()
            if sweep is not sweeps[0]:  # its runtime would sit in memory while the others are measured
                sweep.close()
        refuse_overlap(sweeps)
        experiments = ", ".join(dict.fromkeys(sweep.place.experiment for sweep in sweeps))
        say(f"Experiment: {experiments}")
        try:
            for sweep in sweeps:
                _run(sweep)
        except KeyboardInterrupt:
            again = "" if all(job.experiment for job in request.jobs) else f" with --experiment {new_name}"
            warn(f"Stopped. What was finished is in the lake. To go on, give the same command{again}.")
            raise typer.Exit(INTERRUPTED) from None
    print_results(request.lake, [source for sweep in sweeps for source in sweep.source_ids()], request.format)
    if failed := sum(len(sweep.failures) for sweep in sweeps):
        say(f"{counted(failed, 'cell')} failed. The same command with --experiment {experiments} tries again.", "red")
        raise typer.Exit(1)


def _run(sweep: Sweep) -> None:
    runner, missing = sweep.job.runner, len(sweep.cells) * sweep.steps - sweep.reused
    reused = f"; reused {counted(sweep.reused, runner.step_name)} from the lake" if sweep.reused else ""
    say(f"{runner.tool}: {counted(len(sweep.cells), 'cell')}, {counted(missing, runner.step_name)} to measure{reused}.")
    with _progress(runner.tool, missing) as advance:
        sweep.run(advance)


@contextmanager
def _progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar that is drawn only when told to, between steps: one with a thread of its own would disturb them."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console, whole_sweep_s = Console(stderr=True), 10**6
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, speed_estimate_period=whole_sweep_s
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.update(task, advance=1, refresh=True)


def _list_cells(jobs: Sequence[Job], format: Format) -> None:
    rows, pauses_s = [], 0.0
    for job in jobs:
        cells, steps = job.layout()
        pauses_s += job.pause_s * (len(cells) * steps - 1)
        for cell in cells:
            labels = {"tool": job.runner.tool, "model": cell.model, "device": cell.device}
            counts = {f"{job.runner.step_name}s": steps}
            rows.append(labels | {"params": to_json(cell.params)} | counts | {"command": shlex.join(cell.command)})
    print_rows(pl.DataFrame(rows, infer_schema_length=None), format)
    pauses = f", with {pauses_s:,.0f} s of pauses" if pauses_s else ""
    say(f"{counted(len(rows), 'cell')}{pauses}. This is a dry run: nothing was measured.")
