"""A torch model, made ready to be timed. Importing this loads torch, so only the worker does."""

from __future__ import annotations

import gc
import inspect
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.utils import _pytree as pytree

from benchlake.bench.clocked import Call, LoadedModel
from benchlake.bench.errors import StepFailed
from benchlake.bench.inference import InferenceRunner, made_up_input
from benchlake.bench.quantization import quantization, torch_weights
from benchlake.bench.runner import Cell
from benchlake.bench.shapes import EVERY_INPUT, ModelInput, Shape, Shapes
from benchlake.bench.torch_devices import torch_device
from benchlake.bench.workloads.module_function import ModuleFunction
from benchlake.errors import unknown
from benchlake.lake.records import Param

_DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16, "f64": torch.float64}
_DEFAULT_THREADS = torch.get_num_threads()


@dataclass(frozen=True)
class _Example:
    """A module, and arguments for it by name. Of the first `positional`, the names are only for the user.

    Without `has_shapes`, its tensors give their types alone.
    """

    net: Any
    arguments: dict[str, Any]
    positional: int
    has_shapes: bool = True

    def inputs(self) -> list[ModelInput]:
        return [
            ModelInput([name], list(tensor.shape) if self.has_shapes else None)
            for name, value in self.arguments.items()
            for tensor in filter(torch.is_tensor, pytree.tree_leaves(value))
        ]

    def shaped(self, shapes: Sequence[Shape], dtype: Any) -> tuple[list[Any], dict[str, Any]]:
        """The call's arguments. The user's own values stay wherever their shape does."""
        wanted = iter(shapes)

        def remade(tensor: Any) -> Any:
            if (shape := next(wanted)) != list(tensor.shape):
                kind = "float32" if tensor.is_floating_point() else tensor.numpy(force=True).dtype
                tensor = torch.as_tensor(made_up_input(shape, kind)).to(tensor.dtype)
            return tensor.to("cpu", dtype if tensor.is_floating_point() else None)

        values = [(name, _each_tensor(remade, value)) for name, value in self.arguments.items()]
        return [value for _, value in values[: self.positional]], dict(values[self.positional :])


def warm_up(device: str, backends: Sequence[str]) -> None:
    """Starting CUDA or a compiler is paid once a process, and must not count against whichever cell comes first."""
    values = torch.ones(2, 2, device=device)
    (values @ values).cpu()
    for backend in backends:
        if backend not in (known := torch.compiler.list_backends(exclude_tags=())):
            raise unknown("backend of torch.compile", backend, known)
        torch.compiler.config.force_disable_caches = True
        torch.compile(lambda x: x + 1, backend=backend)(values)


def load(source: ModuleFunction | str, cell: Cell, runner: InferenceRunner) -> LoadedModel:
    """`source` is a function, or an exported program's path."""
    device, on_gpu = torch_device(cell.device), cell.device != "CPU"
    build = source.load() if isinstance(source, ModuleFunction) else None
    if on_gpu:
        torch.cuda.set_device(device)
    torch.set_num_threads(cell.params.get("threads", _DEFAULT_THREADS))
    torch.manual_seed(0)
    begun = time.perf_counter()
    example = _built(str(source), build, cell, runner.asked_shapes(cell)) if build else _exported(str(source), device)
    dtype = _DTYPES.get(str(cell.params.get("precision")))
    net = example.net.to(device, dtype)
    _wait(device)
    compile_s = time.perf_counter() - begun
    shapes = runner.input_shapes(example.inputs(), cell)
    arguments = example.shaped(shapes, dtype)
    applied: dict[str, Param] = {} if on_gpu else {"threads": torch.get_num_threads()}
    applied |= {"precision": _precision([*net.parameters(), *pytree.tree_leaves(arguments)])}
    applied |= quantization(torch_weights(net.state_dict().values()))
    if "backend" in cell.params:
        net = torch.compile(net, backend=cell.params["backend"], dynamic=False)
        first_call, begun = _call(net, arguments, device, False), time.perf_counter()
        with torch.inference_mode():
            first_call()  # which is what compiles it
        compile_s += time.perf_counter() - begun
    env = {"device_name": torch.cuda.get_device_name(device)} if on_gpu else {}
    new_call = partial(_call, net, arguments, device, runner.include_copy)
    return LoadedModel(new_call, shapes, compile_s, applied, env, within=torch.inference_mode, subject=net)


