"""The law that a figure has when nobody chose one, and how figures of laws are listed and paged."""

import numpy as np
import pytest

from benchlake.analysis import identity
from benchlake.analysis.fitting import fit
from benchlake.analysis.fitting.law import find_law
from benchlake.analysis.fitting.terms import CONSTANT
from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS, entries
from benchlake.charts.figure import Choices
from benchlake.charts.figures import laws
from benchlake.charts.readable import drawn_rows
from tests.analysis.sampled import sampled


def draw(benchlake, kind, **choices):
    return list(KINDS[kind].figures(Scope(benchlake.open(), "runs"), Choices(choices)))


def squares(model, sizes, **params):
    return [sampled(model, [3.0 + n * n], n=n, **params) for n in sizes]


def test_the_law_is_found_unless_a_series_has_too_few_sizes(benchlake):
    benchlake.store(*squares("long", [1, 2, 4, 8, 16]), *squares("short", [1, 2, 3]))
    long, short = draw(benchlake, "curves", predict="n=100")
    assert drawn_rows(long).filter(drawn_as="prediction")["fitted"].item() == pytest.approx(10_003)
    assert (long.choices["auto"], short.choices["terms"]) == ("n", "1, n")
    [alone] = draw(benchlake, "curves", metric="latency_s", series="short", predict="n=100")
    assert drawn_rows(alone).equals(drawn_rows(short))


def test_the_law_is_in_the_parameter_that_has_enough_values(benchlake):
    benchlake.store(*(sampled("m", [b / t], batch_size=b, threads=t) for b in (1, 2) for t in (1, 2, 4, 8)))
    assert [figure.choices["auto"] for figure in draw(benchlake, "curves")] == ["threads"] * 2
    [released] = draw(benchlake, "curves", metric="latency_s", series="threads=4")
    assert released.choices["terms"] == "1, batch_size"


def test_a_cost_that_plainly_grows_is_not_found_to_be_constant():
    sizes = {"n": np.array([1.0, 2, 4, 8, 16])}
    assert find_law(None, sizes, np.array([42.0, 36, 67, 106, 170])).terms != [CONSTANT]
    assert find_law(None, sizes, np.array([42.0, 39, 44, 40, 43])).terms == [CONSTANT]


def test_a_list_of_figures_seeks_no_law_and_a_figure_only_its_own(benchlake, monkeypatch):
    benchlake.store(*(run for model in "abc" for i in range(1, 5) for run in squares(model, range(1, 5), i=i)))
    sought = []
    monkeypatch.setattr(fit, "find_law", lambda *given: sought.append(1) or find_law(*given))
    listed = list(entries(Scope(benchlake.open(), "runs"), Choices(), ["curves", "surface", "residuals"]))
    assert (len(listed), len(sought)) == (9, 0)
    listed[0].figure()
    assert len(sought) == 1


def test_a_series_is_found_by_its_name_in_a_link(benchlake):
    benchlake.store(*squares("a", range(1, 6)), *squares("b", range(1, 6)))
    found = laws.sweep(Scope(benchlake.open(), "samples", "latency_s"), Choices())
    [figure] = draw(benchlake, "curves", metric="latency_s", series=identity.of_groups(found.fits.groups).names[1])
    assert figure.title.endswith("b")


@pytest.mark.parametrize("kind", ["curves", "residuals"])
def test_lines_past_the_limit_are_on_further_pages(benchlake, kind):
    benchlake.store(*(sampled("m", [1.0 + n * i], n=n, i=i) for n in (1, 2) for i in range(1, 41)))
    first, second = (drawn_rows(draw(benchlake, kind, terms="n*i, 1", page=page)[0]) for page in "12")
    assert {1, 40} <= set(first["i"]) and len(set(first["i"])) == 32
    assert sorted([*set(first["i"]), *set(second["i"])]) == list(range(1, 41))


def test_a_law_that_cannot_be_fitted_leaves_its_points_and_the_reason(benchlake):
    benchlake.store(*squares("m", range(4)))
    for kind in ("curves", "residuals"):
        [figure] = draw(benchlake, kind, terms="log2(n), 1")
        assert figure.table.height == 4 and any("not finite" in note for note in figure.notes)
