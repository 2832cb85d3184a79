"""The INA3221 power monitors of Jetson modules. They give power, which is integrated here."""

from pathlib import Path

from benchlake.bench.meters.meter import Clock, Meter, SensorReading, Unavailable, number

# Rails that another one feeds, by NVIDIA's guide to the AGX Orin.
_INSIDE = {"vddq_vdd2_1v8ao": "vin_sys_5v0"}


class Ina3221(Meter):
    """Energy is that of `VDD_IN`, which holds the other rails. An AGX lacks it, and there both chips' rails add up.

    `rails` has each one's chip and channel.
    """

    names = ("ina3221",)
    window_s = 0.5
    poll_s = 0.02

    def __init__(self, rails: dict[str, tuple[Path, int]], clock: Clock) -> None:
        self._rails, self._clock = rails, clock
        self._counted = ["vdd_in"] if "vdd_in" in rails else [rail for rail in rails if _INSIDE.get(rail) not in rails]
        self.domain = "ina3221:" + "+".join(self._counted)
        self._joules, self._last = 0.0, (clock(), 0.0)
        self.counters()

    def _watts(self, rail: str) -> float:
        chip, channel = self._rails[rail]
        return number(chip / f"in{channel}_input") * number(chip / f"curr{channel}_input") / 1e6

    def counters(self) -> list[float]:
        (then, before), now, watts = self._last, self._clock(), sum(map(self._watts, self._counted))
        self._joules += (now - then) * (before + watts) / 2
        self._last = now, watts
        return [self._joules]

    def read(self) -> list[SensorReading]:
        return [SensorReading(rail, "power_w", self._watts(rail)) for rail in self._rails]


def find(sysfs: Path, clock: Clock) -> list[Meter]:
    chips = [name.parent for name in sysfs.glob("class/hwmon/*/name") if name.read_text().strip() == "ina3221"]
    rails: dict[str, tuple[Path, int]] = {}
    try:
        for chip in sorted(chips, key=Path.resolve):  # by bus address: the module's own chips come first
            for file in sorted(chip.glob("in[123]_label")):
                if (label := file.read_text().strip().lower()) != "nc":
                    rails.setdefault(label, (chip, int(file.name[2])))
        if rails:
            return [Ina3221(rails, clock)]
    except PermissionError as error:
        files = " ".join(f"{chip}/*_input" for chip in sorted(chips))
        raise Unavailable(f"only root may read the INA3221 (run `sudo chmod a+r {files}`)") from error
    raise Unavailable("no INA3221 (Jetsons have one)")
