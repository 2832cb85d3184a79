"""Which series are training curves, and where they end."""

import numpy as np
import pytest

from benchlake.analysis.statistics.curves import ends
from benchlake.analysis.statistics.describe import described
from benchlake.analysis.statistics.values import Values
from tests.analysis.sampled import groups_of, sampled, steady


def test_a_curve_is_cut_to_its_end_and_repeats_are_not(benchlake):
    steps = np.arange(50)
    curves = {
        "falls": ((2 + 5 * np.exp(-steps / 3)) * steady(1, rounds=3, calls=50, noise=0.003), 2),
        "overfits": ([2 + (steps - 17) ** 2 / 1024], 3),
        "three epochs": ([[2.0, 1.9, 1.4]], 1.4),
        "long and noisy": (np.linspace(2, 1, 5000) * steady(1, rounds=1, calls=5000, noise=0.1), 1),
    }
    level = {f"repeats {n}": (steady(2, n, rounds=1 + n % 3, calls=3 + n), 2) for n in range(20)}
    level["marks, sorted"] = ([[1] * 75 + [0] * 25], 0.75)
    every = curves | level
    groups = groups_of(benchlake, *(sampled(name, own, "loss") for name, (own, _) in every.items()), metric="loss")
    found = ends(Values(groups))
    table = groups.labelled(described(found.values))
    assert {table["model"][i] for i in found.curves} == set(curves)
    expected = {name: pytest.approx(end, rel=0.02) for name, (_, end) in every.items()}
    assert dict(table.select("model", "unit_mean").rows()) == expected


def test_a_time_that_drifts_is_no_curve(benchlake):
    assert not ends(Values(groups_of(benchlake, sampled("a", [np.linspace(2, 1, 50)])))).curves
