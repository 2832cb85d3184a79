"""Seeded histories with known steps, in the kinds of noise that CI has. Values are logarithms, a row a series."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, signal

NEAR = 2  # a step is found if a reported commit is this close to it


@dataclass
class Simulated:
    values: np.ndarray
    steps: list[list[int]]


def autocorrelated(rng, shape, rho=0.5):
    return signal.lfilter([(1 - rho**2) ** 0.5], [1, -rho], rng.normal(size=shape), axis=-1)


def spikes(rng, shape, share=0.05):
    return (rng.random(shape) < share) * rng.uniform(3, 25, shape)


def bursts(rng, shape):
    """Slow spells of one to four commits."""
    found = np.zeros(shape)
    for row, start in zip(*np.nonzero(rng.random(shape) < 0.02), strict=True):
        found[row, start : start + rng.integers(1, 5)] = rng.uniform(3, 12)
    return found


def kinds(rng, commits, count=2, stay=0.0):
    """The kind of runner that each commit gets. With the chance `stay` it is that of the commit before."""
    drawn = rng.choice(count, commits, p=rng.dirichlet([3] * count))
    return drawn[np.maximum.accumulate(np.where(rng.random(commits) < stay, 0, np.arange(commits)))]


def _two_kinds(rng, shape, stay=0.0):
    return rng.normal(size=shape) + rng.uniform(4, 15) * _loads(rng, shape) * kinds(rng, shape[1], stay=stay)


def _loads(rng, shape):
    return rng.lognormal(0, rng.uniform(0.05, 0.5), (shape[0], 1))


def _fleet(rng, shape):
    """Four kinds of processor. Each benchmark likes them differently, and some kinds are noisier."""
    kind = kinds(rng, shape[1], 4, stay=rng.uniform(0, 0.3))
    speeds = rng.uniform(2, 6) * (rng.normal(size=4) * _loads(rng, shape) + 0.5 * rng.normal(size=(shape[0], 4)))
    own = rng.standard_t(4, shape) + _loads(rng, shape) * rng.normal(size=shape[1])
    return speeds[:, kind] + own * rng.lognormal(0, 0.6, 4)[kind]


def _shared(rng, shape):
    runner = autocorrelated(rng, shape[1], rng.uniform(0, 0.6)) + spikes(rng, shape[1]) / 4
    return rng.standard_t(4, shape) + rng.uniform(1, 4) * _loads(rng, shape) * runner


def _neighbours(rng, shape):
    """Other work on the runner slows a few benchmarks in a row, and slow spells come and go."""
    busy = np.maximum(autocorrelated(rng, shape[::-1], 0.8).T + autocorrelated(rng, shape[1], 0.3) - 1, 0)
    return rng.normal(size=shape) + 5 * busy + bursts(rng, (1, shape[1])) * _loads(rng, shape)


def _far_kinds(rng, shape):
    """Three kinds of runner, much further apart than the noise on any one of them, which suit benchmarks unequally."""
    kind = kinds(rng, shape[1], 3, stay=rng.uniform(0, 0.5))
    speeds = rng.uniform(1, 4) * (rng.normal(size=3) * _loads(rng, shape) + 0.3 * rng.normal(size=(shape[0], 3)))
    return speeds[:, kind] + 0.3 * (rng.standard_t(3, shape) + rng.normal(size=shape[1]))


def _wandering(rng, shape):
    """Each benchmark's own level wanders a little, as it does with the layout of its code."""
    runner = 2 * rng.exponential(size=shape[1]) * _loads(rng, shape)
    return runner + 0.5 * rng.standard_t(4, shape) + 0.3 * autocorrelated(rng, shape, 0.9)


def _new_fleet(rng, shape):
    """The runners are much calmer, or much noisier, from some commit on."""
    calm = np.where((np.arange(shape[1]) < rng.integers(shape[1])) ^ (rng.random() < 0.5), 0.2, 1)
    return calm * _shared(rng, shape)


