"""What the table reader made of each column, and why."""

from dataclasses import dataclass, field
from enum import StrEnum

from benchlake.ingest.spelling import Measure


class Use(StrEnum):
    MEASUREMENT = "measurement"
    LABEL = "label"  # model, device, host or tool
    PARAMETER = "parameter"
    ENVIRONMENT = "env"
    ROUND = "round"
    STEP = "step"
    REPEAT = "repeat"
    DATE = "started_at"
    CLOCK = "clock"
    STATUS = "status"
    METRIC = "each row's metric"
    UNIT = "each row's unit"
    IGNORED = "ignored"


@dataclass(frozen=True, slots=True)
class Side:
    """What a wide table's header says of the values below it: that their `device`, say, is `GPU`."""

    role: str
    label: str


@dataclass(frozen=True, slots=True)
class Decision:
    """`column` is the header as written, and `key` as options name it. `name` is the metric, label or parameter.

    A measurement has the `unit` that the file gives it in, if any, and the `measure` that converts it. `given` says
    that an option decided.
    """

    column: str
    key: str
    use: Use
    reason: str
    name: str = ""
    statistic: str | None = None
    unit: str | None = None
    side: Side | None = None
    given: bool = False
    measure: Measure | None = None

    @property
    def header(self) -> str:
        """The column's name, fit to be shown in a line."""
        return " ".join(self.column.split())[:60] or self.key

    @property
    def result(self) -> str:
        """What the column became, such as `p99 of latency_s` or `parameter batch_size`."""
        if self.use is Use.MEASUREMENT:
            metric = self.name or "each row's value"
            side = f" for {self.side.role} {self.side.label}" if self.side else ""
            return (f"{self.statistic} of {metric}" if self.statistic else metric) + side
        return self.name if self.use is Use.LABEL else f"{self.use} {self.name}".strip()


@dataclass(frozen=True, slots=True)
class TableDecisions:
    """One table of a file. `line` is its header's, and `title` its heading or sheet, if that became a label.

    `cells` has a few of each column's first ones.
    """

    line: int
    title: str
    columns: tuple[Decision, ...]
    cells: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
