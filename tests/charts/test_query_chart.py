"""A chart of a user's query gives each row a mark that can be seen, or says why it has none."""

import io
from datetime import date, timedelta
from itertools import pairwise

import polars as pl
import pytest

from benchlake.charts.export.render import Sheet, render
from benchlake.charts.figure import Style
from benchlake.charts.figures.free import Plot, query_figure, usual_colour
from benchlake.charts.readable import figure_csv
from benchlake.charts.spec import vega_lite
from benchlake.errors import NothingToDraw
from benchlake.lake import manifest
from benchlake.lake.snapshot import Snapshot


@pytest.fixture(scope="module")
def chart(tmp_path_factory):
    lake = Snapshot(tmp_path_factory.mktemp("empty"), manifest.empty())
    return lambda columns, *plot, page=1: query_figure(lake, pl.DataFrame(columns), "", Plot("x", "y", *plot), page)


def marks(figure, layer=-1):
    spec = vega_lite(figure.draw(Style()), Style())
    return spec["datasets"][spec["layer"][layer].get("data", spec.get("data"))["name"]]


@pytest.mark.parametrize("colour", [None, "c"])
@pytest.mark.parametrize("x", [["a", "a", "a", "b"], [8, 8, 8, 2], [None, None, "NULL", ""], [date(2031, 1, 1)] * 4])
def test_no_bar_hides_another(chart, x, colour):
    bars = marks(chart({"x": x, "y": [3.0, 1.0, 2.0, 0.0], "c": ["p", "p", None, "p"]}, colour, "bars")).sort("left")
    assert bars.sort("row")["y"].to_list() == [3, 1, 2, 0]
    assert all(one["right"] < other["left"] for one, other in pairwise(bars.to_dicts()))
    assert bars["x"].n_unique() == len(set(x))


@pytest.mark.parametrize(
    ("x", "order"),
    [
        ([16, None, 2], [2, 0, 1]),
        (["128", "16", "2"], [2, 1, 0]),
        (["b", "c", "a"], [0, 1, 2]),
        ([2**60 + 1, 2**60, 1], [2, 1, 0]),
    ],
)
def test_numbers_ascend_and_text_keeps_the_order_of_the_query(chart, x, order):
    assert marks(chart({"x": x, "y": [1.0] * 3}, None, "bars")).sort("left")["row"].to_list() == order


def test_on_a_log_axis_the_lowest_bar_has_a_height_and_what_is_not_drawn_is_counted(chart):
    figure = chart({"x": list("abcde"), "y": [10.0, 0.0, None, float("inf"), 500.0]}, None, "bars", True)
    assert marks(figure).select("y", "floor").rows() == [(10, 1), (500, 1)]
    assert ["2 rows" in figure.notes[0], "1 row " in figure.notes[1]] == [True, True]


def test_a_line_passes_each_x_once(chart):
    rows = {"x": [2, 1, 1, 2], "y": [4.0, 1.0, 3.0, 2.0]}
    parted = marks(chart({**rows, "count": [5, 6, 7, 8], "host": list("baba")}, None, "lines"), 0)
    assert sorted(own["y"].to_list() for own in parted.partition_by("line")) == [[1, 2], [3, 4]]
    loose = chart(rows, None, "lines")
    assert (marks(loose, 0).height, marks(loose).height, "4 rows" in loose.notes[0]) == (0, 4, True)


def test_a_point_shows_around_those_that_lie_on_it(chart):
    sizes = marks(chart({"x": [1, 1, 1, 2], "y": [5.0] * 4, "c": list("pqrp")}, "c"))["size"].to_list()
    assert sizes[0] > sizes[1] > sizes[2] == sizes[3]


@pytest.mark.parametrize("mark", ["points", "bars"])
def test_each_row_is_on_one_page_whose_csv_has_it(chart, mark):
    rows = {"x": [f"m{n % 45}" for n in range(400)], "y": list(range(400)), "c": [n % 40 for n in range(400)]}
    figures = [chart(rows, "c", mark, page=page + 1) for page in range(chart(rows, "c", mark).pages)]
    assert sorted(y for figure in figures for y in marks(figure)["y"]) == rows["y"]
    for figure in figures:
        assert sorted(pl.read_csv(io.BytesIO(figure_csv(figure)))["y"]) == sorted(marks(figure)["y"])
        scale = vega_lite(figure.draw(Style()), Style())["layer"][-1]["encoding"]["color"]["scale"]
        assert len(set(scale["range"])) == len(scale["domain"]) <= 32


def test_a_lone_bar_has_room_for_its_name_beside_a_crowd(chart):
    bars = marks(chart({"x": ["crowd"] * 100 + list("abcdefghij"), "y": [1.0] * 110}, None, "bars"))
    middles = bars.group_by("x").agg(pl.mean("slot"))["slot"].sort()
    assert middles.diff().min() >= bars["right"].max() / 40


def test_columns_with_a_figures_own_names_stay_in_its_csv(chart):
    figure = chart({"x": [1], "y": [2], "row": [3], "group_id": [4], "run_ids": [5]})
    assert pl.read_csv(io.BytesIO(figure_csv(figure))).row(0) == (1, 2, 3, 4, 5)


def test_an_interval_is_a_number_and_text_is_no_height(chart):
    assert marks(chart({"x": ["a"], "y": [timedelta(minutes=2)]}, None, "bars"))["y"].item() == 120
    with pytest.raises(NothingToDraw):
        chart({"x": ["a"], "y": ["fast"]}, None, "bars")


def test_the_usual_colour_is_the_label_that_parts_the_rows_of_one_x():
    frame = pl.DataFrame({"x": list("aabb"), "rounds": [1, 2, 3, 4], "device": list("CGCG"), "y": [1.0] * 4})
    assert (usual_colour(frame, "x", "y"), usual_colour(frame[::2], "x", "y")) == ("device", None)


@pytest.mark.parametrize("mark", ["lines", "bars"])
def test_names_are_drawn_as_they_are(chart, mark):
    figure = chart({"x": ['a"]+b', None, "c\\"], "y": [1.0, None, 2.0], "c": ["in the legend"] * 3}, "c", mark)
    figure.draw(Style()).to_dict(validate=True)
    drawn = render(figure, ("svg",), Sheet())["svg"].decode()
    assert all(f">{name}<" in drawn for name in ('a"]+b', "NULL", "c\\", "in the legend"))
