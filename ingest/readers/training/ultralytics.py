"""The results.csv that Ultralytics writes while it trains a YOLO model.

    epoch,time,train/box_loss,metrics/mAP50(B),val/box_loss,lr/pg0
    1,12.5,1.92,0.134,2.05,3.3e-05
    2,21.25,1.71,0.262,1.88,6.7e-05

`time` is the seconds since training began, and starts again when a job is resumed. Versions before 8.3 lack it.
"""

import math
from collections.abc import Iterator

from benchlake.ingest import columnar, delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import normalised
from benchlake.lake.labels import param_value
from benchlake.lake.records import Param, Run, Samples

# Of the many that args.yaml has, those that change an epoch's time.
_SETTINGS = {"batch": "batch_size", **{name: name for name in ("task", "data", "imgsz", "optimizer", "amp", "workers")}}


def recognise(log: Log) -> bool:
    return "lr/pg0" in log.head[:2048].lower() and _header(log) is not None


def read(log: Log) -> Iterator[Run]:
    if (header := _header(log)) is None:
        raise BadFile("no line is headed epoch, with train/ and lr/pg0 columns")
    numbers = columnar.Numbers(log, header.delimiter)
    columns: dict[str, list[float]] = {cell.lower(): [] for cell in header.cells}
    for block in columnar.blocks(log, header):
        numbers.settle(block, range(len(header.cells)))
        # Without validation, or once a loss has diverged, a cell is nan and the rest of its row is sound.
        for place, values in enumerate(columns.values()):
            values += numbers.read(block, place)
        block.report(log)
    del columns["epoch"]
    if "time" in columns:
        clock = columns.pop("time")
        columns["epoch_time_s"] = [
            t - before if t >= before else t for t, before in zip(clock, [0, *clock], strict=False)
        ]
    samples = [_samples(name, values) for name, values in columns.items() if not name.startswith("lr/")]
    if samples := [series for series in samples if series.values]:
        model, device, params = _arguments(log)
        yield Run(tool="ultralytics", model=model, device=device, params=params, samples=samples)


def _header(log: Log) -> delimited.Header | None:
    def fits(cells: list[str]) -> bool:
        names = [cell.lower() for cell in cells]
        return (
            names[0] == "epoch"
            and "lr/pg0" in names
            and len(set(names)) == len(names)
            and any(n.startswith("train/") for n in names)
        )

    return delimited.find_header(log.head, fits)


def _samples(name: str, values: list[float]) -> Samples:
    """`metrics/mAP50(B)` is of boxes, which goes without saying. (M) is of masks, and (P) of poses."""
    name = name.removeprefix("metrics/").removesuffix("(b)")
    kind = {"(m)": "mask_", "(p)": "pose_"}.get(name[-3:], "")
    epochs = [epoch for epoch, value in enumerate(values) if not math.isnan(value)]
    return Samples(kind + normalised(name[:-3] if kind else name), [values[e] for e in epochs], iteration=epochs)


def _arguments(log: Log) -> tuple[str | None, str | None, dict[str, Param]]:
    """args.yaml is a flat list of `name: value`."""
    beside = log.beside("args.yaml")
    pairs = (line.partition(": ") for _, line in beside.lines()) if beside else ()
    given = {name: value.strip("'\"") for name, _, value in pairs if value.strip("'\"") not in ("", "null")}
    model = given.get("model", "").replace("\\", "/").rpartition("/")[2].removesuffix(".pt") or None
    params = {usual: param_value(given[name]) for name, usual in _SETTINGS.items() if name in given}
    device = given.get("device")
    return model, device and ("CPU" if device == "cpu" else "GPU" if device[0].isdigit() else device), params


READER = Reader(
    "ultralytics",
    "Ultralytics' results.csv: each epoch's time, losses and accuracy",
    recognise,
    read,
    marks=("lr/pg0",),
)
