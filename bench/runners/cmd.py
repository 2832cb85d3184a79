"""Any program: its wall time, peak memory and energy, and the values that it prints."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchlake.bench.meters.window import Windows
from benchlake.bench.programs.runner import ProgramRunner, as_log, printed
from benchlake.bench.runner import Cell, Failed, Measured, Ready, Step, grid, single_values
from benchlake.errors import UsageError
from benchlake.ingest import formats, spelling, text
from benchlake.ingest.options import Labels
from benchlake.ingest.reader import BadFile, Declined
from benchlake.lake.labels import param_value
from benchlake.lake.records import Param, Run, Samples

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_SCRIPTS = (".py", ".sh")
# Arguments that are part of what is measured. Any other file may well be one that the program writes.
_INPUTS = (*_SCRIPTS, ".onnx", ".tflite", ".xml")


@dataclass(frozen=True)
class Extraction:
    typed: str
    measure: spelling.Measure
    pattern: re.Pattern[str]

    @classmethod
    def parse(cls, typed: str) -> Extraction:
        target, _, regex = typed.partition("=")
        try:
            pattern = re.compile(regex, re.MULTILINE)
        except re.error as error:
            raise UsageError(f"--extract {typed}: the pattern is wrong ({error}).") from error
        if not regex or pattern.groups > 1:
            raise UsageError(
                f"--extract takes METRIC:UNIT=REGEX with one group around the number, as in "
                f"'latency_s:ms=took ([0-9.]+)', and not '{typed}'."
            )
        return cls(typed, spelling.measure(target), pattern)

    def samples(self, output: str) -> Samples:
        """A value for each match."""
        try:
            values = [self.measure.stored(spelling.number(found)) for found in self.pattern.findall(output)]
        except ValueError as error:
            raise Failed(f"--extract {self.typed}: {error}") from error
        if not values:
            raise Failed(f"--extract {self.typed} matches nothing in the output")
        return Samples(self.measure.metric, values, iteration=range(len(values)))


@dataclass(frozen=True)
class Command(ProgramRunner):
    """`params` has each parameter's values as typed. `format` names the reader of the output, or is `none`."""

    words: Sequence[str]
    params: Mapping[str, Sequence[str]]
    extractions: Sequence[Extraction] = ()
    model: str | None = None
    device: str | None = None
    format: str | None = None

    tool = "cmd"

    def cells(self) -> list[Cell]:
        if self.format not in (None, "none"):
            formats.named(self.format)
        cells = []
        for choice in grid({name: list(map(param_value, texts)) for name, texts in self.params.items()}):
            words = self._filled(choice)
            inputs = [word.rpartition("=")[2] for word in words[1:] if word.lower().endswith(_INPUTS)]
            script = [word for word in words[1:2] if word.endswith(_SCRIPTS)]
            model = self.model or os.path.basename([*script, *words][0])
            cells.append(Cell(model, self.device, choice, self.site.spelt(words), [words[0], *inputs]))
        return cells

    def pinned(self) -> dict[str, Param]:
        extractions = shlex.join(extraction.typed for extraction in self.extractions)
        return {"the command line": shlex.join(self.words), "--extract": extractions}

    def start(self) -> Ready:
        env = self.site.survey(list(dict.fromkeys(cell.files[0] for cell in self.cells())))
        named = {name for word in self.words for name in _PLACEHOLDER.findall(word)}
        messages = [
            f"Warning: the command has no {{{name}}}, so each value of {name} measures the same thing."
            for name, values in self.params.items()
            if len(values) > 1 and name not in named
        ]
        messages += [
            f"Warning: no --param sets {{{name}}}, so the program gets it as it stands."
            for name in sorted(named - set(self.params))
            if name.isidentifier()
        ]
        return Ready(env, {"GPU": ("ina3221", "nvml")}, messages)

    def measure(self, step: Step, meters: Windows) -> Measured:
        ran = self.run_program(self._filled(step.cell.params), step, meters)
        outputs, messages = printed(step), list[str]()
        whole = text.clean(b"\n".join(outputs).decode(errors="replace"))
        extracted = [extraction.samples(whole) for extraction in self.extractions]
        own = single_values(total_time_s=ran.wall_s, peak_memory_bytes=ran.peak_bytes, energy_j=ran.joules)
        samples = [*(s for s in own if s.metric not in {e.metric for e in extracted}), *extracted]
        others = [] if self.format == "none" else list(self._read(outputs, step, messages))
        if error := next((other.error for other in others if other.error), None):
            raise Failed(f"its output tells of a failure: {error}")
        params = {**step.cell.params, "memory_domain": "process", **meters.params}
        return Measured(Run(params=params, note=ran.note, samples=samples), others, messages)

    def _filled(self, choice: Mapping[str, Param]) -> list[str]:
        """The command with each `{K}` replaced by its value as it was typed: `1e3` and `007` stay so."""
        typed = {name: next(t for t in self.params[name] if param_value(t) == value) for name, value in choice.items()}
        return [_PLACEHOLDER.sub(lambda match: typed.get(match[1], match[0]), word) for word in self.words]

    def _read(self, outputs: Sequence[bytes], step: Step, messages: list[str]) -> Iterator[Run]:
        """The runs in the first of the two streams that a reader knows."""
        labels = Labels(model=self.model, device=self.device, params=dict(step.cell.params))
        problems = []
        for output in filter(bytes.strip, outputs):
            log = as_log(output, step, labels, self.format)
            try:
                reader = formats.recognise(log)
                runs = list(formats.read(reader, log))
            except (Declined, BadFile) as error:
                problems += [] if str(error).startswith((formats.NOT_A_LOG, "it is not")) else [str(error)]
                continue
            messages += [f"The output is read as {reader.name}.", *log.messages, *log.problems[:1]]
            yield from runs
            return
        if self.format:
            raise Failed(f"its output cannot be read as {self.format}: {problems[0] if problems else 'it is empty'}")
        messages += [f"The output was not read: {problem}." for problem in problems]