def _own_modes(rng, shape):
    """Beside the runner's noise, each benchmark has a second speed, which it keeps for a few commits at a time."""
    modes = np.array([kinds(rng, shape[1], stay=rng.uniform(0, 0.75)) for _ in range(shape[0])])
    runner = rng.uniform(1, 3) * _loads(rng, shape) * kinds(rng, shape[1], 3)
    return runner + 0.4 * rng.standard_t(4, shape) + rng.exponential(1, (shape[0], 1)) * modes


# Each is in units of a series' own calm noise.
NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "autocorrelated": autocorrelated,
    "spikes": lambda rng, shape: rng.normal(size=shape) + spikes(rng, shape),
    "heavy tails": lambda rng, shape: rng.standard_t(2, shape),
    "slow spells": lambda rng, shape: rng.normal(size=shape) + bursts(rng, shape),
    "coarse timer": lambda rng, shape: 3 * np.round(rng.normal(size=shape) / 3 + rng.random((shape[0], 1))),
    "two kinds of runner": _two_kinds,
    "shared runner": _shared,
    "mixed fleet": _fleet,
    "busy neighbours": _neighbours,
    "far kinds": _far_kinds,
    "wandering": _wandering,
    "new fleet": _new_fleet,
    "own modes": _own_modes,
}


def flat(rng, noise, series=10, commits=100):
    """One machine's series, whose calm noise is about 1% to 10%."""
    size = np.exp(rng.uniform(np.log(0.01), np.log(0.1))) * rng.lognormal(0, 0.4, (series, 1))
    return Simulated(size * NOISES[noise](rng, (series, commits)), [[] for _ in range(series)])


def with_steps(rng, history):
    """Up to two steps of 5% to 60% a series. On one machine in five, one more is in all series or in many."""
    (series, commits), values = history.values.shape, history.values.copy()
    margin, steps = max(commits // 12, 4), [[] for _ in history.steps]

    def size():
        return rng.choice([-1, 1]) * np.log1p(np.exp(rng.uniform(np.log(0.05), np.log(0.6))))

    def plant(row, place, by):
        if all(abs(place - other) >= margin for other in steps[row]):
            values[row, place:] += by
            steps[row].append(int(place))

    if rng.random() < 0.2:
        place, by, share, alike = (
            rng.integers(margin, commits - margin),
            size(),
            *rng.choice([[1, 1], [1, 0], [0.4, 0]]),
        )
        for row in np.flatnonzero(rng.random(series) < share):
            plant(row, place, by if alike else np.sign(by) * abs(size()))
    for row in range(series):
        for _ in range(rng.integers(3)):
            plant(row, rng.integers(margin, commits - margin), size())
    return Simulated(values, steps)


def with_gaps(rng, history):
    """A tenth of the values are missing, and some series begin late or end early."""
    values, commits = history.values.copy(), history.values.shape[1]
    values[rng.random(values.shape) < 0.1] = np.nan
    steps = []
    for row, own in enumerate(history.steps):
        start, end = [(0, commits), (commits // 3, commits), (0, 2 * commits // 3)][rng.choice(3, p=[0.6, 0.2, 0.2])]
        values[row, :start] = values[row, end:] = np.nan
        steps.append([place for place in own if start < place < end])
    return Simulated(values, steps)


def less_running_median(history, window=21):
    return Simulated(history.values - ndimage.median_filter(history.values, (1, window)), history.steps)


@dataclass
class Score:
    hits: int = 0
    reported: int = 0
    planted: int = 0
    flat: int = 0
    alarmed: int = 0

    def add(self, history, found):
        for steps, places in zip(history.steps, found, strict=True):
            self.hits += sum(any(abs(place - step) <= NEAR for place in places) for step in steps)
            self.reported += len(places)
            self.planted += len(steps)
            self.flat += not steps
            self.alarmed += bool(places) and not steps

    @property
    def f1(self):
        return 2 * self.hits / max(self.reported + self.planted, 1)

    @property
    def alarms(self):
        return self.alarmed / max(self.flat, 1)
