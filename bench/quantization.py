"""The label `quantization`: the narrow type that holds most of a model's quantised weights, whatever its file's name.

Each function yields (type, elements) for the quantised tensors of one runtime's kind of model.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from benchlake.lake.records import Param

Weights = Iterator[tuple[str, int]]

# As ONNX, OpenVINO, LiteRT and torch spell them. Signed and unsigned are one label, as converters mix them.
_LABELS = {
    "int8": r"q?u?int8|[iu]8",
    "int4": r"q?u?int4(?:x2)?|[iu]4",
    "int2": r"q?u?int2(?:x4)?|[iu]2",
    "nf4": r"nf4",
    "fp8": r"f(?:loat)?8_?e[45].*",
    "fp4": r"f(?:loat)?4_?e2.*",
}
_ONNX_QUANTISED = re.compile(r"[Qq]uant|Integer|^Q[A-Z]|NBits")


def quantization(weights: Iterable[tuple[str, int]]) -> dict[str, Param]:
    """The parameter, or none for a model that is not quantised."""
    sizes = Counter[str]()
    for kind, elements in weights:
        for label, spellings in _LABELS.items():
            if re.fullmatch(spellings, kind, re.IGNORECASE):
                sizes[label] += elements
    return {"quantization": sizes.most_common(1)[0][0]} if sizes else {}


def onnx_weights(graph: Any, outer: dict[str, Any] | None = None) -> Weights:
    """Those that feed a quantised operator. Where the weights are still floats, their zero points tell the type."""
    tensors = {**(outer or {}), **{tensor.name: tensor for tensor in graph.initializer}}
    tensors |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    for node in graph.node:
        for branch in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
            yield from onnx_weights(branch, tensors)
        if _ONNX_QUANTISED.search(node.op_type):
            bits = next((attribute.i for attribute in node.attribute if attribute.name == "bits"), 8)
            for tensor in (tensors[name] for name in node.input if name in tensors):
                kind, elements = tensor.DataType.Name(tensor.data_type), math.prod(tensor.dims)
                yield (f"int{bits}", elements * 8 // bits) if kind == "UINT8" else (kind, elements)


def openvino_weights(model: Any) -> Weights:
    """Constants that are converted and then shifted or scaled, and the grids of FakeQuantize."""

    def consumers(node: Any) -> Iterator[Any]:
        return (port.get_node() for port in node.output(0).get_target_inputs())

    for node in model.get_ops():
        if (operator := node.get_type_name()) == "FakeQuantize":
            weights = node.input_value(0).get_node()
            elements = math.prod(weights.shape) if weights.get_type_name() == "Constant" else 1
            yield f"int{(node.get_attributes()['levels'] - 1).bit_length()}", elements
        elif operator == "Constant" and node.get_element_type().bitwidth <= 8:
            converts = (user for user in consumers(node) if user.get_type_name() == "Convert")
            if any(user.get_type_name() in ("Subtract", "Multiply") for own in converts for user in consumers(own)):
                yield node.get_element_type().get_type_name(), math.prod(node.shape)


def tflite_weights(content: bytes, schema: Any) -> Weights:
    """Tensors with a scale. One that holds no data counts once: a model for the Edge TPU shows no others."""
    model, kinds = schema.Model.GetRootAs(content), {code: name for name, code in vars(schema.TensorType).items()}
    for graph in map(model.Subgraphs, range(model.SubgraphsLength())):
        for tensor in map(graph.Tensors, range(graph.TensorsLength())):
            if (scales := tensor.Quantization()) and scales.ScaleLength():
                data = model.Buffers(tensor.Buffer())
                elements = math.prod(map(tensor.Shape, range(tensor.ShapeLength())))
                yield kinds.get(tensor.Type(), ""), elements if data.DataLength() or data.Size() else 1


def torch_weights(state: Iterable[Any]) -> Weights:
    """From the values of a state dict. A plain `uint8` is left out, as masks are kept in it."""
    for value in state:
        if isinstance(value, tuple):
            yield from torch_weights(value)
        elif hasattr(value, "numel") and (kind := str(value.dtype).removeprefix("torch.")) != "uint8":
            yield kind, value.numel()
