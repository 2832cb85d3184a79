"""What the folders above a file say of its results, as in `unet/gpu/seed0/metrics.json`."""

import os
import re
from functools import lru_cache

from benchlake.ingest.sources.finding import InputFile

# A longer number after `run` is a date or a job's id.
_REPEAT = re.compile(r"seed[-_= ]?\d+|(?:run|rep|repeat|repetition|replicate|trial|round)[-_= ]?\d{1,3}", re.IGNORECASE)
DEVICE_KINDS = ("CPU", "GPU", "NPU", "TPU")


def is_repeat(name: str) -> bool:
    return _REPEAT.fullmatch(name) is not None


def folders_of(file: InputFile) -> list[str]:
    """From the file's own up to the one that was named."""
    below = file.path[len(file.root) :].strip(os.sep).split(os.sep)[:-1]
    return [*reversed(below), os.path.basename(file.root) or file.root]


def device_folder(file: InputFile) -> tuple[int, str] | None:
    """The nearest folder that is named as a kind of device: how many levels up it is, and the device.

    The folder that was named, or one above it, may be a project or a user called `gpu`. It counts only as the file's
    own, or as that of its repeats.
    """
    return _device_folder(file.folder[len(file.top) :], len(folders_of(file)))


@lru_cache(maxsize=64)
def _device_folder(folder: str, depth: int) -> tuple[int, str] | None:
    names = folder.split(os.sep)[::-1]
    own = next((up for up, name in enumerate(names) if not is_repeat(name)), 0)
    near = names[: max(own + 1, depth - 1)]
    return next(((up, name.upper()) for up, name in enumerate(near) if name.upper() in DEVICE_KINDS), None)


def device_of_folder(file: InputFile) -> str | None:
    found = device_folder(file)
    return found[1] if found else None
