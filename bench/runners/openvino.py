"""OpenVINO: model files and the micro-models, on any device that it drives."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any

from benchlake.bench import options
from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.bench.inference import TunableRunner, burst_samples, call_samples, made_up_input, with_weights
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.quantization import openvino_weights, quantization
from benchlake.bench.runner import PROCESSOR_METERS, Cell, RunnerSetup, Step, StepValues, model_names, single_values
from benchlake.bench.runtimes import Runtime
from benchlake.bench.shapes import ModelInput, Shape, batch_of
from benchlake.bench.workloads import micro_models
from benchlake.bench.workloads.openvino_profile import counters, name_by_place
from benchlake.errors import unknown
from benchlake.lake.records import Param, Run, Samples
from benchlake.notices import Option

OPENVINO = Runtime("openvino", "openvino", unwanted=("openvino_telemetry",))
_AUTO = "AUTO"
_NO_NPU_CACHE = "NPU_BYPASS_UMD_CACHING"
_SETTINGS = {"threads": "INFERENCE_NUM_THREADS", "precision": "INFERENCE_PRECISION_HINT"}


def _device_list(option: Option, typed: str) -> list[str]:
    """As in OpenVINO, `AUTO:GPU,CPU` is one device. It ends before another AUTO, or a name that it already has."""
    devices: list[str] = []
    for name in options.listed(option, typed.upper()):
        listed = _listed(devices[-1]) if devices else []
        if listed and name not in listed and not name.startswith(_AUTO):
            devices[-1] += f",{name}"
        else:
            devices.append(name)
    return devices


@dataclass(frozen=True, kw_only=True)
class OpenVino(TunableRunner):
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
        Sequence[str],
        options.OptionSpec("Such as CPU, GPU.1, NPU, AUTO or AUTO:GPU,CPU.", "NAME,..", "device", str, _device_list),
    ] = ("CPU",)

    @staticmethod
    def find_devices() -> dict[str, str]:
        return {name: _property(_core(), name, "FULL_DEVICE_NAME") for name in _core().available_devices}

    def cells(self) -> list[Cell]:
        models = [name for model in self.models for name in micro_models.FAMILIES.get(model, [model])]
        files = {model: _files(model) for model in models}
        return self.product(model_names(list(files)), files, self.devices)

    def start(self) -> RunnerSetup:
        found, meters = list(self.find_devices()), dict[str | None, Sequence[str]]()
        for device in self.devices:
            candidates = _candidates(device, found)
            for npu in filter(_is_npu, candidates):
                if _NO_NPU_CACHE in _property(_core(), npu, "SUPPORTED_PROPERTIES"):
                    _core().set_property(npu, {_NO_NPU_CACHE: True})
            # The meters of a processor cover its own GPU and NPU, and no plug-in card.
            meters[device] = PROCESSOR_METERS if all(map(_is_integrated, candidates)) else ()
            # Loading a plugin is paid once a process, and must not count against whichever cell comes first.
            warm_up = _core().compile_model(micro_models.build("relu_act"), device, _config(device, {}))
            warm_up.create_infer_request().infer()
        return RunnerSetup({"openvino": OPENVINO.load().__version__}, meters)

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        cell = step.cell
        built = None if cell.files else micro_models.build(cell.model)
        begun = time.perf_counter()
        model = _core().read_model(cell.files[0]) if built is None else built
        shapes = self._reshape(model, cell)
        compiled = _core().compile_model(model, cell.device, _config(str(cell.device), cell.params))
        compile_s = time.perf_counter() - begun
        data = [_made_up(port) for port in compiled.inputs]
        params = {**batch_of(shapes), **cell.params, **quantization(openvino_weights(model)), **meters.params}
        if cell.params["mode"] == "sync":
            samples = self._in_turn(compiled.create_infer_request(), data, meters)
        else:
            requests = params["requests"] = max(compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS"), 2)
            queue = OPENVINO.load().AsyncInferQueue(compiled, requests)
            samples = self._overlapping(queue, data, params.get("batch_size", 1), meters)
        device, read = _what_ran(compiled, str(cell.device))
        params |= _applied(read) | ({"execution_devices": device} if device != cell.device else {})
        env = {
            "device_name": _property(_core(), device, "FULL_DEVICE_NAME"),
            "loaded_from_cache": _property(compiled, "LOADED_FROM_CACHE"),
            "cpu_pinning": read("ENABLE_CPU_PINNING"),
        }
        messages = self.changes(cell, params)
        if _is_npu(device) and not _property(_core(), device, _NO_NPU_CACHE):
            messages.append("This NPU's driver may answer from a cache of its own, so compile_time_s is NULL.")
        else:
            samples += single_values(compile_time_s=compile_s)
        return StepValues(Run(params=params, env=env, samples=samples), messages=messages)

    def layer_times(self, cell: Cell, scratch: str) -> Run:
        model = _core().read_model(cell.files[0]) if cell.files else micro_models.build(cell.model)
        if not cell.files:
            name_by_place(model)
        self._reshape(model, cell)
        config = _config(str(cell.device), cell.params) | {"PERF_COUNT": True}
        compiled = _core().compile_model(model, cell.device, config)
        request, (device, read) = compiled.create_infer_request(), _what_ran(compiled, str(cell.device))
        infer = self._call(request, [_made_up(port) for port in compiled.inputs])

        def reset_and_infer() -> None:
            request.reset_state()
            infer()

        call = reset_and_infer if request.query_state() else infer
        return counters(request, call, self.profiled_passes, device, int(read("NUM_STREAMS") or 1)).on(Run())

    def _reshape(self, model: Any, cell: Cell) -> list[Shape]:
        inputs = [_input(port) for port in model.inputs]
        shapes = self.input_shapes(inputs, cell)
        if shapes != [item.shape for item in inputs]:
            model.reshape(dict(enumerate(shapes)))
        return shapes

    def _in_turn(self, request: Any, data: list[Any], meters: MeterLink) -> list[Samples]:
        """Without the copy, a latency is the runtime's own figure, which leaves out the cost of calling from Python."""
        call, stateful, latencies = self._call(request, data), bool(request.query_state()), []

        def reset_and_call() -> None:
            request.reset_state()
            call()

        for _ in range(self.calls):
            if stateful:  # or each call would have a longer past to work on
                request.reset_state()
            begun = time.perf_counter()
            call()
            latencies.append(time.perf_counter() - begun if self.include_copy else request.latency / 1e3)
        energy = meters.joules_per_call(reset_and_call if stateful else call)
        return call_samples(latencies) + single_values(energy_j=energy)

    def _call(self, request: Any, data: list[Any]) -> Callable[[], object]:
        def fill_and_infer() -> None:
            _fill(request, data)
            request.infer(share_outputs=True)

        _fill(request, data)
        if self.include_copy and not _is_plain(request):
            return fill_and_infer
        return partial(request.infer, data if self.include_copy else None, share_outputs=True)

    def _overlapping(self, queue: Any, data: list[Any], batch_size: Param, meters: MeterLink) -> list[Samples]:
        stateful, by_hand = bool(queue[0].query_state()), self.include_copy and not _is_plain(queue[0])
        given = data if self.include_copy and not by_hand else None

        def burst() -> None:
            for _ in range(self.calls):
                if stateful:  # the queue starts the request that it names as idle
                    queue[queue.get_idle_request_id()].reset_state()
                if by_hand:
                    _fill(queue[queue.get_idle_request_id()], data)
                queue.start_async(given)
            queue.wait_all()

        for place in range(len(queue)):
            _fill(queue[place], data)
        return burst_samples(burst, self.calls, batch_size, meters)


