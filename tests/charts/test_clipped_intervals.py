"""An interval that is too long for its plot runs to the edge, so that nobody takes a cut for its end."""

import re

import pytest

from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS
from benchlake.charts.export.render import Sheet, render
from benchlake.charts.figure import Choices
from benchlake.lake.records import Run, Samples


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_a_choice_draws_a_wide_interval_from_edge_to_edge(benchlake, scale):
    rounds = {"CPU": [0.002, 0.002, 0.06], "GPU": [0.02, 0.021, 0.022]}
    benchlake.store(
        *(Run(model="net", device=d, samples=[Samples("latency_s", v, [0, 1, 2])]) for d, v in rounds.items())
    )
    [figure] = KINDS["choice"].figures(Scope(benchlake.open(), "runs"), Choices({"best": "latency_s", "scale": scale}))
    svg = render(figure, ("svg",), Sheet())["svg"].decode()
    [lines] = re.findall(r'class="mark-rule role-mark.*?</g>', svg)
    rules = re.findall(r'translate\(([-\d.e]+),[^>]*? x2="([-\d.e]+)"', lines)
    plot = max(map(float, re.findall(r'role-axis-domain[^>]*><line[^>]*? x2="([\d.]+)"', svg)))
    narrow, wide = sorted(((float(start), float(length)) for start, length in rules), key=lambda rule: rule[1])
    assert wide == pytest.approx((0, plot), abs=1)
    assert 0 < narrow[0] < sum(narrow) < plot
