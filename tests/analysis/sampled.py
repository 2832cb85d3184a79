"""Runs made of given values, for the tests of the statistics."""

import numpy as np

from benchlake.analysis.groups import split
from benchlake.analysis.scope import Scope
from benchlake.lake.records import Run, Samples, Summary

LABELS = ("device", "tool", "host", "started_at", "note")


def sampled(model, rounds, metric="latency_s", ordered=True, **settings):
    """A run with these rounds, each a value or a list of them. Other settings are labels or parameters."""
    lists = [np.atleast_1d(values).astype(float).tolist() for values in rounds]
    samples = [Samples(metric, v, place, range(len(v)) if ordered else None) for place, v in enumerate(lists)]
    return Run(model=model, samples=samples, **_settings(settings))


def summarised(model, printed, count=None, metric="latency_s", **settings):
    summaries = [Summary(metric, statistic, value, count) for statistic, value in printed.items()]
    return Run(model=model, summaries=summaries, **_settings(settings))


def steady(level, seed=0, rounds=8, calls=20, noise=0.01):
    return level * np.random.default_rng(seed).lognormal(0, noise, (rounds, calls))


def scope_of(benchlake, *runs, metric="latency_s", where=None):
    if runs:
        benchlake.store(*runs)
    return Scope(benchlake.open(), "samples", metric, (where,))


def groups_of(benchlake, *runs, by=("model",), **options):
    return split(scope_of(benchlake, *runs, **options), by)


def by_model(table):
    return {row["model"]: row for row in table.iter_rows(named=True)}


def _settings(settings):
    labels = {name: value for name, value in settings.items() if name in LABELS}
    return labels | {"params": {name: value for name, value in settings.items() if name not in LABELS}}
