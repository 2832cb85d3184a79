"""The few findings that matter most, each with its small chart: for the overview and for a report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from benchlake.analysis import findings
from benchlake.analysis.findings import Finding
from benchlake.analysis.scope import Scope
from benchlake.charts.draw.findings import small
from benchlake.charts.figure import Drawing, Style


@dataclass(frozen=True)
class Headline:
    """Its sentence is `finding.brief`. The `caption` says what the chart's numbers are, and may hold a user's text."""

    finding: Finding
    caption: str
    draw: Callable[[Style], Drawing]


def headlines(scope: Scope) -> Iterator[Headline]:
    """At most five, each as soon as it is known. They are drawn for a `Style` some 25 times as wide as its font."""
    for finding in findings.headlines(scope):
        if finding.numbers:
            numbers = scope.lake.remember(finding.numbers, finding.numbers)
            yield Headline(finding, numbers.caption, partial(small, numbers))
