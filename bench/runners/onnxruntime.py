"""ONNX Runtime: .onnx files on the CPU, or on an NVIDIA card through CUDA or TensorRT."""

from __future__ import annotations

import math
import os
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Annotated, Any

from benchlake.bench import cuda, options
from benchlake.bench.clocked import Call, ClockedRunner, LoadedModel
from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.bench.inference import made_up_input, with_weights
from benchlake.bench.quantization import onnx_weights, quantization
from benchlake.bench.runner import Cell, RunnerSetup, model_names
from benchlake.bench.runtimes import Runtime
from benchlake.bench.shapes import ModelInput, Shape, with_unknowns
from benchlake.errors import UsageError
from benchlake.ingest.log import Log
from benchlake.ingest.readers.profiles import traces
from benchlake.ingest.readers.profiles.onnxruntime import layer_times
from benchlake.lake.records import Param, Run
from benchlake.notices import Option, Phrase
from benchlake.processes import usable_cores

ONNXRUNTIME = Runtime("onnxruntime", "onnxruntime onnx")
_ONNX = Runtime("onnx", "onnx")
_PROVIDERS = {"CPU": "CPUExecutionProvider", "CUDA": "CUDAExecutionProvider", "TensorRT": "TensorrtExecutionProvider"}
_FLOATS = {"FLOAT": "f32", "FLOAT16": "f16", "BFLOAT16": "bf16", "DOUBLE": "f64"}
_TENSORRT_FLAGS = {"f16": "trt_fp16_enable", "bf16": "trt_bf16_enable"}
_PROFILE_TO = "profile_to"  # a setting of the session alone, and never stored
_DTYPES = {"float": "float32", "double": "float64"}
_FED = re.compile(r"tensor\((float|float16|double|bool|u?int(?:8|16|32|64))\)")
# ONNX Runtime keeps the arithmetic on shapes on the CPU by design, and these are the operators that it is made of.
_ON_SHAPES = {
    *("Shape", "Size", "Gather", "Slice", "Split", "Concat", "Squeeze", "Unsqueeze", "Reshape", "Transpose", "Expand"),
    *("Cast", "Add", "Sub", "Mul", "Div", "Mod", "Neg", "Floor", "Ceil", "Sqrt", "Min", "Max", "ReduceProd", "Range"),
    *("Equal", "Less", "Greater", "Not", "Where", "Identity", "ConstantOfShape"),
}


