"""/layers, and the links that lead to it."""

from urllib.parse import parse_qsl

import pytest

from benchlake.lake.records import Layer, Run, Samples
from tests.pages.test_pages import show, words  # noqa: F401


def night(number, slow, profiled=True):
    """As `bench --profile` leaves it: the timed run, and a run with the same labels that has the layers."""
    labels = {"model": "net", "params": {"commit": f"{number + 1:x}" * 8}}
    time_s = (2 if slow else 1) + number % 3 / 100
    layers = [Layer("stem", "Conv", 0, 0.5), Layer("head", "Gemm", 1, time_s - 0.5)]
    timed = Run(**labels, samples=[Samples("latency_s", [time_s, time_s * 1.01], [0, 1])])
    return [timed, *[Run(**labels, layers=layers)] * profiled]


def links(app):
    found = [element.proto for element in app.get("page_link") if element.proto.label == "In which layers?"]
    return [dict(parse_qsl(link.query_string)) for link in found]


@pytest.mark.parametrize("page", ["compare", "history"])
def test_a_change_leads_to_its_layers(show, benchlake, page):  # noqa: F811
    benchlake.store(*(run for number in range(14) for run in night(number, slow=number > 6)))
    choices = {"dimension": "commit", "base": "7" * 8, "new": "8" * 8} if page == "compare" else {}
    [sides] = links(show(page, **choices))
    first = benchlake.rows("layers", "--base", sides["base"], "--new", sides["new"])[0]
    assert (first["layer"], first["delta_s"]) == ("head", pytest.approx(1.01))
    assert "88888888 against commit=77777777" in words(show("layers", **sides))


@pytest.mark.parametrize("page", ["overview", "layers", "data"])
def test_a_lake_of_profiles_alone_breaks_no_page(show, benchlake, page):  # noqa: F811
    benchlake.store(Run(layers=[Layer("<b>stem</b>", None, 0, 0.0), Layer("input", None, 1, None)]))
    assert 'class="bl-problem"' not in words(show(page))


def test_there_is_no_link_unless_both_sides_have_layers(show, benchlake):  # noqa: F811
    benchlake.store(*night(0, False), *night(1, True, profiled=False))
    assert links(show("compare")) == []