@cache
def _core() -> Any:
    os.environ["NEO_CACHE_PERSISTENT"] = "0"  # Intel's GPU driver keeps compiled kernels on disk
    return OPENVINO.load().Core()


def _listed(device: str) -> list[str]:
    """What follows `AUTO:`. A name with a minus before it is ruled out."""
    return options.at_commas(device.partition(":")[2]) if device.startswith(f"{_AUTO}:") else []


def _candidates(device: str, found: Sequence[str]) -> list[str]:
    """Those of the devices that were found on which this one may run."""

    def matching(name: str) -> list[str]:
        return [own for own in found if name in (own, own.partition(".")[0], f"{own}.0")]

    is_auto, listed = device.partition(":")[0] == _AUTO, _listed(device)
    wanted = [name for name in listed if not name.startswith("-")] if is_auto else [device]
    for name in wanted:
        if not matching(name):
            remedy = "Current releases no longer drive it" if name == "MYRIAD" else "Install its driver"
            raise MissingRequirement(
                f"OpenVINO finds no device {name}.", f"{remedy}, or choose from: {', '.join(found)}."
            )
    if not is_auto:
        return matching(device)[:1]  # GPU is GPU.0
    ruled_out = {own for name in listed if name.startswith("-") for own in matching(name[1:])}
    return [own for name in wanted or found for own in matching(name) if own not in ruled_out]


