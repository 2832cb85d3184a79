"""The INA3221 power monitors of Jetson modules. They give power, which is integrated here."""

from pathlib import Path

from benchlake.bench.meters.meter import Clock, Meter, SensorReading, Unavailable, number


class Ina3221(Meter):
    """Energy is that of `VDD_IN`, which holds the other rails. An AGX Orin lacks it, and there the rails add up."""

    names = ("ina3221",)
    window_s = 0.5
    poll_s = 0.02

    def __init__(self, chip: Path, rails: dict[str, int], clock: Clock) -> None:
        self._chip, self._rails, self._clock = chip, rails, clock
        self._counted = ["vdd_in"] if "vdd_in" in rails else list(rails)
        self.domain = "ina3221:" + "+".join(self._counted)
        self._joules, self._last = 0.0, (clock(), 0.0)
        self.counters()

    def _watts(self, rail: str) -> float:
        channel = self._rails[rail]
        return number(self._chip / f"in{channel}_input") * number(self._chip / f"curr{channel}_input") / 1e6

    def counters(self) -> list[float]:
        (then, before), now, watts = self._last, self._clock(), sum(map(self._watts, self._counted))
        self._joules += (now - then) * (before + watts) / 2
        self._last = now, watts
        return [self._joules]

    def read(self) -> list[SensorReading]:
        return [SensorReading(rail, "power_w", self._watts(rail)) for rail in self._rails]


def find(sysfs: Path, clock: Clock) -> list[Meter]:
    chips = [name.parent for name in sysfs.glob("class/hwmon/*/name") if name.read_text().strip() == "ina3221"]
    meters: list[Meter] = []
    try:
        for chip in sorted(chips, key=Path.resolve):  # by bus address: the module's own chip comes first
            labels = {int(file.name[2]): file.read_text().strip().lower() for file in chip.glob("in[123]_label")}
            if rails := {labels[channel]: channel for channel in sorted(labels) if labels[channel] != "nc"}:
                meters.append(Ina3221(chip, rails, clock))
    except PermissionError as error:
        raise Unavailable(f"only root may read the INA3221 (run `sudo chmod a+r {chip}/*_input`)") from error
    if not meters:
        raise Unavailable("no INA3221 (Jetsons have one)")
    return meters
