"""Carrying out a request: the checks, the progress bar, and what is said at the end."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from functools import cache
from os import urandom

import polars as pl
import typer

from benchlake.bench.job import Job
from benchlake.bench.runner import limit_cells
from benchlake.bench.sweep import MAX_IDLE_WORKERS, SweepLoop, refuse_overlap, run_in_turn
from benchlake.cli.bench.request import BenchRequest
from benchlake.cli.bench.results import print_results
from benchlake.cli.messages import progress_bar, say, warn
from benchlake.cli.options import INTERRUPTED, Format
from benchlake.cli.output import print_rows
from benchlake.lake.labels import to_json
from benchlake.notices import counted


def fulfil(request: BenchRequest) -> None:
    limit_cells(sum(len(job.schedule()[0]) for job in request.jobs))
    if request.dry_run:
        list_cells(request.jobs, request.format)
        return
    new_name = f"bench-{datetime.now():%Y%m%d-%H%M%S}-{urandom(2).hex()}"
    warn_once = cache(warn)
    with ExitStack() as stack:
        sweeps = [SweepLoop(job, request.lake, job.settings.experiment or new_name, warn_once) for job in request.jobs]
        say(f"Lake: {request.lake.absolute()}")
        for place, sweep in enumerate(sweeps):
            stack.enter_context(closing(sweep)).prepare()
            if place >= MAX_IDLE_WORKERS:
                sweep.close()
        refuse_overlap(sweeps)
        experiments = ", ".join(dict.fromkeys(sweep.experiment for sweep in sweeps))
        say(f"Experiment: {experiments}")
        try:
            _run(sweeps)
        except KeyboardInterrupt:
            again = "" if all(job.settings.experiment for job in request.jobs) else f" with --experiment {new_name}"
            warn(f"Stopped. What was finished is in the lake. To go on, give the same command{again}.")
            raise typer.Exit(INTERRUPTED) from None
    print_results(request.lake, [source for sweep in sweeps for source in sweep.source_ids().values()], request.format)
    if any(sweep.job.runner.profiles for sweep in sweeps):
        say("`benchlake layers` shows the profiles.")
    if failed := sum(len(sweep.failures) for sweep in sweeps):
        say(f"{counted(failed, 'cell')} failed. The same command with --experiment {experiments} tries again.", "red")
        raise typer.Exit(1)


def _run(sweeps: Sequence[SweepLoop]) -> None:
    for sweep in sweeps:
        tool, step = sweep.job.runner.tool, sweep.job.runner.step_name
        reused = f"; reused {counted(sweep.reused, step)} from the lake" if sweep.reused else ""
        say(f"{tool}: {counted(len(sweep.cells), 'cell')}, {counted(sweep.missing, step)} to measure{reused}.")
    tools = dict.fromkeys(sweep.job.runner.tool for sweep in sweeps)
    with progress_bar(", ".join(tools), animated=False) as progress:
        run_in_turn(sweeps, progress)


def list_cells(jobs: Sequence[Job], format: Format) -> None:
    rows, pauses_s = [], 0.0
    for job in jobs:
        cells, steps = job.schedule()
        pauses_s += job.settings.pause_s * (len(cells) * steps - 1)
        for cell in cells:
            labels = {"tool": job.runner.tool, "model": cell.model, "device": cell.device}
            counts = {f"{job.runner.step_name}s": steps}
            rows.append(labels | {"params": to_json(cell.params)} | counts | {"command": shlex.join(cell.command)})
    print_rows(pl.DataFrame(rows, infer_schema_length=None), format)
    pauses = f", with {pauses_s:,.0f} s of pauses" if pauses_s else ""
    say(f"{counted(len(rows), 'cell')}{pauses}. This is a dry run: nothing was measured.")
