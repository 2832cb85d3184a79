"""LiteRT: .tflite files on the CPU, or on a Coral Edge TPU."""

from __future__ import annotations

import ctypes
import importlib
import importlib.metadata
import os
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from benchlake.bench import options
from benchlake.bench.errors import MissingRequirement
from benchlake.bench.inference import InferenceRunner, call_samples, made_up_input
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.quantization import quantization, tflite_weights
from benchlake.bench.runner import Cell, RunnerSetup, Step, StepValues, grid, model_names, single_values
from benchlake.bench.runtimes import Runtime
from benchlake.bench.shapes import ModelInput, batch_of
from benchlake.lake.records import Param, Run
from benchlake.notices import Option, Phrase

LITERT = Runtime("ai_edge_litert", "ai-edge-litert")
_LIBRARY = "libedgetpu.1.dylib" if sys.platform == "darwin" else "libedgetpu.so.1"
_GET_LIBRARY = (
    "Install libedgetpu1-std as built against TensorFlow 2.19 or later, from github.com/feranick/libedgetpu/releases. "
    "The one in Coral's apt repository is built against 2.5, and crashes with today's LiteRT."
)
_TPU_OP = b"edgetpu-custom-op"
_WRONG_DEVICE = {
    "CPU": "it was not compiled for the Edge TPU, and would run on the CPU whatever the label. Use edgetpu_compiler",
    "TPU": Phrase("it was compiled for the Edge TPU, and runs nowhere else. Add TPU to {}", Option("device")),
}


@dataclass(frozen=True, kw_only=True)
class LiteRt(InferenceRunner):
    """Time inference with LiteRT, on the CPU or a Coral Edge TPU."""

    name = "litert"
    example = "net.tflite net_edgetpu.tflite --device CPU,TPU"
    runtime = LITERT

    models: Annotated[Sequence[str], options.arguments(".tflite files.")]
    devices: Annotated[
        Sequence[str],
        options.choices("CPU or TPU. With both, each file goes to the one it is for.", "device", ["CPU", "TPU"]),
    ] = ("CPU",)
    threads: Annotated[Sequence[int], options.counts("CPU threads.")] = (1,)

    @staticmethod
    def find_devices() -> dict[str, str]:
        _module()
        try:
            _delegate()
        except MissingRequirement:
            return {"CPU": ""}
        return {"CPU": "", "TPU": "Coral Edge TPU"}

    def cells(self) -> list[Cell]:
        homes, names = {model: _home(model) for model in self.models}, model_names(self.models)
        for model, home in homes.items():
            if home not in self.devices:
                raise MissingRequirement(
                    Phrase("{} cannot be measured on the {}: {}.", model, self.devices[0], _WRONG_DEVICE[home])
                )
        for device in set(self.devices) - set(homes.values()):
            raise MissingRequirement(
                Phrase("No model is for the {}. As for {}, {}.", device, self.models[0], _WRONG_DEVICE[home])
            )
        axes = {"model": self.models, "batch_size": self.batch_sizes, "shape": self.shape_choices}
        choices = grid({**axes, "threads": self.threads})
        return [self.cell(m := c["model"], names[m], [m], {**c, "device": homes[m]}) for c in choices]

    def start(self) -> RunnerSetup:
        _module()
        if "TPU" in self.devices:
            _delegate()
        return RunnerSetup({"litert": importlib.metadata.version("ai-edge-litert")}, {"TPU": ()})

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        cell = step.cell
        delegates = [_delegate()] if cell.device == "TPU" else []
        begun = time.perf_counter()
        interpreter = _module().Interpreter(
            model_path=cell.files[0], num_threads=cell.params["threads"], experimental_delegates=delegates
        )
        details = interpreter.get_input_details()
        shapes = self.input_shapes([ModelInput([item["name"]], _declared(item)) for item in details], cell)
        for item, shape in zip(details, shapes, strict=True):
            if shape != item["shape"].tolist():
                interpreter.resize_tensor_input(item["index"], shape)
        interpreter.allocate_tensors()
        compile_s = time.perf_counter() - begun
        data = [(item["index"], made_up_input(s, item["dtype"])) for item, s in zip(details, shapes, strict=True)]

        def copy() -> None:
            for index, values in data:
                interpreter.set_tensor(index, values)

        def copy_and_invoke() -> None:
            copy()
            interpreter.invoke()

        call = copy_and_invoke if self.include_copy else interpreter.invoke
        latencies = []
        for _ in range(self.calls):
            copy()  # each time, as the interpreter may reuse an input's memory
            begun = time.perf_counter()
            call()
            latencies.append(time.perf_counter() - begun)
        others = single_values(compile_time_s=compile_s, energy_j=meters.joules_per_call(call))
        params = {"mode": "sync", **batch_of(shapes), **cell.params, **_quantization(cell.files[0]), **meters.params}
        return StepValues(Run(params=params, samples=call_samples(latencies) + others))


def _home(model: str) -> str:
    if not os.path.isfile(model):
        raise MissingRequirement(f"There is no model file {model}.", "Give the path of a .tflite file.")
    return "TPU" if _TPU_OP in Path(model).read_bytes() else "CPU"


@cache
def _quantization(model: str) -> dict[str, Param]:
    schema = importlib.import_module("ai_edge_litert.schema_py_generated")
    return quantization(tflite_weights(Path(model).read_bytes(), schema))


def _declared(details: dict[str, Any]) -> list[int]:
    """Converters leave the batch open as a matter of course, and then it is 1."""
    signature = details["shape_signature"].tolist()
    return [*details["shape"].tolist()[:1], *signature[1:]]


def _module() -> Any:
    LITERT.load()
    return importlib.import_module("ai_edge_litert.interpreter")


@cache
def _delegate() -> Any:
    try:
        ctypes.CDLL(_LIBRARY)  # first, since `load_delegate` leaves a stray traceback when it is missing
        return _module().load_delegate(_LIBRARY)
    except OSError as error:
        raise MissingRequirement(f"The TPU needs {_LIBRARY}, which is missing.", _GET_LIBRARY) from error
    except ValueError as error:
        raise MissingRequirement(
            "No Edge TPU was found.", "Plug it in, and check that you are in the group plugdev."
        ) from error
