"""Which meter counts a cell's energy."""

import re
from collections.abc import Callable, Sequence

from benchlake.bench.errors import MissingRequirement
from benchlake.bench.job import Job
from benchlake.bench.meters.meter import Meter
from benchlake.bench.meters.monitor import Meters
from benchlake.bench.runner import PROCESSOR_METERS
from benchlake.errors import unknown
from benchlake.notices import Option, Phrase

# What a Jetson's module holds besides its CPU. On another machine, these may be plug-in cards.
_ON_A_JETSON = re.compile(r"(?:CPU\+)?(?:GPU|CUDA|DLA)\W?\d*", re.IGNORECASE)


def choose_meter(
    job: Job, meters: Meters, device: str | None, suitable: Sequence[str] | None, tell: Callable[[str], None]
) -> Meter | None:
    """The one that was asked for, or the first of the `suitable`. One that counts no energy may still give GPU use."""
    asked = job.settings.meter
    suitable = _surely_covering(device) if suitable is None else suitable
    meter = meters.named([asked] if asked else suitable)
    if meter and meter.domain:
        return meter
    if job.runner.on_board:
        reason = "this machine's meters say nothing of a board. Run benchlake on the board itself"
    elif asked == "none":
        reason = Phrase("{} is none", Option("meter"))
    elif asked:
        usable = [name for found in meters.found if found.domain for name in found.names[:1]]
        raise MissingRequirement(unknown("energy meter", asked, usable).text, meters.absent.get(asked, ""))
    elif "rapl" not in suitable and any(found.domain for found in meters.found):
        reason = Phrase("none is known to cover {}. If one does, name it with {}", device, Option("meter"))
    else:
        reason = "; ".join(meters.absent.values()) or Phrase("choose a meter with {}", Option("meter"))
    if option := job.runner.needs_energy:
        raise MissingRequirement(Phrase("{} needs an energy meter: {}.", option, reason))
    tell(Phrase("No energy meter, so energy is NULL: {}.", reason))
    return meter


def _surely_covering(device: str | None) -> Sequence[str]:
    """For a device of which its runner knows no more than the label."""
    if device is None or device.upper() == "CPU":
        return PROCESSOR_METERS
    return ["ina3221"] if _ON_A_JETSON.fullmatch(device) else []