def _is_npu(device: str) -> bool:
    return device.startswith("NPU")


def _is_integrated(device: str) -> bool:
    return device == "CPU" or "INTEGRATED" in str(_property(_core(), device, "DEVICE_TYPE"))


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
    return with_weights(model)


def _input(port: Any) -> ModelInput:
    shape = port.partial_shape
    sizes = [size.get_length() if size.is_static else -1 for size in shape] if shape.rank.is_static else None
    return ModelInput([*sorted(port.names), port.node.friendly_name], sizes)


def _config(device: str, params: Mapping[str, Param]) -> dict[str, Param]:
    """With the hint THROUGHPUT, a GPU would gather requests into batches of its own choice."""
    config: dict[str, Param] = {"PERFORMANCE_HINT": "THROUGHPUT" if params.get("mode") == "async" else "LATENCY"}
    config["ALLOW_AUTO_BATCHING"] = False
    if device.startswith(_AUTO):  # which would make the first calls on the CPU, while its real choice compiles
        config["ENABLE_STARTUP_FALLBACK"] = False
    return config | {_SETTINGS[name]: params[name] for name in _SETTINGS if name in params}


def _what_ran(compiled: Any, device: str) -> tuple[str, Callable[[str], Any]]:
    """The device, and a way to read its settings. AUTO has none of its own, and keeps those of its choice."""
    if not device.startswith(_AUTO):
        return device, partial(_property, compiled)
    [(chosen, settings)] = compiled.get_property("DEVICE_PROPERTIES").items()
    return chosen, settings.get


def _applied(read: Callable[[str], Any]) -> dict[str, Param]:
    threads, precision = read(_SETTINGS["threads"]), read(_SETTINGS["precision"])
    applied = {"threads": threads, "precision": precision and precision.get_type_name()}
    return {name: value for name, value in applied.items() if value}


def _made_up(port: Any) -> Any:
    """An input as its tensor holds it: bytes for the packed and 8-bit floating types, and bf16 under float16's name."""
    kind = port.element_type.get_type_name()
    if kind == "string":
        raise StepFailed(f"the input {_input(port).names[0]} takes text, and none can be made up")
    held = OPENVINO.load().Tensor(port.element_type, port.shape).data
    if kind == "bf16":
        return (made_up_input(held.shape, "float32").view("uint32") >> 16).astype("uint16").view(held.dtype)
    values = made_up_input(held.shape, held.dtype)
    if "beam_idx" in port.names:  # of a stateful language model: it indexes the batch, which may have one entry
        return values * 0
    return values % 64 if kind.startswith("f8") else values  # above that lie their NaNs


def _is_plain(request: Any) -> bool:
    """Whether NumPy has all its input types. OpenVINO would convert or reshape an array that stands for another."""
    kinds = [port.element_type for port in request.model_inputs]
    return all(OPENVINO.load().Type(kind.to_dtype()) == kind for kind in kinds)


def _property(owner: Any, *names: str | None) -> Any:
    """None where the device has no such property."""
    try:
        return owner.get_property(*names)
    except RuntimeError:
        return None


def _fill(request: Any, data: list[Any]) -> None:
    for place, values in enumerate(data):
        request.get_input_tensor(place).data[...] = values
