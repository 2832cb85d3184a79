"""The first screen's findings: which they are, that their charts show their numbers, and what they cost."""

import pytest

from benchlake import Lake
from benchlake.analysis.findings import findings, headlines
from benchlake.analysis.findings.footnotes import Footnotes
from benchlake.analysis.scope import Scope
from benchlake.charts import headlines as charts
from benchlake.charts.catalogue import KINDS
from benchlake.charts.figure import Choices, Style
from benchlake.lake.records import Run, Samples
from benchlake.lake.snapshot import Snapshot, open_lake
from tests.analysis.sampled import sampled, steady
from tests.history.test_history import runs, series


def leading(benchlake, *stored):
    if stored:
        benchlake.store(*stored)
    return {finding.topic: finding for finding in [*headlines(Scope(benchlake.open(), "runs"))][::-1]}


def bars(finding):
    return {bar.label: bar.value for bar in finding.numbers().bars}


@pytest.fixture
def queries(monkeypatch):
    asked, frame = [], Snapshot.frame
    monkeypatch.setattr(Snapshot, "frame", lambda lake, sql, **more: asked.append(sql) or frame(lake, sql, **more))
    return asked


def test_a_lead_that_rounds_bear_out_comes_before_a_wider_one_seen_once(benchlake):
    sure = sampled("a", steady(1), device="CPU"), sampled("a", steady(2), device="GPU")
    once = sampled("b", [1], device="TPU"), sampled("b", [50], device="GPU")
    found = leading(benchlake, *sure, *once)["Which is fastest"]
    assert bars(found) == pytest.approx({"CPU": 1, "GPU": 2}, rel=0.01)


def test_a_winners_chart_has_no_rival_that_lost_only_in_another_experiment(benchlake):
    benchlake.store(sampled("net", steady(1), device="GPU"), experiment="old")
    benchlake.store(sampled("net", steady(2), device="CPU"), sampled("net", steady(6), device="GPU"), experiment="now")
    assert list(bars(leading(benchlake)["Which is fastest"]).values()) == pytest.approx([2, 6], rel=0.01)


def test_a_regression_that_stands_comes_before_a_larger_one_that_was_undone(benchlake):
    undone = [value * (3 if 10 <= place < 20 else 1) for place, value in enumerate(series(seed=1))]
    found = leading(benchlake, *runs(undone, "mended"), *runs(series(step=24), "slowed"))["What changed"]
    trace = found.numbers()
    assert (found.brief[:6], trace.step, trace.levels) == ("slowed", 24, pytest.approx((10, 13), rel=0.02))
    [figure] = KINDS["change"].figures(Scope(benchlake.open(), "runs"), Choices(found.choices))
    assert figure.title.startswith("slowed")


@pytest.mark.parametrize(("model", "expected"), [("net", [{"before": 2, "after": 3}]), (None, [])])
def test_two_experiments_are_a_change_only_if_they_name_what_they_measured(benchlake, model, expected):
    for experiment, level in (("after", 3), ("before", 2)):
        same = sampled("other", steady(1, seed=level))
        benchlake.store(sampled(model, steady(level)), same, experiment=experiment)
    found = [bars(finding) for topic, finding in leading(benchlake).items() if topic == "What changed"]
    assert found == [pytest.approx(own, rel=0.01) for own in expected]


def test_a_doubt_leads_to_its_series_though_it_has_no_model(benchlake):
    nameless = sampled(None, [1, 5, 2, 9], device="CPU"), sampled(None, steady(1), device="GPU")
    found = leading(benchlake, sampled("calm", steady(1)), *nameless)["What to doubt"]
    table = Lake(benchlake.lake).stats(found.choices["metric"], where=found.choices["where"]).table
    assert bars(found) == pytest.approx(dict(zip(table["device"], table["ci_high"] / table["mean"] - 1, strict=True)))


def test_the_bars_of_a_failure_add_up_to_its_runs(benchlake):
    failed = [Run(model="big", error=f"Status: cause {place % 6}") for place in range(8)]
    found = bars(leading(benchlake, sampled("net", [1]), *failed)["What failed"])
    assert (found["cause 0"], sum(found.values()), len(found)) == (2, 9, 5)


def test_a_lake_with_no_finding_shows_what_was_measured(benchlake):
    [found] = leading(benchlake, *(sampled("net", [n], text=f"l{n}") for n in range(1, 10))).values()
    assert list(bars(found).values()) == [1, 3, 5, 7, 9]


def test_a_range_over_several_models_leads_to_the_chart_across_them(benchlake):
    [found] = leading(benchlake, sampled("small", [1], threads=1), sampled("large", [9], threads=2)).values()
    [figure] = KINDS[found.chart].figures(Scope(benchlake.open(), "runs"), Choices(found.choices))
    assert set(figure.table["model"]) == {"small", "large"}


def test_a_caveat_is_said_once(benchlake):
    notes = {"a": "The fan was broken.", "b": "The room was warm. The fan was broken."}
    levels = {"a": {"CPU": 1, "GPU": 2}, "b": {"CPU": 2, "GPU": 1}}
    benchlake.store(*(sampled(m, steady(levels[m][d]), device=d, note=notes[m]) for m in notes for d in levels[m]))
    footnotes = Footnotes()
    marks = [footnotes.marks(finding) for finding in findings(Scope(benchlake.open(), "runs"))]
    assert (sorted(map(len, marks)), len(footnotes.unsaid()), footnotes.unsaid()) == ([1, 2], 2, [])
    assert benchlake("findings", "--format", "markdown").out.count("fan was broken") == 1


def test_metrics_that_can_have_no_finding_cost_no_query(benchlake, queries):
    counts = []
    for more in (3, 300):
        lone = [Run(model=f"m{more}", samples=[Samples(f"step{n}_s", [1.0]) for n in range(more)])]
        benchlake.store(sampled(f"net{more}", [1, 5, 2, 9]), *lone, experiment=str(more))
        queries.clear()
        assert [finding.topic for finding in findings(Scope(benchlake.open(), "runs"))] == ["What to doubt"]
        counts.append(len(queries))
    assert counts[1] <= counts[0]


def test_the_headlines_ask_few_metrics_and_nothing_is_asked_again(benchlake, queries):
    benchlake.store(*(sampled("net", [1, 5, 2, 9], f"step{n}_s") for n in range(4)))
    scope = Scope(benchlake.open(), "runs")
    first = [headline.finding for headline in charts.headlines(scope)]
    assert not any("step3_s" in sql for sql in queries)
    queries.clear()
    assert first[0] in findings(scope) and not any("step0_s" in sql for sql in queries)
    queries.clear()
    assert [headline.finding for headline in charts.headlines(scope)] == first and queries == []


def test_the_examples_have_a_headline_of_each_sort_with_a_valid_chart(examples_lake):
    found = list(charts.headlines(Scope(open_lake(examples_lake), "runs")))
    assert [headline.finding.page for headline in found] == ["history", "compare", "choose", "variance", "tuning"]
    assert all(headline.draw(Style(300)).to_dict(validate=True)["layer"] for headline in found)
