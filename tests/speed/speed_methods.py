"""How often the statistics are right, on seeded data whose truth is known.

The data goes into a lake, and the answers come from the functions that the commands call. docs/statistics.md quotes
these figures.
"""

import numpy as np
import polars as pl
from harness import Figure
from scipy.signal import lfilter

from benchlake.analysis.fitting.fit import fit
from benchlake.analysis.groups import split
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.describe import describe
from benchlake.analysis.statistics.verdicts import Rules, judge, side
from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.snapshot import open_lake
from benchlake.lake.store import Entry, store

PAIRS = 2000
LAWS = 336
CALLS = 64
PLAIN_LAWS = {
    "1": np.ones_like,
    "log2(x)": np.log2,
    "x^(1/2)": np.sqrt,
    "x": lambda x: x,
    "x*log2(x)": lambda x: x * np.log2(x),
    "x^(3/2)": lambda x: x**1.5,
    "x^2": lambda x: x**2,
    "x^3": lambda x: x**3,
}


def series(rng, rounds, between):
    """Rounds of calls, with noise `between` rounds, autocorrelated noise within them, and rare spikes."""
    within = lfilter([0.75**0.5], [1, -0.5], rng.standard_normal((rounds, CALLS + 50)))[:, 50:]
    spikes = (rng.random(within.shape) < 0.01) * rng.exponential(1, within.shape)
    return np.exp(between * rng.standard_normal((rounds, 1)) + 0.08 * within) * (1 + spikes)


def measure(scratch, large):
    rng = np.random.default_rng(0)
    yield from _verdicts(scratch, rng)
    for noise, goal in ((0.02, 88), (0.05, 74)):
        share = _recovered(scratch / f"laws{noise}", rng, noise)
        yield Figure(f"fit --auto finds a plain law at {noise:.0%} noise", share, "%", at_least=goal)


def _verdicts(scratch, rng):
    for rounds, between in ((10, 0.03), (10, 0.10), (3, 0.03), (1, 0.10)):
        name = f"{rounds} round{'s' * (rounds > 1)}, {between:.0%} between rounds"
        runs = (_run(number, series(rng, rounds, between)) for number in range(2 * PAIRS))
        described = describe(split(_scope(scratch / f"{rounds}-{between}", runs), ["model"]))
        slower = [_called_slower(described, factor) for factor in (1, 1.05, 1.10)]
        detail = f"finds {slower[1]:.0f}% of 5% slowdowns and {slower[2]:.0f}% of 10% ones"
        yield Figure(f"false `slower`, {name}", slower[0], "%", at_most=3.5, detail=detail)
        if (rounds, between) == (10, 0.03):
            yield Figure(f"a 5% slowdown is found, {name}", slower[1], "%", at_least=72)
            yield Figure(f"a 10% slowdown is found, {name}", slower[2], "%", at_least=99)
            truth = float(np.exp((between**2 + 0.08**2) / 2) * 1.01)
            covered = ((described["ci_low"] <= truth) & (truth <= described["ci_high"])).mean()
            yield Figure(f"the 95% interval holds the true mean, {name}", 100 * covered, "%", at_least=94)
            yield Figure(f"a flag is raised, {name}", 100 * (described["flags"].list.len() > 0).mean(), "%", at_most=2)


def _called_slower(described, factor):
    """The first half of the groups against the second, scaled. Each pair is a comparison of its own."""
    new = described.tail(PAIRS).with_columns(pl.col("unit_mean", "unit_std") * factor)
    pairs = side(described.head(PAIRS), "base").hstack(side(new, "new")).with_columns(higher_is_better=False)
    return 100 * (judge(pairs, Rules(), tests=1)["verdict"] == "slower").mean()


def _recovered(folder, rng, noise):
    """Laws 1 + c·f(x)/f(largest x), with c from 1 to 100, measured 5 times at each of 5 or 6 sizes."""
    truths, runs = {}, []
    for number in range(LAWS):
        name, law = list(PLAIN_LAWS.items())[number % len(PLAIN_LAWS)]
        sizes = 2.0 ** np.arange(1, 7) if number // len(PLAIN_LAWS) % 2 else np.arange(10.0, 51, 10)
        exact = 1 + 10 ** rng.uniform(0, 2) * law(sizes) / law(sizes)[-1]
        for x, mean in zip(sizes, exact, strict=True):
            runs.append(_run(number, mean * (1 + noise * rng.standard_normal((5, 1))), x=int(x)))
        truths[runs[-1].model] = {name, "1"}
    found = fit(_scope(folder, runs), auto=["x"], by=["model"]).table.group_by("model").agg("term")
    return 100 * np.mean([set(terms) == truths[model] for model, terms in found.rows()])


def _run(number, calls, **params):
    samples = [Samples("latency_s", row.tolist(), place, range(len(row))) for place, row in enumerate(calls)]
    return Run(model=f"{number:05}", params=params, samples=samples)


def _scope(folder, runs):
    with change(folder) as lake:
        store(lake, [Entry(Source("/synthetic", "synthetic", "synthetic"), Rows(runs))])
    return Scope(open_lake(folder), "samples", "latency_s")
