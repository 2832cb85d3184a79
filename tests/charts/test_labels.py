"""Names in a chart: long ones, emoji, wide scripts and control characters."""

import html
import re

import altair as alt
import polars as pl
import pytest

from benchlake import Lake
from benchlake.analysis.naming import cut, cut_apart, text_width, wrapped
from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import figures
from benchlake.charts.export.render import Sheet, render
from benchlake.charts.figure import Choices, Figure
from benchlake.lake.records import Run, Samples

CHARACTERS = ["🚀", "👨‍👩‍👧", "👍🏽", "🇯🇵", "1️⃣", "e\u0301", "漢"]


def texts(figure):
    svg = render(figure, ("svg",), Sheet())["svg"].decode()
    return [html.unescape(text) for text in re.findall(r">([^<>]+)</(?:text|tspan)>", svg)]


@pytest.mark.parametrize("character", CHARACTERS)
@pytest.mark.parametrize("width", [7, 8, 9, 10])
def test_a_name_is_cut_and_wrapped_only_between_whole_characters(character, width):
    name = character * 30
    short, lines = cut(name, width), wrapped(name, width)
    assert short.replace(character, "") == "…"
    assert width - 2 <= text_width(short) <= width
    assert "".join(lines) == name
    assert all(not line.replace(character, "") and text_width(line) <= width for line in lines)


def test_names_that_differ_only_in_the_middle_stay_apart():
    names = [f"{'a' * 40}-threads={n}-{'z' * 40}" for n in (1, 2, 16)]
    short = cut_apart(names, 24)
    assert len(set(short)) == 3
    assert max(map(text_width, short)) <= 24


def test_long_names_with_emoji_are_whole_in_axes_legends_and_headers(benchlake):
    family = CHARACTERS[1]
    samples = [Samples("latency_s", [1.0, 2.0, 4.0], [0, 1, 2])]
    names = [f"{n}{family * 90}{n}" for n in "ab"]
    benchlake.store(*(Run(model=model, device=device, samples=samples) for model in names for device in names))
    for kind in ("violin", "ecdf", "across"):
        figure = next(figures(Scope(benchlake.open(), "runs"), Choices(), [kind]))
        shown = [text.replace(family, "") for text in texts(figure)]
        assert {"a…a", "b…b"} <= set(shown)
        assert not any(set(text) & {*family, "\ufffd"} for text in shown)


def test_a_mark_of_text_keeps_its_limit_and_shows_a_control_character():
    rows = pl.DataFrame({"name": ["\x1b" + "🚀" * 90]})
    chart = alt.Chart(rows).mark_text(limit=50).encode(text="name:N")
    figure = Figure(subtitle="", draw=lambda style: chart, table=rows, sql="", choices={})
    assert texts(figure) == ["␛🚀…🚀🚀🚀"]


def test_a_result_saves_its_chart_whatever_the_names(benchlake):
    samples = [Samples("latency_s", [1.0, 2.0, 4.0], [0, 1, 2])]
    benchlake.store(*(Run(model="\x1b[1mnet", device=f"{n}\x00{'🚀' * 90}", samples=samples) for n in "ab"))
    Lake(benchlake.lake).stats().chart().save(file := benchlake.folder / "chart.svg")
    assert re.search(">a␀🚀+…🚀+<", file.read_text())


def test_each_of_many_violins_has_its_name(benchlake):
    samples = [Samples("latency_s", [1.0, 2.0, 4.0], [0, 1, 2])]
    benchlake.store(*(Run(model="net", params={"threads": n}, samples=samples) for n in range(32)))
    [figure] = figures(Scope(benchlake.open(), "runs"), Choices(), ["violin"])
    assert {f"threads={n}" for n in range(32)} <= set(texts(figure))
