import numpy as np
import pytest
from scipy.special import stdtrit

from benchlake.analysis.statistics.student import quantile


@pytest.mark.parametrize("share", [0.6, 0.9, 0.975, 0.995, 1 - 1e-4, 1 - 1e-7, 1 - 1e-10])
def test_the_quantiles_are_scipys(share):
    df = np.concatenate([np.arange(1, 40), 10 ** np.random.default_rng(0).uniform(0, 8, 300), [np.inf, 2, 1]])
    assert quantile(share, df) == pytest.approx(stdtrit(df, share), rel=1e-11)


def test_without_a_degree_of_freedom_there_is_none():
    assert np.isnan(quantile(0.975, [0, -1, np.nan, 4])).tolist() == [True, True, True, False]
    assert quantile(0.975, []).size == 0