@dataclass(frozen=True, kw_only=True)
class OnnxRuntime(ClockedRunner):
    """Time inference with ONNX Runtime: every call, and each round's time to make a session."""

    name = "onnxruntime"
    example = "model.onnx model_int8.onnx --shape 1x16,1x128 --batch-size 1,8"
    runtime = ONNXRUNTIME

    models: Annotated[Sequence[str], options.arguments(".onnx files.")]
    devices: Annotated[
        Sequence[str], options.names("CPU, or CUDA's GPU, GPU.1 and so on.", "device", cuda.device_label)
    ] = ("CPU",)
    providers: Annotated[
        Sequence[str], options.choices("For a GPU: CUDA or TensorRT.", "provider", ["CUDA", "TensorRT"])
    ] = ()

    @staticmethod
    def find_devices() -> dict[str, str]:
        drives_cards = _PROVIDERS["CUDA"] in ONNXRUNTIME.load().get_available_providers()
        return {"CPU": ""} | {device: card.name for device, card in (cuda.cards() if drives_cards else {}).items()}

    def cells(self) -> list[Cell]:
        for model in self.models:
            if not os.path.isfile(model):
                raise MissingRequirement(f"There is no model file {model}.", "Give the path of an .onnx file.")
        if self.providers and set(self.devices) == {"CPU"}:
            cause = Phrase("{} is for a GPU, and the only device is the CPU.", Option("provider"))
            raise UsageError(cause, Phrase("Add {}.", Option("device", "GPU")))
        files = {model: with_weights(model) for model in self.models}
        return self.product(model_names(list(files)), files, self.devices, provider=self.providers or ["CUDA"])

    def applies(self, setting: str, choice: Mapping[str, Any]) -> bool:
        return choice["device"] != "CPU" if setting == "provider" else super().applies(setting, choice)

    def start(self) -> RunnerSetup:
        runtime = ONNXRUNTIME.load()
        cuda.require_devices("ONNX Runtime", self.devices, self.find_devices(), "onnxruntime-gpu")
        cards = {device: cuda.cards()[device] for device in set(self.devices) - {"CPU"}}
        if cards:
            runtime.preload_dlls()  # CUDA's libraries, where pip installed them
        # Starting a provider is paid once a process, and must not count against whichever cell comes first.
        for device, provider in dict.fromkeys((cell.device, cell.params.get("provider")) for cell in self.cells()):
            _session(_smallest_model(), str(device), {"provider": provider} if provider else {})
        return RunnerSetup({"onnxruntime": runtime.__version__}, {name: card.meters for name, card in cards.items()})

    def load(self, cell: Cell) -> LoadedModel:
        device, applied = str(cell.device), dict(_read_labels(cell.files[0]))
        settings = {"threads": _cores(), **cell.params} if device == "CPU" else cell.params
        begun = time.perf_counter()
        session = _session(cell.files[0], device, settings)
        compile_s = time.perf_counter() - begun
        inputs = [ModelInput([port.name], _declared(port)) for port in session.get_inputs()]
        shapes = self.input_shapes(inputs, cell)
        feed = {port.name: _input(port, shape) for port, shape in zip(session.get_inputs(), shapes, strict=True)}
        if device == "CPU":
            applied |= {"provider": "CPU", "threads": settings["threads"]}
            return LoadedModel(partial(self._call_on_cpu, session, feed), shapes, compile_s, applied, subject=session)
        ran = _providers_at_work(session)
        applied["provider"] = "+".join(ran)
        if "TensorRT" in ran and cell.params.get("precision") in _TENSORRT_FLAGS:
            applied["precision"] = cell.params["precision"]
        new_call, env = partial(self._call_on_gpu, session, feed, device), {"device_name": cuda.cards()[device].name}
        return LoadedModel(
            new_call, shapes, compile_s, applied, env, f"CPU+{device}" if "CPU" in ran else None, subject=session
        )

    def layer_times(self, cell: Cell, scratch: str) -> Run:
        model = self.load(replace(cell, params={**cell.params, _PROFILE_TO: os.path.join(scratch, "profile")}))
        call = model.new_call()
        for _ in range(self.profiled_passes + 1):  # the first is left out
            call()
        return layer_times(traces.events(Log(model.subject.end_profiling()))).on(Run())

    def _call_on_cpu(self, session: Any, feed: Mapping[str, Any]) -> Call:
        """It reads an array where that lies, so a copy has to be made for it."""
        outputs, own = [port.name for port in session.get_outputs()], {name: a.copy() for name, a in feed.items()}

        def copy_and_run() -> None:
            for name, values in feed.items():
                own[name][...] = values
            session.run(outputs, own)

        return copy_and_run if self.include_copy else partial(session.run, outputs, own)

    def _call_on_gpu(self, session: Any, feed: Mapping[str, Any], device: str) -> Call:
        """The outputs stay on the card. A run waits for its stream before it returns."""
        binding, index = session.io_binding(), cuda.index_of(device)
        held = {name: ONNXRUNTIME.load().OrtValue.ortvalue_from_numpy(a, "cuda", index) for name, a in feed.items()}
        for name, value in held.items():
            binding.bind_ortvalue_input(name, value)
        for port in session.get_outputs():
            binding.bind_output(port.name, "cuda", index)
        copied = feed if self.include_copy else {}

        def run() -> None:
            for name, values in copied.items():
                held[name].update_inplace(values)
            session.run_with_iobinding(binding)

        return run


