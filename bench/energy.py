"""Which meter counts a cell's energy."""

from collections.abc import Callable, Sequence

from benchlake.bench.errors import MissingRequirement
from benchlake.bench.job import Job
from benchlake.bench.meters.meter import Meter
from benchlake.bench.meters.monitor import Meters
from benchlake.errors import unknown
from benchlake.notices import Option, Phrase

USUAL_METERS = ("ina3221", "rapl")


def choose_meter(job: Job, meters: Meters, suitable: Sequence[str], tell: Callable[[str], None]) -> Meter | None:
    """The one that was asked for, or the first of the `suitable`. One that counts no energy may still give GPU use."""
    asked = job.settings.meter
    meter = meters.named([asked] if asked else suitable)
    if meter and meter.domain:
        return meter
    if job.runner.on_board:
        reason = "this machine's meters say nothing of a board. Run benchlake on the board itself"
    elif asked == "none":
        reason = Phrase("{} is none", Option("meter"))
    elif asked:
        usable = [name for found in meters.found if found.domain for name in found.names[:2]]
        raise MissingRequirement(unknown("energy meter", asked, usable).text, meters.absent.get(asked, ""))
    else:
        reason = "; ".join(meters.absent.values()) or Phrase("choose a meter with {}", Option("meter"))
    if option := job.runner.needs_energy:
        raise MissingRequirement(Phrase("{} needs an energy meter: {}.", option, reason))
    tell(Phrase("No energy meter, so energy is NULL: {}.", reason))
    return meter
