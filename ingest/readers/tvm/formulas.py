"""The nominal FLOP count of TVM's own AutoTVM templates, from their shapes. A multiply-add is 2.

TVM's count also holds the comparisons that padding needs and products with inserted zeros, differently on each
back end. This one compares across targets.
"""

import re
from collections.abc import Sequence
from math import prod
from typing import Any

from benchlake.ingest.readers.tvm.tasks import tensor

# Their weights are already transformed or packed, so the shapes no longer tell the work.
_OPAQUE = ("without_", "transposed_b", "_dsp", "_pack_int8")
_CONVOLUTION = re.compile(r"(?:group_|depthwise_)?conv([123])d(?:_(ncw|nchw|ncdhw|packed|nwc|nhwc|ndhwc).*)?")
_TRANSPOSED = re.compile(r"conv[123]d_transpose")
_CHANNELS_LAST = ("nwc", "nhwc", "ndhwc")

Shape = Sequence[int]


def nominal_flop(name: str, args: Sequence[Any]) -> float | None:
    """None for a user's template, and for arguments that do not fit the template's name."""
    family = name.partition(".")[0].lower()
    shapes = [found.shape for arg in args[:2] if (found := tensor(arg))]
    if len(shapes) < 2 or not _whole([*shapes[0], *shapes[1]], 1) or any(part in family for part in _OPAQUE):
        return None
    try:
        return float(2 * _multiply_adds(family, shapes[0], shapes[1], args)) or None
    except (ValueError, IndexError, OverflowError):
        return None


def _multiply_adds(family: str, data: Shape, weights: Shape, args: Sequence[Any]) -> int:
    if _TRANSPOSED.match(family):
        channels = data[-1] if any(layout in family for layout in _CHANNELS_LAST) else data[1]
        return _contraction(data, weights, channels * (data[5] if len(data) == 6 else 1))
    if match := _CONVOLUTION.fullmatch(family):
        return _convolution(int(match[1]), match[2] or _layout(args), data, weights, args)
    if family.startswith("dense") and len(data) in (2, 4):
        return _contraction(data, weights, data[1] * (data[3] if len(data) == 4 else 1))
    if family.startswith("batch_matmul") and len(data) == len(weights) == 3:
        data_is_transposed = len(args) > 4 and args[4] in (True, 1)
        return max(data[0], weights[0]) * _contraction(data[1:], weights[1:], data[1 if data_is_transposed else 2])
    return 0


def _contraction(data: Shape, weights: Shape, shared: int) -> int:
    """Each element meets all those of the other tensor that have its place on their shared axis."""
    if prod(weights) % shared:
        raise ValueError("the weights lack the shared axis")
    return prod(data) * prod(weights) // shared


def _layout(args: Sequence[Any]) -> str:
    """Version 0.1 names its convolutions plain `conv2d`, and has the layout among the arguments."""
    for arg in args:
        if isinstance(arg, str) and (arg.startswith("NCHW") or arg == "NHWC"):
            return arg[:4].lower()
    raise ValueError("no layout")


def _convolution(axes: int, layout: str, data: Shape, weights: Shape, args: Sequence[Any]) -> int:
    if min(len(data), len(weights)) < axes + 2:
        raise ValueError("too few axes")
    sizes, kernel = (data[1:], weights) if layout in _CHANNELS_LAST else (data[2:], weights[2:])
    strides = _per_axis(args[2], axes, 1)
    dilation = _per_axis(1 if isinstance(args[4], str) else args[4], axes, 1)  # early 0.1 has none
    two_sided = isinstance(args[3], list) and len(args[3]) == 2 * axes  # all the starts, then all the ends
    padding = _per_axis(args[3], 2 * axes, 0) if two_sided else _per_axis(args[3], axes, 0) * 2
    outputs = [
        max(0, (sizes[a] + padding[a] + padding[axes + a] - dilation[a] * (kernel[a] - 1) - 1) // strides[a] + 1)
        for a in range(axes)
    ]
    batch = data[0] * (data[4] if axes == 2 and len(data) == 6 else 1)  # VTA packs the batch too
    return batch * prod(outputs) * prod(weights)


def _per_axis(value: Any, axes: int, least: int) -> list[int]:
    values = value if isinstance(value, list) else [value] * axes
    if len(values) != axes or not _whole(values, least):
        raise ValueError("not a whole number for each axis")
    return values


def _whole(values: Sequence[Any], least: int) -> bool:
    return all(type(value) is int and value >= least for value in values)
