"""How often the steps are right, on seeded series with known ones."""

import numpy as np
import pytest

from benchlake.analysis.history.detector import detect
from tests.history import simulated


def scored(histories):
    score = simulated.Score()
    for history in histories:
        places = (np.flatnonzero(np.isfinite(row)) for row in history.values)
        found = zip(places, detect(history.values, 0.03), strict=True)
        score.add(history, [[own[step.place] for step in series.steps] for own, series in found])
    return score


@pytest.mark.parametrize("noise", ["autocorrelated", "spikes", "two kinds of runner"])
@pytest.mark.parametrize(("series", "machines"), [(1, 150), (6, 25)])
def test_at_most_one_flat_series_in_twenty_gets_an_alarm(noise, series, machines):
    rng = np.random.default_rng(1)
    assert scored(simulated.flat(rng, noise, series) for _ in range(machines)).alarms <= 0.05


def test_steps_are_found_in_every_kind_of_noise_even_with_gaps():
    rng = np.random.default_rng(2)
    machines = (simulated.with_steps(rng, simulated.flat(rng, noise)) for noise in simulated.NOISES)
    assert scored(simulated.with_gaps(rng, machine) for machine in machines).f1 > 0.7


def test_a_step_far_smaller_than_the_runners_noise_is_found_with_the_other_series_help():
    rng = np.random.default_rng(3)
    values = rng.normal(0, 0.12, 100) + rng.normal(0, 0.01, (8, 100))
    values[0, 50:] += 0.08
    assert [[step.place for step in series.steps] for series in detect(values, 0.03)] == [[50], *[[]] * 7]
    assert detect(values[:1], 0.03)[0].steps == []


@pytest.mark.parametrize(("series", "commits"), [(1, 8), (1, 12), (1, 30), (3, 9)])
def test_a_clear_step_in_a_short_series_is_never_missed(series, commits):
    rng = np.random.default_rng(4)
    for place in rng.integers(4, commits, 20):
        values = rng.normal(0, 0.01, (series, commits))
        values[0, place:] += 0.3
        assert [step.place for step in detect(values, 0.03)[0].steps] == [place]
