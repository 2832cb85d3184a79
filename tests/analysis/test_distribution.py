import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchlake.analysis.statistics.distribution import ecdf, histogram, in_order, points, violins
from benchlake.errors import UsageError
from tests.analysis.sampled import groups_of, sampled, steady, summarised


@pytest.mark.parametrize("log", [True, False])
def test_a_violin_is_the_gaussian_kernel_estimate(benchlake, log):
    values = np.concatenate([steady(1, calls=100, noise=0.1), steady(2, 1, rounds=3, calls=100, noise=0.05)])
    curve = violins(groups_of(benchlake, sampled("m", values)), log=log)
    scale = np.log if log else np.asarray
    z = scale(values.ravel())
    width = 0.9 * min(z.std(ddof=1), stats.iqr(z) / 1.34) * len(z) ** -0.2
    expected = stats.gaussian_kde(z, width / z.std(ddof=1))(scale(curve["value"].to_numpy()))
    assert curve["density"].to_numpy() == approx(expected / expected.max(), abs=0.01)
    assert values.min() <= curve["value"].min() < curve["value"].max() <= values.max()


def test_each_group_is_a_violin_or_points(benchlake):
    data = {"a few": [[3, 1, 3]], "b alike": np.ones((2, 30)), "c signed": steady(1) - 1, "d many": steady(1)}
    runs = [sampled(name, rounds) for name, rounds in data.items()]
    groups = groups_of(benchlake, *runs, summarised("e", {"mean": 1}))
    assert violins(groups)["group_id"].unique().to_list() == [2, 3]
    assert points(groups).rows() == [(0, 1), (0, 3), (1, 1)]


def test_thinned_violins_keep_their_peak(benchlake):
    groups = groups_of(benchlake, *(sampled(str(n), steady(1, n) * ([1] * 19 + [50])) for n in range(10)))
    curves = violins(groups, max_rows=200)
    peaks = curves.filter(density=1)
    assert curves.height <= 200
    assert peaks["value"].to_list() == approx([1] * 10, abs=0.02)


@pytest.mark.parametrize("log", [False, True])
def test_histograms_share_numpys_bins(benchlake, log):
    data = [np.round(steady(1, noise=0.3), 1), np.arange(1, 50)[None] / 10]
    found = histogram(groups_of(benchlake, *(sampled(str(n), v) for n, v in enumerate(data))), log=log)
    edges = (np.geomspace if log else np.linspace)(0.1, 4.9, 17)
    for place, values in enumerate(data):
        own = found.filter(group_id=place)
        assert own["count"].to_list() == np.histogram(values, edges)[0].tolist()
        assert [*own["low"], own["high"][-1]] == approx(edges)


def test_a_histogram_of_zeros_has_bins_and_a_bad_count_of_them_is_refused(benchlake):
    groups = groups_of(benchlake, sampled("m", [[0, 0, 0]]))
    assert histogram(groups, bins=1, log=True).rows() == [(0, -0.5, 0.5, 3)]
    with pytest.raises(UsageError, match="1 to 1,000 bins"):
        histogram(groups, bins=0)


def test_the_ecdf_of_few_values_has_every_step(benchlake):
    assert ecdf(groups_of(benchlake, sampled("m", [[9, 2, 1], [2, 4]]))).rows() == [
        (0, 1, 0.2),
        (0, 2, 0.6),
        (0, 4, 0.8),
        (0, 9, 1),
    ]


def test_a_thinned_ecdf_is_exact_where_it_has_points(benchlake):
    values = steady(1, calls=2500, noise=0.5)
    found = ecdf(groups_of(benchlake, sampled("m", values)), max_rows=100)
    assert 50 < found.height <= 100
    assert (found["value"][0], found["value"][-1]) == (values.min(), values.max())
    assert found["share"].to_list() == approx([(values <= value).mean() for value in found["value"]])


def test_few_values_are_all_there_in_order(benchlake):
    groups = groups_of(benchlake, sampled("m", [[9, 1, np.nan, 2], [9, 3]]), sampled("z", [[2, 1]], ordered=False))
    found = in_order(groups, warmup=1).select("group_id", "position", "round", "iteration", "value")
    assert found.rows() == [(0, 0, 0, 1, 1), (0, 1, 0, 3, 2), (0, 2, 1, 1, 3)]


def test_one_spike_survives_thinning(benchlake):
    values = steady(1, calls=2500)
    values[5, 1234], values[2, 7] = 9, 0.1
    found = in_order(groups_of(benchlake, sampled("m", values)), max_rows=50)
    assert found.height <= 50
    assert {(5, 1234, 9), (2, 7, 0.1)} <= set(found.select("round", "iteration", "value").rows())
    assert found["value"].to_list() == values.ravel()[found["position"]].tolist()


@pytest.mark.parametrize("chart", [violins, points, histogram, ecdf, in_order])
def test_no_values_give_no_rows(benchlake, chart):
    assert chart(groups_of(benchlake, sampled("m", [1]), where="model = 'other'")).is_empty()
