"""How often the statistics are right, on seeded data whose truth is known.

The data goes into a lake, and the answers come from the functions that the commands call. docs/statistics.md quotes
these figures.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
from harness import Figure
from scipy.optimize import brentq
from scipy.signal import lfilter

from benchlake.analysis.fitting.fit import fit
from benchlake.analysis.groups import split
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.compare import judged
from benchlake.analysis.statistics.comparing.measured import measured
from benchlake.analysis.statistics.comparing.pairing import pair_each
from benchlake.analysis.statistics.describe import describe
from benchlake.analysis.statistics.gate import doubts, regressions
from benchlake.analysis.statistics.verdicts import THRESHOLD, Tolerances, judge, side
from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.snapshot import open_lake
from benchlake.lake.store import Entry, store

PAIRS = 2000
LAWS = 336
SWEEPS = 1000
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
    yield from _gate(scratch, rng)
    for proportional, rounds in product((False, True), (5, 2)):
        name = f"{'proportional' if proportional else 'constant'} noise, {rounds} rounds a size"
        each = _covered(scratch / name, rng, proportional, rounds)
        detail = f"{each[:-1].min():.1f}% to {each[:-1].max():.1f}% by size, {each[-1]:.1f}% at twice the largest"
        yield Figure(f"predictions hold a new round, {name}", each.mean(), "%", at_most=97, at_least=93, detail=detail)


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
    pairs = side(described.head(PAIRS), "base").hstack(side(new, "new"))
    pairs = pairs.with_columns(higher_is_better=False, is_speed=True)
    return 100 * (judge(pairs, Tolerances(), tests=1)["verdict"] == "slower").mean()


def _gate(scratch, rng):
    """Everything that the gate checks, on 10 rounds a side with 3% noise between them."""
    base, new = (np.array([series(rng, 10, 0.03) for _ in range(PAIRS)]) for _ in range(2))
    unchanged = _measured(scratch / "unchanged", base, new)
    yield Figure("the gate stops unchanged code, 1 benchmark", _stopped(unchanged), "%", at_most=3)
    yield Figure(
        "the gate stops unchanged code, 40 benchmarks", _stopped(_suites(unchanged, 40, rng), 40), "%", at_most=3
    )
    slowed = _measured(scratch / "slowed", base, 1.05 * new)
    yield Figure("the gate stops a 5% slowdown", _stopped(slowed), "%", at_least=72)
    draws, p99 = rng.random(new.shape), np.quantile(new, 0.99)
    for share in (0.05, 0.03, 0.02):
        factor = brentq(lambda f, slow=draws < share: np.quantile(new * np.where(slow, f, 1), 0.99) - 2 * p99, 1, 5)
        tailed = _measured(scratch / f"tail{share}", base, new * np.where(draws < share, factor, 1))
        name = f"the gate stops a doubled p99: {share:.0%} of calls take {factor:.1f} times as long"
        yield Figure(name, _stopped(tailed), "%", at_least=90)
    # With one limit for all, some series have too few such calls for their own p99 to move.
    limits = {"each series'": np.quantile(new, 0.98, axis=(1, 2), keepdims=True), "all series'": np.quantile(new, 0.98)}
    for (whose, limit), goal in zip(limits.items(), (90, None), strict=True):
        tailed = _measured(scratch / f"slowest{goal}", base, np.where(new > limit, 2 * new, new))
        name = f"the gate stops a doubled p99: only {whose} slowest 2% of calls change"
        yield Figure(name, _stopped(tailed), "%", at_least=goal)
    for statistic in ("median", "p99"):
        rows = judged([_measured(scratch / "unchanged", statistic=statistic)], Tolerances(), tests=1)
        yield Figure(f"false `slower` with --statistic {statistic}", 100 * (rows["verdict"] == "slower").mean(), "%")


def _measured(folder, *sides, statistic=None):
    """Without sides, those that the folder already has."""
    runs = (_run(n, calls, build=build) for build, each in enumerate(sides) for n, calls in enumerate(each))
    scope = _scope(folder, runs) if sides else Scope(open_lake(folder), "samples", "latency_s")
    (pairs,) = pair_each([(scope.narrowed("build = 0"), scope.narrowed("build = 1"))], None)
    part = measured(pairs, scope.lake.metric("latency_s"), statistic, 0)
    assert not part.losses
    return part


def _suites(part, size, rng):
    """`PAIRS` tables of so many benchmarks, each a base drawn at random against a new side drawn at random."""
    picks = {name: rng.integers(0, PAIRS, PAIRS * size) for name in ("base", "new")}

    def drawn(rows):
        rows = rows.sort("group_id")
        new = rows[picks["new"]].select(pl.selectors.starts_with("new_"))
        return rows[picks["base"]].with_columns(new).with_columns(group_id=pl.int_range(pl.len(), dtype=pl.Int32))

    return replace(part, rows=drawn(part.rows), tails=drawn(part.tails))


def _stopped(part, size=1):
    """Each `size` rows are a comparison of their own, which any one of them stops."""
    rows = judged([part], Tolerances(), tests=size)
    stops = rows.select(
        pl.any_horizontal(cause.rows for cause in [*regressions(), *doubts(THRESHOLD)]).fill_null(False)
    )
    return 100 * stops.to_numpy().reshape(-1, size).any(axis=1).mean()


def _covered(folder, rng, proportional, rounds):
    """Laws 20 + n² over a 32-fold range of n, and one new round at each size and at twice the largest."""
    sizes = 2.0 ** np.arange(1, 8)
    truth = 20 + sizes**2
    noise = 0.03 * truth if proportional else np.full_like(truth, 2)
    values = truth[:, None] + noise[:, None] * rng.standard_normal((SWEEPS, len(sizes), rounds + 1))
    runs = (
        _run(i, own[:-1, None], n=int(n))
        for i, law in enumerate(values)
        for n, own in zip(sizes[:-1], law, strict=False)
    )
    fits, at = fit(_scope(folder, runs), "n^2, 1", by=["model"]), pl.DataFrame({"n": sizes})
    low, high = np.array([fits.predict(i, at).select("prediction_low", "prediction_high") for i in fits.laws]).T
    return 100 * ((values[..., -1] >= low.T) & (values[..., -1] <= high.T)).mean(axis=0)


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
