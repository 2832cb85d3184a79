"""41 models of one kind of layer each, built in memory: a base, and the same layer stacked 3 and 8 times."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class _LayerShape:
    """`width` is a dense layer's units, or a convolution's filters."""

    family: str
    width: int = 0
    kernel: int = 3
    stride: int = 1
    dilation: int = 1


_BASES = {
    **dict.fromkeys(("relu_act", "leaky_relu_act", "tanh_act", "sigmoid_act", "scalar_mult"), _LayerShape("single-op")),
    "small_dense": _LayerShape("dense", 8),
    "big_dense": _LayerShape("dense", 512),
    "simple_conv2d": _LayerShape("conv", 12),
    "dilated_conv2d": _LayerShape("conv", 12, dilation=2),
    "strided_conv2d": _LayerShape("conv", 12, stride=5),
    "big_conv2d": _LayerShape("conv", 9, kernel=7),
    "small_conv2d": _LayerShape("conv", 9),
    "many_conv2d": _LayerShape("conv", 256),
    "few_conv2d": _LayerShape("conv", 3),
}
MODELS = {
    base + (f"_stacked{depth}" if depth > 1 else ""): (base, depth)
    for base in _BASES
    for depth in (1, 3, 8)
    if (base, depth) != ("strided_conv2d", 8)  # three strides of 5 leave one pixel
}
FAMILIES = {
    family: [name for name, (base, _) in MODELS.items() if family in (_BASES[base].family, "all")]
    for family in ("single-op", "dense", "conv", "all")
}


def build(name: str) -> Any:
    """The `openvino.Model`. Its weights are random, and scaled so that values neither vanish nor overflow."""
    import numpy as np
    import openvino
    import openvino.opset13 as ops

    generator = np.random.default_rng(0)

    def weights(shape: list[int], fan_in: int) -> Any:
        return ops.constant(generator.standard_normal(shape, np.float32) / np.float32(math.sqrt(fan_in)))

    def dense(x: Any) -> Any:
        size = x.shape[1]
        return ops.add(ops.matmul(x, weights([size, layer.width], size), False, False), weights([1, layer.width], size))

    def conv(x: Any) -> Any:
        shape = [layer.width, x.shape[1], layer.kernel, layer.kernel]
        fan_in = math.prod(shape[1:])
        y = ops.convolution(x, weights(shape, fan_in), [layer.stride] * 2, [0, 0], [0, 0], [layer.dilation] * 2)
        return ops.add(y, weights([1, layer.width, 1, 1], fan_in))

    single_ops = {
        "relu_act": ops.relu,
        "leaky_relu_act": lambda x: ops.prelu(x, ops.constant(np.array([0.3], np.float32))),
        "tanh_act": ops.tanh,
        "sigmoid_act": ops.sigmoid,
        "scalar_mult": lambda x: ops.multiply(x, ops.constant(np.float32(5))),
    }
    base, depth = MODELS[name]
    layer = _BASES[base]
    apply = single_ops.get(base) or (dense if layer.family == "dense" else conv)
    x = y = ops.parameter([1, 3, 128, 128] if layer.family == "conv" else [1, 128], np.float32, name="input")
    for _ in range(depth):
        y = apply(y)
    return openvino.Model([y], [x], name)
