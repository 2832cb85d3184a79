"""The shapes of a model's inputs, as parameters."""

import re
from collections.abc import Iterable

from benchlake.lake.records import Param


def shape_params(shapes: Iterable[str], batch_size: int | None = None) -> dict[str, Param]:
    """`shape` and `batch_size`, from texts such as `8x3x32x32` or `[8,3,?,?]`, one for each input.

    The batch is spelt N in `shape`, so that a sweep over it varies one parameter. Unless the tool names it, it is the
    first size, if the inputs agree on one.
    """
    inputs = [sizes for shape in shapes if (sizes := re.findall(r"[\d.?]+", shape))]
    firsts = {sizes[0] for sizes in inputs if len(sizes) > 1}
    if batch_size is None and len(firsts) == 1 and (first := firsts.pop()).isdecimal():
        batch_size = int(first)
    spelt = ("x".join(["N", *sizes[1:]] if sizes[1:] and sizes[0] == str(batch_size) else sizes) for sizes in inputs)
    found: dict[str, Param | None] = {"shape": ",".join(spelt), "batch_size": batch_size}
    return {name: value for name, value in found.items() if value}
