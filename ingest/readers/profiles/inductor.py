"""The kernel times that torch.compile appends to the file of TORCHINDUCTOR_PROFILE_OUTPUT, once for each call.

TRITON KERNELS BANDWIDTH INFO (/tmp/torchinductor/ab/cabc.py)
0.412ms    0.250 GB    606.80GB/s    61.00%    triton_poi_fused_gelu_3
SUMMARY (/tmp/torchinductor/ab/cabc.py)

It times Triton's kernels alone, and not those of cuBLAS or cuDNN.
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import model_name, stated
from benchlake.ingest.readers.profiles.printed import searched
from benchlake.ingest.readers.profiles.records import LayerTimes, duration
from benchlake.lake.records import Layer, Run

_TITLE = "TRITON KERNELS BANDWIDTH INFO ("
_ROW = re.compile(r"([\d.]+)ms\s+\S+ GB\s+\S+GB/s\s+\S+%\s+(\S+)")
_FUSED = re.compile(r"triton_[a-z]+_fused_(.+)_\d+")
_NOTE = "The profile has only Triton's kernels, and not those of libraries such as cuBLAS."


def recognise(log: Log) -> bool:
    return _TITLE in searched(log)


def read(log: Log) -> Iterator[Run]:
    calls: list[tuple[str | None, list[Layer]]] = []
    for _, line in log.lines():
        if _TITLE in line:
            calls.append((model_name(line.partition(_TITLE)[2].removesuffix(")")), []))
        elif calls and (row := _ROW.fullmatch(line)):
            fused = _FUSED.fullmatch(row[2])
            calls[-1][1].append(Layer(row[2], fused[1] if fused else None, 0, duration(row[1], "ms"), 1, "device"))
    for graph, layers in calls:
        if layers:
            yield LayerTimes(layers).on(Run(tool="torch", device="GPU", params=stated(graph=graph), note=_NOTE))


READER = Reader(
    "inductor_profile", "The kernel times that torch.compile saves", recognise, read, last_resort=True, marks=(_TITLE,)
)
