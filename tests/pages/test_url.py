"""What a URL means, without a browser."""

import csv
import io
import shlex

from benchlake.analysis import identity
from benchlake.analysis.groups import split
from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS
from benchlake.charts.figure import Choices
from benchlake.charts.readable import figure_csv
from benchlake.lake.records import Layer, Run, Samples
from tests.pages.test_pages import checked, show, timed, words  # noqa: F401


def groups(benchlake, **how):
    return split(Scope(benchlake.open(), "samples", "latency_s"), **how)


def test_a_series_keeps_its_name_when_its_label_changes_and_is_found_when_it_merges(benchlake):
    benchlake.store(timed(threads=1), timed(threads=2))
    before = groups(benchlake)
    name = identity.of_groups(before).names[1]
    benchlake.store(timed("alexnet", "APU", threads=2), timed(threads=2, cache=True), experiment="later")
    after = groups(benchlake)
    found = after.table.row(identity.of_groups(after).find(name), named=True)
    assert (found["model"], found["threads"], found["cache"]) == ("net", 2, None)
    assert found["label"] != before.table["label"][1]
    merged = groups(benchlake, by=["model"])
    assert merged.table["model"][identity.of_groups(merged).find(name)] == "net"
    assert identity.of_groups(after).find("net-CPU.00000000") is None


def test_runs_that_are_alike_in_everything_have_names_of_their_own(benchlake):
    benchlake.store(timed(), timed(), timed(None, None))
    assert len(set(identity.run_names(benchlake.open()).values())) == 3


def test_a_value_that_a_link_asks_for_is_missing_but_one_that_a_choice_takes_away_is_not(show, benchlake):  # noqa: F811
    benchlake.store(timed(), Run(model="rnn", samples=[Samples("energy_j", [1.0, 2.0])]))
    app = show("variance", metric="latency_s", model="<b>gone", bins=1000)
    assert "“&lt;b&gt;gone” is missing" in words(app) and "not “1000”" in words(app)
    checked(app.number_input(key="warmup").set_value(1).run())
    assert ("is missing" in words(app), app.query_params["model"]) == (True, "<b>gone")
    checked(app.selectbox(key="model").set_value("net").run())
    checked(app.selectbox(key="metric").set_value("energy_j").run())
    assert ("is missing" in words(app), app.selectbox(key="model").value) == (False, "rnn")


def test_a_released_link_that_has_labels_opens_on_them(show, examples_lake):  # noqa: F811
    app = show("tuning", examples_lake)
    objective, workload = app.button_group(key="objective").options[-1], app.selectbox(key="workload").options[-1]
    app = show("tuning", examples_lake, objective=objective, workload=workload)
    chosen = app.selectbox(key="workload")
    assert ("is missing" in words(app), chosen.options[chosen.index]) == (False, workload)
    assert app.button_group(key="objective").indices == [len(app.button_group(key="objective").options) - 1]


def test_a_later_page_of_a_chart_agrees_with_its_numbers_and_its_command(show, benchlake, monkeypatch):  # noqa: F811
    benchlake.store(Run(model="net", layers=[Layer(f"l{n}", "Conv", n, n + 1.0) for n in range(10)]))
    app = show("layers", top=4, **{"layers.page": 2})
    drawn = ["l5", "l4", "l3", "l2", "(2 other layers)"]
    assert app.dataframe[0].value["layer"].tolist() == drawn
    command = next(code.value for code in app.code if "--only" in code.value)
    benchlake.store(Run(model="alexnet", layers=[Layer("other", "Conv", 0, 1.0)]), experiment="later")
    monkeypatch.chdir(benchlake.folder)
    assert benchlake(*shlex.split(command)[1:], "--dpi", 40).status == 0
    [written] = (benchlake.folder / "figures").glob("layers*.csv")
    rows = [(row["layer"], float(row["time_s"])) for row in csv.DictReader(io.StringIO(written.read_text()))]
    assert rows == list(zip(drawn, [6, 5, 4, 3, 3], strict=True))


def test_the_history_of_many_series_draws_the_one_that_changed_first_and_the_rest_later(benchlake):
    def night(size, day):
        value = (2 if day > 6 and size == 39 else 1) + (day + size) % 3 / 100
        return timed(values=[value], size=size, commit=f"{day + 1:x}" * 8)

    benchlake.store(*(night(size, day) for size in range(40) for day in range(14)))
    scope = Scope(benchlake.open(), "runs")
    pages = [next(KINDS["history"].figures(scope, Choices({"model": "net", "page": page}))) for page in "12"]
    first, second = ({row["label"] for row in csv.DictReader(io.StringIO(figure_csv(f).decode()))} for f in pages)
    assert ("size=39" in first, len(first), len(first | second)) == (True, 32, 40)


def test_a_change_is_the_same_one_after_a_worse_is_found(benchlake):
    def nights(model, ratio):
        values = [(ratio if day > 3 + ratio else 1) + day % 3 / 100 for day in range(14)]
        return [timed(model, values=[value], commit=f"{day + 1:x}" * 8) for day, value in enumerate(values)]

    def change(**choices):
        [figure] = KINDS["change"].figures(Scope(benchlake.open(), "runs"), Choices(choices))
        return figure

    benchlake.store(*nights("net", 2), *nights("rnn", 4))
    figure = change(metric="latency_s", change="2")
    benchlake.store(*nights("alexnet", 6), experiment="later")
    assert [own.title[:3] for own in (figure, change(**figure.choices))] == ["net", "net"]
