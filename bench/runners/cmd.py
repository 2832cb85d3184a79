"""Any program: its wall time, peak memory and energy, and the values that it prints."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from benchlake.bench import cuda, options
from benchlake.bench.errors import StepFailed
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.programs.runner import ProgramRunner, as_log, printed
from benchlake.bench.runner import Cell, RunnerSetup, Step, StepValues, grid, single_values
from benchlake.errors import UsageError
from benchlake.ingest import formats, spelling, text
from benchlake.ingest.options import Labels
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.lake.labels import device_name, pairs, param_value
from benchlake.lake.records import Param, Run, Samples
from benchlake.lake.secrets import MASK, masked, masked_value, masked_words, secrets_in
from benchlake.notices import Option, Phrase

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_SCRIPTS = (".py", ".sh")
# Arguments that are surely part of what is measured, and so are read whole, however large.
_INPUTS = (*_SCRIPTS, ".onnx", ".tflite", ".xml")
# Between these, a path may stand inside an argument: `--input=a.txt`, or `sh -c "sort a.txt | uniq"`.
_BETWEEN_PATHS = re.compile(r"""[\s=,:;@'"<>|&()]+""")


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
            raise UsageError(Phrase("{}: the pattern is wrong ({}).", Option("extract", typed), str(error))) from error
        if not regex or pattern.groups > 1:
            form = "METRIC:UNIT=REGEX with one group around the number, as in 'latency_s:ms=took ([0-9.]+)'"
            raise UsageError(Phrase("{} takes {}, and not '{}'.", Option("extract"), form, typed))
        return cls(typed, spelling.measure(target), pattern)

    def samples(self, output: str) -> Samples:
        """A value for each match."""
        try:
            values = [self.measure.stored(spelling.number(found)) for found in self.pattern.findall(output)]
        except ValueError as error:
            raise StepFailed(Phrase("{}: {}", Option("extract", self.typed), str(error))) from error
        if not values:
            raise StepFailed(Phrase("{} matches nothing in the output", Option("extract", self.typed)))
        return Samples(self.measure.metric, values, iteration=range(len(values)))


@dataclass(frozen=True)
class SweptParam:
    """A parameter, with its values as they were typed."""

    name: str
    texts: Sequence[str]

    @classmethod
    def parse_all(cls, typed: Sequence[str]) -> list[SweptParam]:
        given = pairs(Option("param"), typed)
        if len(given) < len(typed):
            remedy = Phrase("List all its values at once, as in {}.", Option("param", "n=1,2,4"))
            raise UsageError(Phrase("A {} is given twice.", Option("param")), remedy)
        return [cls(name, options.listed(Option("param", name), text)) for name, text in given.items()]

    def as_typed(self, value: Param) -> str:
        """`1e3` and `007` stay so."""
        return next(text for text in self.texts if param_value(text) == value)


@dataclass(frozen=True, kw_only=True)
class Command(ProgramRunner):
    """Measure any program: wall time, peak memory, energy, and the values that it prints."""

    name = "cmd"
    example = "--param level=1,6,9 -- gzip -{level} --stdout --keep weights.bin"

    command: Annotated[Sequence[str], options.arguments("After --: a program and its arguments. No shell reads them.")]
    params: Annotated[
        Sequence[SweptParam],
        options.repeated("Values for {K} in the command.", "K=V1,V2", "param", SweptParam.parse_all),
    ] = ()
    extractions: Annotated[
        Sequence[Extraction],
        options.repeated(
            "A value for each match in the output.",
            "METRIC:UNIT=REGEX",
            "extract",
            lambda typed: [*map(Extraction.parse, typed)],
        ),
    ] = ()
    model: Annotated[str | None, options.text("A label, or {K}. By default, the program's name.", "NAME")] = None
    device: Annotated[str | None, options.text("A label, or {K}. It also chooses the meter.", "NAME")] = None
    format: Annotated[
        str | None, options.text("The output's format, or none. By default, it is found.", "FORMAT", "as_")
    ] = None

    def cells(self) -> list[Cell]:
        if self.format not in (None, "none"):
            formats.named(self.format)
        axes = {param.name: list(map(param_value, param.texts)) for param in self.params}
        cells = list(map(self._cell, grid(axes)))
        if len({cell.name for cell in cells}) < len(cells):
            cause = "Some settings differ only in a secret, which is never stored, so their runs would look the same."
            remedy = Phrase("Measure each in a command of its own, with a label such as {}.", Option("param", "user=a"))
            raise UsageError(cause, remedy)
        return cells

    def pinned(self) -> dict[str, Param]:
        extractions = shlex.join(extraction.typed for extraction in self.extractions)
        return {
            "the command line": shlex.join(masked_words(self.command)),
            "extract": extractions,
            "as_": self.format or "",
        }

    @property
    def meters(self) -> dict[str | None, Sequence[str]]:
        """Which card a program takes is known only where it has no choice: `nvml` is a machine's only one."""
        if self.on_board or all(cell.device != "GPU" for cell in Command.cells(self)):
            return {}
        visible = [] if any("CUDA_VISIBLE_DEVICES" in word for word in self.command) else list(cuda.cards().values())
        return {"GPU": [*(visible[0].meters if len(visible) == 1 else ["ina3221"]), "nvml"]}

    def start(self) -> RunnerSetup:
        cells = self.cells()
        env = self.site.survey(list(dict.fromkeys(cell.files[0] for cell in cells)))
        return RunnerSetup(env, self.meters, self.warnings())

    def warnings(self, *filled_elsewhere: str) -> list[str]:
        named = {name for word in self.command for name in _PLACEHOLDER.findall(word)}.difference(filled_elsewhere)
        messages = [
            f"Warning: the command has no {{{param.name}}}, so each value of {param.name} measures the same thing."
            for param in self.params
            if len(param.texts) > 1 and param.name not in named
        ]
        messages += [
            Phrase("Warning: no {} sets {{{}}}, so the program gets it as it stands.", Option("param"), name)
            for name in sorted(named - {param.name for param in self.params})
            if name.isidentifier()
        ]
        labelled = {name for label in (self.model, self.device) for name in _PLACEHOLDER.findall(label or "")}
        messages += [
            Phrase("Warning: no {} sets {{{}}}, so the label keeps it as it stands.", Option("param"), name)
            for name in sorted(labelled.difference(filled_elsewhere, (param.name for param in self.params)))
        ]
        return messages

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        ran = self.run_program(step.cell.words, step, meters)
        outputs, messages = printed(step), list[str]()
        whole = text.clean(b"\n".join(outputs).decode(errors="replace"))
        extracted = [extraction.samples(whole) for extraction in self.extractions]
        own = single_values(total_time_s=ran.wall_s, peak_memory_bytes=ran.peak_bytes, energy_j=ran.joules)
        samples = [*(s for s in own if s.metric not in {e.metric for e in extracted}), *extracted]
        others = [] if self.format == "none" else list(self._read(outputs, step, messages))
        if error := next((other.error for other in others if other.error), None):
            raise StepFailed(f"its output tells of a failure: {error}")
        params = {**step.cell.params, "memory_domain": "process", **meters.params}
        return StepValues(Run(params=params, note=ran.note, samples=samples), others, messages)

    def _cell(self, choice: Mapping[str, Param]) -> Cell:
        typed = {param.name: param.as_typed(choice[param.name]) for param in self.params}
        words = self._filled(typed)
        params = masked_value(choice) | dict.fromkeys(self._secret_params(typed), MASK)
        public = typed | {name: MASK for name in typed if params.get(name) == MASK}
        shown = masked_words(self._filled(public))
        inputs = [word.rpartition("=")[2] for word in shown[1:] if word.lower().endswith(_INPUTS)]
        script = [word for word in shown[1:2] if word.endswith(_SCRIPTS)]
        model = masked(_fill(self.model, public) if self.model else os.path.basename([*script, *shown][0]))
        files, secrets = [words[0], *inputs], [*secrets_in(words), *secrets_in(typed)]
        device = self.device and masked(device_name(_fill(self.device, public)))
        return Cell(model, device, params, self.site.spelt(shown), files, possible_paths(shown), words, secrets)

    def _secret_params(self, typed: Mapping[str, str]) -> list[str]:
        """Those that only fill a secret's place, as in `--api-key {k}`, whatever they are called."""
        filled = self._filled(typed)
        if (shown := masked_words(filled)) == filled:
            return []
        others = {name: self._filled({**typed, name: f"{text}x"}) for name, text in typed.items()}
        return [name for name, words in others.items() if words != filled and masked_words(words) == shown]

    def _filled(self, typed: Mapping[str, str]) -> list[str]:
        return [_fill(word, typed) for word in self.command]

    def _read(self, outputs: Sequence[bytes], step: Step, messages: list[str]) -> Iterator[Run]:
        """The runs in the first of the two streams that a reader knows."""
        cell = step.cell
        labels = Labels(model=self.model and cell.model, device=cell.device, params=dict(cell.params))
        problems = []
        for output in filter(bytes.strip, outputs):
            log = as_log(output, step, labels, self.format)
            try:
                reader = formats.recognise(log)
                runs = list(formats.read(reader, log))
            except (Declined, BadFile) as error:
                problems += [] if error.text.startswith((formats.NOT_A_LOG, "it is not")) else [error.text]
                continue
            messages += [f"The output is read as {reader.name}.", *log.messages, *log.problems[:1]]
            yield from runs
            return
        if self.format:
            raise StepFailed(Phrase("its output cannot be read as {}: {}", self.format, [*problems, "it is empty"][0]))
        messages += [Phrase("The output was not read: {}.", problem) for problem in problems]


def _fill(word: str, typed: Mapping[str, str]) -> str:
    """With each `{K}` replaced by its value."""
    return _PLACEHOLDER.sub(lambda match: typed.get(match[1], match[0]), word)


def possible_paths(words: Sequence[str]) -> list[str]:
    """Whatever in a command line may name a file, a folder or a program. Only the site can tell which do."""
    parts = (part for word in words for part in (word, word.partition("=")[2], *_BETWEEN_PATHS.split(word)))
    return [part for part in dict.fromkeys(parts) if part.strip("./") and not part.startswith("-") and "\n" not in part]
