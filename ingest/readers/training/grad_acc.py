"""`<checkpointing>/<norm>/<GPU name>/checkpoint.pth` of a gradient-accumulation study: no model, but a table of memory.

training_params       [[ratio, batch size, batches an optimizer step], ...]
optimizer_types       ["SGD", "ADAM"]
train_gpu_mem_usage   MiB; a row for each triple and optimizer, a column an epoch; 0 is no reading
"""

import math
import zipfile
import zlib
from collections.abc import Iterator
from itertools import product
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.training import pickles
from benchlake.ingest.refusals import BadFile
from benchlake.lake.records import Param, Run, Samples

MAX_PICKLE_BYTES = 2**20
_FIRST_KEY = b"training_params"
_OPENING_BYTES = 40
_MNIST_PX = 28
# By how far the folder lies above the file's own, then by its name.
_FOLDERS: dict[int, dict[str, dict[str, Param]]] = {
    1: {"batch_norm": {"norm": "batch"}, "group_norm": {"norm": "group"}},
    2: {"en_grad_checkpointing": {"checkpointing": True}, "dis_grad_checkpointing": {"checkpointing": False}},
}
_NOT_ADAM = "The rows labelled ADAM ran SGD: the training code tests for 'Adam'."


def recognise(log: Log) -> bool:
    if not (log.head_bytes.startswith(b"PK\3\4") and (log.name.endswith(".pth") or b"/data.pkl" in log.head_bytes)):
        return False
    try:
        return _FIRST_KEY in _pickle(log, _OPENING_BYTES)
    except BadFile:
        return _FIRST_KEY in log.head_bytes


def read(log: Log) -> Iterator[Run]:
    pickle = _pickle(log, MAX_PICKLE_BYTES + 1)
    if len(pickle) > MAX_PICKLE_BYTES:
        raise BadFile("its pickle is over 1 MiB, the limit for this format. Save its numbers as a CSV table")
    content = pickles.decode(pickle)
    triples, optimizers = content["training_params"], content["optimizer_types"]
    rows = pickles.matrix(content["train_gpu_mem_usage"])
    if not (isinstance(optimizers, list | tuple) and all(isinstance(name, str) for name in optimizers)):
        raise TypeError("its optimizer_types are no list of names")
    if len(rows) != len(triples) * len(optimizers):
        raise ValueError(f"{len(rows)} rows of memory for {len(triples)} settings and {len(optimizers)} optimizers")
    device, common = log.folder_as(log.labels.device), _folder_params(log)
    for (triple, optimizer), row in zip(product(triples, optimizers), rows, strict=True):
        epochs = [epoch for epoch, mib in enumerate(row) if 0 < mib < math.inf]
        yield Run(
            tool="grad_acc",
            device=device,
            params={**common, **_settings(triple), "optimizer": optimizer, "memory_domain": "device"},
            note=_NOT_ADAM if optimizer == "ADAM" else None,
            samples=[Samples("peak_memory_bytes", [row[e] * 2**20 for e in epochs], iteration=epochs)]
            if epochs
            else (),
        )


def _pickle(log: Log, size: int) -> bytes:
    """The first `size` bytes of the zip's `*/data.pkl`."""
    with log.open() as file:
        try:
            with zipfile.ZipFile(file) as archive:
                names = [name for name in archive.namelist() if name.endswith("/data.pkl")]
                if not names:
                    raise BadFile("its zip holds no data.pkl, so torch.save did not write it")
                with archive.open(names[0]) as member:
                    return member.read(size)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
            raise BadFile(f"its zip is cut off or damaged ({error}). Copy the file again") from error


def _settings(triple: Any) -> dict[str, Param]:
    match triple:
        case [int() | float() as ratio, int() | float() as batch, int() | float() as accumulation]:
            values = {"input_px": _MNIST_PX * ratio, "batch_size": batch, "accumulation": accumulation}
            return {name: int(value) if value == int(value) else value for name, value in values.items()}
    raise ValueError("one of its training_params is not three numbers")


def _folder_params(log: Log) -> dict[str, Param]:
    params: dict[str, Param] = {}
    for up, meanings in _FOLDERS.items():
        if meaning := meanings.get(log.folder(up).lower()):
            log.claim_folder(up)
            params |= meaning
    return params


READER = Reader("grad_acc_checkpoint", "Gradient-accumulation memory: checkpoint.pth, never unpickled", recognise, read)
