"""Arm Compute Library: the `graph_*_2` programs that build and run a graph, and the stock `benchmark_graph_*`.

Both kinds exit 0 when they fail, so it is their output that decides. A graph that cannot have the GPU takes the CPU
without a word.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

from benchlake.bench import options
from benchlake.bench.errors import StepFailed
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.programs.runner import ProgramRunner, as_log, printed
from benchlake.bench.runner import Cell, RunnerSetup, Step, StepValues, grid, model_names, single_values
from benchlake.bench.settings import SweepSettings
from benchlake.errors import UsageError
from benchlake.ingest import formats
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.acl import console, stock_json, stock_pretty
from benchlake.ingest.refusals import BadFile
from benchlake.lake.records import Param, Run
from benchlake.notices import Option, Phrase

_GRID = (10, 20, 30, 40, 50)
_FLAGS = {"CPU": ["--cpu"], "GPU": ["--gpu"], "CPU+GPU": ["--cpu", "--gpu"]}
_TARGETS = {"CPU": "NEON", "GPU": "CL"}
_NO_OPENCL = re.compile(rb"Couldn't find any .*OpenCL librar|CL_DEVICE_VERSION *= *Unavailable")
# The library holds its version as text, which a stock program prints. Built with OpenCL, it also names a device.
_VERSION, _CL_DEVICE = "arm_compute_version=", "CL_DEVICE_VERSION"
_NOT_BUILT_IN = "it was built without OpenCL, and so runs on the CPU whatever it is asked. Build with opencl=1"


@dataclass(frozen=True, kw_only=True)
class Acl(ProgramRunner):
    """Sweep Arm Compute Library programs, here or on a board."""

    name = "acl"
    example = "./graph_alexnet_2 --library-path build/release --ssh hikey"
    defaults = SweepSettings(rounds=1, pause_s=5.0, timeout_s=3600.0)

    programs: Annotated[Sequence[str], options.arguments("graph_*_2 or stock benchmark_graph_* programs.")]
    devices: Annotated[
        Sequence[str], options.choices("CPU, GPU or CPU+GPU. By default, all that apply.", "device", list(_FLAGS))
    ] = ()
    builds: Annotated[
        Sequence[int], options.counts("graph_*_2: builds of the graph. By default, 10,20,30,40,50.", "n")
    ] = ()
    runs: Annotated[Sequence[int], options.counts("graph_*_2: runs of each build. By default, the same.", "i")] = ()
    threads: Annotated[Sequence[int], options.counts("Stock programs: CPU threads.")] = ()
    calls: Annotated[int, options.number("Stock programs: timed calls in a round.", 1)] = 64
    library_path: Annotated[str | None, options.text("The folder of libarm_compute.so.", "DIR")] = None

    def cells(self) -> list[Cell]:
        self._check_options()
        cells, libraries = [], self.library_path.split(":") if self.library_path else []
        for program, model in model_names(self.programs, keep_suffix=True).items():
            if _is_stock(program):
                axes = {"device": self.devices or list(_TARGETS), "threads": self.threads}
            else:
                axes = {"device": self.devices or list(_FLAGS), "n": self.builds or _GRID, "i": self.runs or _GRID}
            for params in grid(axes):
                cell = Cell(model, params.pop("device"), params, (), [program], libraries)
                cells.append(replace(cell, command=self.site.spelt(self._command(cell))))
        return cells

    def pinned(self) -> dict[str, Param]:
        calls = {"calls": self.calls} if any(map(_is_stock, self.programs)) else {}
        return {"library_path": self.library_path or "", **calls}

    def start(self) -> RunnerSetup:
        return RunnerSetup(self.site.survey(self.programs))

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        cell, stock = step.cell, _is_stock(step.cell.files[0])
        if cell.device != "CPU" and cell.files[0] in self._without_opencl:
            raise StepFailed(_NOT_BUILT_IN)
        report = [f"--json-file={self.site.report_path(step.scratch)}"] if stock else []
        remedy = Phrase("If it lacks a library, give the folder of libarm_compute.so as {}", Option("library_path"))
        ran = self.run_program([*self._command(cell), *report], step, meters, remedy)
        output, errors = printed(step)
        run = self._read_stock(output, step) if stock else _read(output, step, console.READER)
        if cell.device != "CPU" and _NO_OPENCL.search(output + errors):
            raise StepFailed("there is no OpenCL library or device, so the GPU was not used. Install the GPU's driver")
        if cell.device != "CPU" and stock and _VERSION.encode() in output and _CL_DEVICE.encode() not in output:
            raise StepFailed(_NOT_BUILT_IN)
        if run.error is not None or not (run.samples or run.summaries):
            raise StepFailed(run.error or "it printed no time")
        if not stock and (run.device, run.params) != (cell.device, cell.params):
            raise StepFailed(f"it ignored its options, and ran on {run.device} with {run.params}")
        energy = single_values(round_energy_j=ran.joules) if run.samples else []
        params = {**cell.params, **run.params, **meters.params}
        return StepValues(Run(params=params, samples=[*run.samples, *energy], summaries=run.summaries))

    @cached_property
    def _without_opencl(self) -> set[str]:
        """The programs whose library can be found, and has no trace of OpenCL."""
        folders = self.library_path.split(":") if self.library_path else []
        named = [f"{folder}/libarm_compute{part}.so" for folder in folders for part in ("", "_core")]
        with_libraries = ["env", f"LD_LIBRARY_PATH={self.library_path}"] if folders else []
        lacking = set()
        for program in self.programs:
            path = program if os.sep in program else self.site.output(["which", program]).strip() or program
            linked = re.findall(r"libarm_compute\S* => (.+) \(0x", self.site.output([*with_libraries, "ldd", path]))
            files = ["--", path, *(linked or named)]
            is_found = self.site.output(["grep", "-lF", "-e", _VERSION, *files])
            if is_found and not self.site.output(["grep", "-lF", "-e", "clBuildProgram", "-e", _CL_DEVICE, *files]):
                lacking.add(program)
        return lacking

    def _command(self, cell: Cell) -> list[str]:
        program, device = cell.files[0], str(cell.device)
        start = ["env", f"LD_LIBRARY_PATH={self.library_path}", program] if self.library_path else [program]
        if not _is_stock(program):
            return [*start, *_FLAGS[device], f"--n={cell.params['n']}", f"--i={cell.params['i']}"]
        settings = ",".join([f"--target={_TARGETS[device]}", *(f"--{k}={v}" for k, v in cell.params.items())])
        untimed = 1  # the first call
        timing = [f"--iterations={self.calls + untimed}", "--instruments=wall_clock_timer_ms"]
        return [*start, *timing, f"--example_args={settings}"]

    def _read_stock(self, output: bytes, step: Step) -> Run:
        """The report has every call. A failure can break its JSON, and the console then tells what happened."""
        try:
            return _read(self.site.take_report(step.scratch), step, stock_json.READER)
        except StepFailed:
            return _read(output, step, stock_pretty.READER)

    def _check_options(self) -> None:
        stock = [_is_stock(program) for program in self.programs]
        if any(stock) and "CPU+GPU" in self.devices:
            raise UsageError("A stock benchmark_graph_* program runs on CPU or GPU, and not on both at once.")
        if all(stock) and (self.builds or self.runs):
            cause = Phrase("{} and {} are for graph_*_2 programs.", Option("n"), Option("i"))
            raise UsageError(cause, Phrase("A stock benchmark_graph_* takes {}.", Option("calls")))
        if not any(stock) and self.threads:
            cause = Phrase("{} is for stock benchmark_graph_* programs.", Option("threads"))
            raise UsageError(cause, "A graph_*_2 program always uses 4.")


def _is_stock(program: str) -> bool:
    return os.path.basename(program).startswith("benchmark_")


def _read(output: bytes, step: Step, reader: Reader) -> Run:
    try:
        runs = list(formats.read(reader, as_log(output, step)))
    except BadFile as error:
        raise StepFailed(
            "it printed no time. Only graph_*_2 and benchmark_graph_* programs do; `bench cmd` times any other"
        ) from error
    return next((run for run in runs if run.error is not None), runs[0])
