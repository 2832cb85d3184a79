"""One cell of a sweep: a graph built `n` times, and run `i` times after each build."""

import math
from collections.abc import Mapping

from benchlake.ingest.spelling import integer
from benchlake.lake.records import Run, Samples

TARGETS = r"(?:cpu[ \t]+gpu|gpu[ \t]+cpu|cpu|gpu)"


def device(targets: str) -> str | None:
    """`cpu gpu` is a device of its own: two workers that share the builds."""
    return "+".join(sorted(targets.upper().split())) or None


def count(text: str) -> int:
    if (value := integer(text)) < 0:
        raise ValueError(f"'{text[:40]}' is not a count")
    return value


def cell_run(
    model: str | None,
    device: str | None,
    params: Mapping[str, int],
    total_s: float,
    builds: tuple[int, int] = (0, 0),
    error: str | None = None,
) -> Run:
    """`builds` are those of the CPU and of the GPU. A race can make them add up to more than `n`."""
    if error is None and not 0 <= total_s < math.inf:
        error = f"its time is {total_s}"
    samples = [Samples("total_time_s", [total_s])]
    on_cpu, on_gpu = builds
    if device == "CPU+GPU" and on_cpu + on_gpu:
        samples.append(Samples("gpu_share_pct", [100 * on_gpu / (on_cpu + on_gpu)]))
    return Run("acl", model, device, params=params, error=error, samples=() if error else samples)
