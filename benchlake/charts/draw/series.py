"""How series are told apart: by colour, and by marker and dash too, so that a grey print still reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import altair as alt

from benchlake.charts.figure import Style

_DEVICES = {"CPU": "#2f7ed8", "GPU": "#2aa66b", "CPU+GPU": "#a067d6", "MYRIAD": "#e8932c", "TPU": "#dd4b5e"}
_OTHER_DEVICES = ("#1fb0c4", "#a2703f", "#e272b8", "#9aa823", "#5c66d9", "#d4b400", "#3c8278", "#c9623a")
_NO_DEVICE = "#8a909c"
_COLOURS = (
    *("#4269d0", "#e39b14", "#e5604d", "#3fae9a", "#a463f2", "#3ca951"),
    *("#ee76ad", "#9c6b4e", "#6fa8e8", "#848a94", "#b0a410"),
)
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-right", "triangle-left")
_DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3])

# A click on a mark picks its row of the figure's table.
PICK = alt.selection_point(name="pick", fields=["row"], toggle=False)


def device_colours(devices: Sequence[str]) -> dict[str | None, str]:
    """Given all the devices of a lake, each has one colour in every chart."""
    others = [device for device in devices if device not in _DEVICES]
    return {None: _NO_DEVICE, **dict(zip(others, cycle(_OTHER_DEVICES))), **_DEVICES}  # type: ignore[dict-item]


@dataclass(frozen=True)
class Series:
    """The look of each value of a chart's field `label`. Series of one colour differ in dash."""

    labels: Sequence[str]
    colours: Sequence[str]
    title: str | None = None

    @classmethod
    def plain(cls, labels: Sequence[str], title: str | None = None) -> Series:
        return cls(labels, [colour for _, colour in zip(labels, cycle(_COLOURS))], title)

    @classmethod
    def of_devices(
        cls, labels: Sequence[str], devices: Sequence[str | None], colours: Mapping[str | None, str]
    ) -> Series:
        """In their devices' colours, unless that would make several series all alike."""
        if len(set(devices)) == 1 and len(labels) > 1:
            return cls.plain(labels)
        return cls(labels, [colours[device] for device in devices])

    def colour(self, style: Style, legend: bool = True) -> alt.Color:
        return alt.Color("label:N", scale=self._scale(self.colours), legend=self._legend(style) if legend else None)

    def points(self, style: Style) -> dict[str, Any]:
        shapes = [shape for _, shape in zip(self.labels, cycle(_SHAPES))]
        shape = alt.Shape("label:N", scale=self._scale(shapes), legend=self._legend(style))
        return {"color": self.colour(style), "shape": shape}

    def lines(self, style: Style) -> dict[str, Any]:
        seen: Counter[str] = Counter()
        dashes = []
        for colour in self.colours:
            dashes.append(_DASHES[seen[colour] % len(_DASHES)])
            seen[colour] += 1
        # A legend that one layer turns off is off for all of them, so these name the same one as `points`.
        dash = alt.StrokeDash("label:N", scale=self._scale(dashes), legend=self._legend(style))
        return {"color": self.colour(style), "strokeDash": dash}

    def _scale(self, looks: Sequence[Any]) -> alt.Scale:
        return alt.Scale(domain=list(self.labels), range=list(looks))

    def _legend(self, style: Style) -> alt.Legend:
        room = min(style.width, 50 * style.font)  # a narrow window squeezes the plot, but not its legend
        widest = min(max(map(style.span, self.labels), default=0), room)
        columns = max(int((min(style.width, 60 * style.font) + 3 * style.font) // (widest + 2.4 * style.font)), 1)
        return alt.Legend(
            title=self.title,
            orient="bottom",
            direction="horizontal",
            columns=columns,
            labelLimit=room,
            symbolLimit=0,
            symbolOpacity=1,
            symbolSize=style.font**2 * 0.55,
        )


def dot(style: Style, size: float = 1.0) -> float:
    """A marker's area."""
    return style.font**2 * 0.36 * size


def stroke(style: Style, size: float = 1.0) -> float:
    return style.font / 7 * size