def release(cell: Cell) -> None:
    """Leave the card to the next cell, which may be another runtime's. torch.compile gives up after eight shapes."""
    if "backend" in cell.params:
        torch.compiler.reset()
    gc.collect()
    torch.cuda.empty_cache()


def _exported(path: str, device: str) -> _Example:
    from torch.export.passes import move_to_device_pass

    program = torch.export.load(path)
    if program.example_inputs is None:
        raise StepFailed(f"{path} was saved without its example inputs.", "Export it again, and leave them in")
    args, kwargs = program.example_inputs
    return _named(move_to_device_pass(program, device).module(), args, kwargs)


def _built(name: str, build: Any, cell: Cell, asked: Shapes) -> _Example:
    """The function is given those of the parameters that it names, and returns a module, or one and its inputs."""
    params = {"batch_size": 1, **cell.params}
    built = build(**{key: params[key] for key in inspect.signature(build).parameters if key in params})
    net, inputs = built if isinstance(built, tuple) and len(built) == 2 else (built, None)
    if not isinstance(net, nn.Module):
        raise StepFailed(f"{name} must return a torch.nn.Module, or one and its inputs, not {type(net).__name__}")
    net.eval()
    if isinstance(inputs, Mapping):
        return _named(net, (), inputs)
    if inputs is not None:
        return _named(net, inputs if isinstance(inputs, tuple | list) else (inputs,), {})
    first = next((layer for layer in net.modules() if list(layer.parameters(recurse=False))), None)
    kind = torch.int64 if isinstance(first, nn.Embedding) else _DTYPES[_precision(list(net.parameters()))]
    own = inspect.signature(net.forward).parameters.values()
    needed = [p.name for p in own if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
    needed = needed or ([p.name for p in own][:1] if set(asked) <= {EVERY_INPUT} else [])
    names = dict.fromkeys([*needed, *(p.name for p in own if p.name in asked)], torch.empty(0, dtype=kind))
    return _Example(net, names, len(needed), has_shapes=False)


def _named(net: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> _Example:
    names = [*inspect.signature(net.forward).parameters, *(f"input{place}" for place in range(len(args)))]
    names = [name for name in names if name not in kwargs]
    return _Example(net, {**dict(zip(names, args, strict=False)), **kwargs}, len(args))


def _precision(values: Sequence[Any]) -> str:
    """That of most of the floating-point weights, or else of the first such input."""
    sizes = Counter[str]()
    for tensor in filter(torch.is_tensor, values):
        for name in (name for name, dtype in _DTYPES.items() if tensor.dtype == dtype):
            sizes[name] += tensor.numel() if isinstance(tensor, nn.Parameter) else 0
    return next((name for name, _ in sizes.most_common(1)), "f32")


def _call(net: Any, arguments: Any, device: str, include_copy: bool) -> Call:
    args, kwargs = own = _each_tensor(lambda tensor: tensor.to(device, copy=True), arguments)
    pairs = zip(pytree.tree_leaves(own), pytree.tree_leaves(arguments), strict=True)
    copies = [(target, values) for target, values in pairs if include_copy and torch.is_tensor(target)]
    _wait(device)

    def call() -> None:
        for target, values in copies:
            target.copy_(values)
        net(*args, **kwargs)
        _wait(device)

    return call


def _wait(device: str) -> None:
    """CUDA returns as soon as the work is queued."""
    if device != "cpu":
        torch.cuda.synchronize(device)


def _each_tensor(change: Any, tree: Any) -> Any:
    return pytree.tree_map_only(torch.Tensor, change, tree)
