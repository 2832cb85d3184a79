"""OpenVINO: model files and the micro-models, on any device that it drives."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any

from benchlake.bench import options
from benchlake.bench.errors import MissingRequirement
from benchlake.bench.inference import InferenceRunner, ModelInput, batch_of, call_samples, made_up_input
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell, RunnerSetup, Step, StepValues, grid, model_names, single_values
from benchlake.bench.runtimes import Runtime
from benchlake.bench.workloads import micro_models
from benchlake.errors import unknown
from benchlake.lake.records import Param, Run, Samples

OPENVINO = Runtime("openvino", "openvino", unwanted=("openvino_telemetry",))


@dataclass(frozen=True, kw_only=True)
class OpenVino(InferenceRunner):
    """Time inference with OpenVINO: every call, and each round's compile time."""

    name = "openvino"
    example = "relu_act dense model.onnx --batch-size 1,4,16 --mode sync,async"
    runtime = OPENVINO

    models: Annotated[
        Sequence[str],
        options.arguments(
            "IR, ONNX or TFLite files; micro-models; or single-op, dense, conv or all.",
            split=lambda word: [word] if "." in word else options.at_commas(word),
        ),
    ]
    devices: Annotated[
        Sequence[str], options.names("Such as CPU, GPU, GPU.1, NPU or AUTO.", "device", spell=str.upper)
    ] = ("CPU",)
    modes: Annotated[
        Sequence[str],
        options.choices("sync: one call at a time. async: overlapping requests.", "mode", ["sync", "async"]),
    ] = ("sync",)
    threads: Annotated[Sequence[int], options.counts("CPU threads.")] = ()
    precisions: Annotated[
        Sequence[str],
        options.choices(
            "f32, f16 or bf16. By default, the device's choice.",
            "precision",
            ["f32", "f16", "bf16"],
            fp32="f32",
            fp16="f16",
        ),
    ] = ()

    @staticmethod
    def find_devices() -> dict[str, str]:
        return {name: _property(_core(), name, "FULL_DEVICE_NAME") for name in _core().available_devices}

    def cells(self) -> list[Cell]:
        models = [name for model in self.models for name in micro_models.FAMILIES.get(model, [model])]
        files, names = {model: _files(model) for model in models}, model_names(models)
        axes = {"model": models, "device": self.devices, "mode": self.modes, "batch_size": self.batch_sizes}
        cells = {}
        for choice in grid({**axes, "threads": self.threads, "precision": self.precisions}):
            if choice["device"] != "CPU":
                choice.pop("threads", None)  # a setting of the CPU alone
            cell = self.cell(choice["model"], names[choice["model"]], files[choice["model"]], choice)
            cells[cell.name] = cell
        return list(cells.values())

    def start(self) -> RunnerSetup:
        found = self.find_devices()
        for device in self.devices:
            if device != "AUTO" and not any(device in (name, name.partition(".")[0], f"{name}.0") for name in found):
                remedy = "Current releases no longer drive it" if device == "MYRIAD" else "Install its driver"
                raise MissingRequirement(
                    f"OpenVINO finds no device {device}.", f"{remedy}, or choose from: {', '.join(found)}."
                )
            # Loading a plugin is paid once a process, and must not count against whichever cell comes first.
            _core().compile_model(micro_models.build("relu_act"), device).create_infer_request().infer()
        return RunnerSetup({"openvino": OPENVINO.load().__version__})

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        cell = step.cell
        built = None if cell.files else micro_models.build(cell.model)
        begun = time.perf_counter()
        model = _core().read_model(cell.files[0]) if built is None else built
        inputs = [_input(port) for port in model.inputs]
        shapes = self.input_shapes(inputs, cell)
        if shapes != [item.shape for item in inputs]:
            model.reshape(dict(enumerate(shapes)))
        compiled = _core().compile_model(model, cell.device, _config(cell))
        compile_s = time.perf_counter() - begun
        data = [made_up_input(list(port.shape), port.element_type.to_dtype()) for port in compiled.inputs]
        params = {**batch_of(shapes), **cell.params, **_applied(compiled, cell), **meters.params}
        if cell.params["mode"] == "sync":
            samples = self._in_turn(compiled.create_infer_request(), data, meters)
        else:
            requests = params["requests"] = max(compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS"), 2)
            queue = OPENVINO.load().AsyncInferQueue(compiled, requests)
            samples = self._overlapping(queue, data, int(params.get("batch_size", 1)), meters)
        env = {
            "device_name": _property(_core(), cell.device, "FULL_DEVICE_NAME"),
            "loaded_from_cache": _property(compiled, "LOADED_FROM_CACHE"),
            "cpu_pinning": _property(compiled, "ENABLE_CPU_PINNING"),
        }
        changes = [
            f"OpenVINO applied {name}={params[name]} on {cell.device} in place of {asked}, and that is what is stored."
            for name, asked in cell.params.items()
            if params[name] != asked
        ]
        samples += single_values(compile_time_s=compile_s)
        return StepValues(Run(params=params, env=env, samples=samples), messages=changes)

    def _in_turn(self, request: Any, data: list[Any], meters: MeterLink) -> list[Samples]:
        """Without the copy, a latency is the runtime's own figure, which leaves out the cost of calling from Python."""
        _fill(request, data)
        call: Callable[[], object] = partial(request.infer, data if self.include_copy else None, share_outputs=True)
        latencies = []
        for _ in range(self.calls):
            begun = time.perf_counter()
            call()
            latencies.append(time.perf_counter() - begun if self.include_copy else request.latency / 1e3)
        return call_samples(latencies) + single_values(energy_j=meters.joules_per_call(call))

    def _overlapping(self, queue: Any, data: list[Any], batch: int, meters: MeterLink) -> list[Samples]:
        def burst() -> None:
            for _ in range(self.calls):
                queue.start_async(data if self.include_copy else None)
            queue.wait_all()

        for place in range(len(queue)):
            _fill(queue[place], data)
        begun = time.perf_counter()
        burst()
        interval = (time.perf_counter() - begun) / self.calls
        energy = meters.joules_per_call(burst, self.calls)
        return single_values(async_interval_s=interval, throughput_per_s=batch / interval, energy_j=energy)


@cache
def _core() -> Any:
    return OPENVINO.load().Core()


def _files(model: str) -> list[str]:
    if model in micro_models.MODELS:
        return []
    if not os.path.isfile(model):
        if "." in model or os.sep in model:
            raise MissingRequirement(
                f"There is no model file {model}.", "Give the path of an IR (.xml), ONNX or TFLite file."
            )
        raise unknown(
            "model file or micro-model", model, [*micro_models.MODELS, *micro_models.FAMILIES], MissingRequirement
        )
    # An IR's weights, and those of a large ONNX model, lie beside it.
    return [model, os.path.splitext(model)[0] + ".bin", model + "_data", model + ".data"]


def _input(port: Any) -> ModelInput:
    shape = port.partial_shape
    sizes = [size.get_length() if size.is_static else -1 for size in shape] if shape.rank.is_static else None
    return ModelInput([*sorted(port.names), port.node.friendly_name], sizes)


def _config(cell: Cell) -> dict[str, Param]:
    names = {"threads": "INFERENCE_NUM_THREADS", "precision": "INFERENCE_PRECISION_HINT"}
    hint = "LATENCY" if cell.params["mode"] == "sync" else "THROUGHPUT"
    return {"PERFORMANCE_HINT": hint} | {names[name]: cell.params[name] for name in names if name in cell.params}


def _applied(compiled: Any, cell: Cell) -> dict[str, Param]:
    precision = _property(compiled, "INFERENCE_PRECISION_HINT")
    applied = {
        "threads": _property(compiled, "INFERENCE_NUM_THREADS"),
        "precision": precision and precision.get_type_name(),
    }
    if cell.device == "AUTO":  # it starts on the CPU, which it shows in brackets, while another device gets ready
        applied["execution_devices"] = "+".join(name.strip("()") for name in compiled.get_property("EXECUTION_DEVICES"))
    return {name: value for name, value in applied.items() if value}


def _property(owner: Any, *names: str | None) -> Any:
    """None where the device has no such property."""
    try:
        return owner.get_property(*names)
    except RuntimeError:
        return None


def _fill(request: Any, data: list[Any]) -> None:
    for place, values in enumerate(data):
        request.get_input_tensor(place).data[...] = values
