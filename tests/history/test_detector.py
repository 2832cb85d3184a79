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


def calm(*levels, seed=0, noise=0.005):
    """Logarithms, from pairs of a count and a value."""
    values = np.log(np.repeat(levels[1::2], levels[::2]))
    return values + np.random.default_rng(seed).normal(0, noise, len(values))


@pytest.mark.parametrize("others", [0, 4])
@pytest.mark.parametrize(
    "levels",
    [
        (10, 1, 5, 1.3, 6, 1, 12, 1.3),
        (10, 1, 5, 1.3, 6, 1, 1, 1.3),
        (10, 1, 5, 10, 8, 1),
        (10, 1, 6, 1.3, 8, 1),
        (10, 1, 4, 0.5, 6, 1),
        (10, 1, 4, 0.5, 1, 1),
        (60, 1, 4, 1.2, 30, 1),
        (10, 1, 2, 1.3, 8, 2),
        (10, 1, 1, 1.3, 8, 2),
        (10, 1, 2, 1.3, 1, 2),
        (10, 1, 2, 1.3, 2, 2),
        (10, 1, 2, 2, 1, 1.15),
        (2, 1, 20, 2),
        (5, 1, 1, 10),
        (5, 1, 1, 1.3),
    ],
    ids=str,
)
def test_each_plain_level_of_a_calm_series_is_told_however_brief(levels, others):
    for seed in range(3):
        values = calm(*levels, seed=seed)
        steps = detect(np.array([values, *(calm(len(values), 1, seed=9 + n) for n in range(others))]), 0.03)[0].steps
        assert [step.place for step in steps] == np.cumsum(levels[:-2:2]).tolist()
        assert [step.provisional for step in steps] == [len(values) - step.place < 4 for step in steps]
        assert np.exp([steps[0].before, *(step.after for step in steps)]) == pytest.approx(levels[1::2], 0.02)


def test_a_plain_spell_in_all_series_is_told_as_theirs():
    found = detect(np.array([calm(10, 1, 5, 2, 8, 1, seed=seed) for seed in range(5)]), 0.03)
    assert [[step.of_all for step in own.steps] for own in found] == [[10, 15]] * 5


@pytest.mark.parametrize(
    ("levels", "places"),
    [
        ((8, 1, 1, 0.5, 8, 1, 1, 1.5), [17]),
        ((8, 1, 1, 1.5, 8, 1, 1, 1.5), []),
        ((10, 1, 3, 1.3, 6, 1, 5, 1.3), [19]),
        ((10, 1, 3, 2, 8, 1), []),
        ((1, 2, 12, 1), []),
    ],
    ids=str,
)
def test_a_spike_is_no_change_and_hides_only_a_spike_like_it(levels, places):
    assert [step.place for step in detect(calm(*levels)[None], 0.03)[0].steps] == places


@pytest.mark.parametrize(("before", "during", "after"), [(1, 19, 0), (10, 15, 0), (10, 12, 10)])
@pytest.mark.parametrize("series", [1, 4])
def test_a_drift_is_one_change_over_its_commits(before, during, after, series):
    creep = 0.02 * np.clip(np.arange(before + during + after) - before + 1, 0, during)
    for own in detect(np.array([creep + calm(len(creep), 1, seed=seed) for seed in range(series)]), 0.03):
        [step] = own.steps
        assert step.gradual and step.jump == pytest.approx(0.02 * during, abs=0.025)
        assert (step.earliest, step.latest) == pytest.approx((before, before + during - 1), abs=1)
        assert own.levels == pytest.approx(creep, abs=0.025)
