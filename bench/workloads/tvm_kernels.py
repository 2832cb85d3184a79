"""The kernels that can be tuned, each with the NumPy that checks it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from benchlake.errors import UsageError

_FORMS = {"matmul": "MxNxK", "dense": "MxNxK", "conv2d": "NxCxHxW[xFILTERS[xKERNEL[xSTRIDE]]]"}


@dataclass(frozen=True)
class Workload:
    """`matmul` multiplies M×K by K×N, and `dense` by the transpose of N×K. `conv2d` is NCHW, padded by kernel // 2."""

    operator: str
    sizes: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> Workload:
        match = re.fullmatch(r"(\w+):([1-9][0-9]*(?:[x×][1-9][0-9]*)*)", text.strip().lower())
        operator, sizes = (match[1], tuple(map(int, re.split("[x×]", match[2])))) if match else ("", ())
        if operator in ("matmul", "dense") and len(sizes) == 3:
            return cls(operator, sizes)
        if operator == "conv2d" and 4 <= len(sizes) <= 7:
            return cls(operator, sizes + (sizes[1], 3, 1)[len(sizes) - 4 :])
        forms = ", ".join(f"{name}:{form}" for name, form in _FORMS.items())
        raise UsageError(f"'{text}' is no workload. Write one of {forms}, as in matmul:128x128x128.")

    def __str__(self) -> str:
        return f"{self.operator}:{'x'.join(map(str, self.sizes))}"

    @property
    def shapes(self) -> tuple[list[int], list[int]]:
        if self.operator == "conv2d":
            batch, channels, height, width, filters, kernel, _ = self.sizes
            return [batch, channels, height, width], [filters, channels, kernel, kernel]
        m, n, k = self.sizes
        return [m, k], [k, n] if self.operator == "matmul" else [n, k]

    @property
    def settings(self) -> tuple[int, ...]:
        """A convolution's stride and padding."""
        return (self.sizes[6], self.sizes[5] // 2) if self.operator == "conv2d" else ()

    def module(self) -> Any:
        import tvm
        from tvm import te, topi

        data, weights = (te.placeholder(shape, name=name) for shape, name in zip(self.shapes, "AB", strict=True))
        if self.operator == "conv2d":
            result = topi.nn.conv2d_nchw(data, weights, *self.settings, 1)
        else:
            result = getattr(topi.nn, self.operator)(data, weights)
        return tvm.IRModule({"main": te.create_prim_func([data, weights, result])})

    def expected(self, data: Any, weights: Any) -> Any:
        import numpy as np

        data, weights = data.astype(np.float64), weights.astype(np.float64)
        if self.operator != "conv2d":
            return data @ (weights if self.operator == "matmul" else weights.T)
        stride, padding = self.settings
        padded = np.pad(data, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, weights.shape[2:], (2, 3))
        return np.einsum("nchwij,fcij->nfhw", windows[:, :, ::stride, ::stride], weights, optimize=True)

    def flop(self, outputs: int) -> int:
        """The nominal count, as for a tuning log: a multiply-add is 2, and padding costs nothing."""
        return 2 * outputs * (self.sizes[1] * self.sizes[5] ** 2 if self.operator == "conv2d" else self.sizes[2])
