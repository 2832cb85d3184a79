"""What a finding is, the numbers that its small chart shows, and how much it weighs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from benchlake.analysis.scope import Scope
from benchlake.notices import Notice

MOST = 5  # findings of one sort, examples in one, and bars in its chart
ONE_ROUND = Notice("assumed_noise", "Where a series has only one round, the noise between rounds is assumed to be 10%.")

Tone = Literal["good", "bad", "doubt", "plain"]


@dataclass(frozen=True)
class Bar:
    """`text` is the value as people read it. A finding is about the bars that are `marked` or `tied`."""

    label: str
    value: float
    text: str
    marked: bool = False
    tied: bool = False


@dataclass(frozen=True)
class Bars:
    caption: str
    tone: Tone
    bars: Sequence[Bar]


@dataclass(frozen=True)
class Trace:
    """Values of a metric in their order. With a `step`, the `levels` are those before that place and from it on."""

    caption: str
    tone: Tone
    metric: str
    values: Sequence[float]
    step: int | None = None
    levels: tuple[float, float] | None = None


@dataclass(frozen=True)
class Finding:
    """`page` and `choices` lead to the chart that shows it, which is of the kind `chart`, if not the page's first.

    `weight`, from 0 to 1, ranks the findings of a topic. One that can be a headline has a `brief` sentence, and
    `numbers` for its small chart, which are worked out only when they are asked for.
    """

    topic: str
    text: str
    page: str
    choices: Mapping[str, str]
    notes: Sequence[Notice] = ()
    chart: str | None = None
    weight: float = 0.0
    brief: str = ""
    numbers: Callable[[], Bars | Trace] | None = field(default=None, compare=False)


def size_of(ratio: float | None) -> float:
    """An effect from 0 to 1: twice or half as much is 0.5. It levels off, so that no freak ratio outweighs evidence."""
    return 1 - min(ratio, 1 / ratio) if ratio and ratio > 0 else 0.0


def evidence_of(unit: str | None, units: int | None) -> float:
    """From 0.2 for a series of one round, to 1 for five rounds or more."""
    return min(1 if unit == "batch" else units or 1, 5) / 5


def share_of(count: int, of: int) -> float:
    """From 0 to 1, by both the share and the number, so that 1 of 1 weighs less than 10 of 40."""
    return math.sqrt(count / (of + 4)) * count / (count + 4)


def narrowed(scope: Scope, condition: str) -> str:
    """A link's condition takes the place of the user's, so it holds that too."""
    return " AND ".join([*(f"({given})" for given in scope.conditions if given), condition])


def in_a_sentence(title: str) -> str:
    """`GPU utilisation` keeps its capitals."""
    return title if title[:2].isupper() else title[:1].lower() + title[1:]