def _session(model: str | bytes, device: str, settings: Mapping[str, Param]) -> Any:
    """A provider that cannot start is dropped with a mere warning, and one that fails later is replaced by the CPU."""
    runtime, provider = ONNXRUNTIME.load(), str(settings.get("provider", "CPU"))
    config, card = runtime.SessionOptions(), {"device_id": cuda.index_of(device)}
    if _PROFILE_TO in settings:
        config.enable_profiling, config.profile_file_prefix = True, settings[_PROFILE_TO]
    config.intra_op_num_threads = settings.get("threads", 0)
    providers = [(_PROVIDERS["CPU"], {})] if provider == "CPU" else [(_PROVIDERS["CUDA"], card)]
    if provider != "CPU":
        config.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    if provider == "TensorRT":
        flags = {flag: True for precision, flag in _TENSORRT_FLAGS.items() if settings.get("precision") == precision}
        providers.insert(0, (_PROVIDERS[provider], card | flags))
    session = runtime.InferenceSession(model, config, providers, enable_fallback=False)
    if _PROVIDERS[provider] not in session.get_providers():
        remedy = f"Install the {provider} libraries that this onnxruntime was built for."
        raise StepFailed(f"its {provider} provider did not start, and another would have run in its place.", remedy)
    return session


def _providers_at_work(session: Any) -> list[str]:
    """Those that were given any of the model's real work."""
    working = {
        part.ep_name
        for part in session.get_provider_graph_assignment_info()
        if any(part.ep_name != _PROVIDERS["CPU"] or node.op_type not in _ON_SHAPES for node in part.get_nodes())
    }
    if working <= {_PROVIDERS["CPU"]}:
        raise StepFailed("the GPU's provider takes none of its operators, so it would run on the CPU")
    return [name for name, provider in reversed(_PROVIDERS.items()) if provider in working]


@cache
def _read_labels(path: str) -> dict[str, Param]:
    """ONNX Runtime has no precision to set, so it is that of most of the file's floating-point weights and inputs."""
    onnx = _ONNX.load()
    graph, sizes = onnx.load(path, "protobuf", load_external_data=False).graph, Counter[str]()
    kinds = [(tensor.data_type, math.prod(tensor.dims)) for tensor in graph.initializer]
    for kind, elements in [*kinds, *((port.type.tensor_type.elem_type, 1) for port in (*graph.input, *graph.output))]:
        if name := _FLOATS.get(onnx.TensorProto.DataType.Name(kind)):
            sizes[name] += elements
    return {"precision": next((name for name, _ in sizes.most_common(1)), "f32"), **quantization(onnx_weights(graph))}


def _smallest_model() -> bytes:
    text = '<ir_version: 8, opset_import: ["" : 13]> g (float[1] x) => (float[1] y) { y = Relu(x) }'
    content: bytes = _ONNX.load().parser.parse_model(text).SerializeToString()
    return content


def _declared(port: Any) -> Shape:
    return [size if isinstance(size, int) else -1 for size in port.shape]


def _input(port: Any, shape: Shape) -> Any:
    if not (fed := _FED.fullmatch(port.type)):
        raise StepFailed(f"the input {port.name} is a {port.type}, and no values of that type can be made up")
    declared = _declared(port)  # empty for a scalar, and where not even the rank is known
    if declared and [size if size > 0 else asked for size, asked in zip(declared, shape, strict=False)] != shape:
        cause = f"the input {port.name} is fixed at {with_unknowns(declared)}, and cannot be {with_unknowns(shape)}."
        raise StepFailed(cause, "Export the model with dynamic axes")
    return made_up_input(shape, _DTYPES.get(fed[1], fed[1]))


def _cores() -> int:
    """Its own default is the physical cores too, but it does not say how many it took."""
    import psutil

    allowed = usable_cores()
    return min(psutil.cpu_count(logical=False) or allowed, allowed)
