"""A run of step times, labelled by a folder named `<environment>_<batch size>_<layout>[_<stamp>]`."""

import re
from collections.abc import Sequence

from benchlake.ingest.log import Log
from benchlake.ingest.spelling import number, seconds
from benchlake.lake.records import Param, Run, Samples

# A run that was given no name is `cifar_None32_NCHW_...`.
_FOLDER = re.compile(r"(.+)_(?:None)?(\d+)_(NCHW|NHWC).*", re.IGNORECASE)


def duration_s(value: object, unit: str) -> float:
    if (amount := number(str(value))) < 0:
        raise ValueError(f"{amount} is no duration")
    return seconds(amount, unit)


def step_run(log: Log, times_s: Sequence[float], steps: Sequence[int] | None) -> Run:
    params: dict[str, Param] = {}
    if match := _FOLDER.fullmatch(log.folder()):
        log.claim_folder()
        params = {"environment": match[1], "batch_size": int(match[2]), "layout": match[3].upper()}
    return Run("tensorflow", params=params, samples=[Samples("step_time_s", times_s, iteration=steps)])
