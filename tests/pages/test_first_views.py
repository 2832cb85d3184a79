"""A page that is opened with no choices shows something that has an answer."""

from datetime import datetime

from streamlit.testing.v1 import AppTest

from benchlake.analysis.history.reach import metrics_with_history
from benchlake.analysis.scope import Scope
from benchlake.lake.records import Run, Samples
from tests.pages.test_pages import show, words  # noqa: F401


def night(model, day, metric="latency_s", **more):
    return Run(model=model, started_at=datetime(2024, 3, day), samples=[Samples(metric, [1.0])], **more)


def test_history_opens_on_a_metric_and_a_model_that_have_one(show, benchlake):  # noqa: F811
    nights = [night("steady", day, "energy_j") for day in range(1, 6)]
    benchlake.store(night("alone", 1), night("alone", 1, "energy_j"), *nights)
    assert [box.value for box in show("history").main.selectbox] == ["energy_j", "steady"]


def test_a_history_takes_enough_days_or_commits_of_one_model(benchlake):
    benchlake.store(
        *(night("a", day) for day in range(1, 5)),
        *(night("b", 1, "energy_j", params={"commit": f"{n}a" * 4}) for n in range(4)),
        *(night(f"model{day}", day, "power_w") for day in range(1, 5)),
    )
    assert metrics_with_history(Scope(benchlake.open(), "runs")) == {"latency_s", "energy_j"}


def test_choose_opens_on_times_where_throughputs_count_different_things(show, benchlake):  # noqa: F811
    def run(size):
        samples = [Samples("latency_s", [0.01, 0.011]), Samples("throughput_per_s", [100.0, 91.0])]
        return Run(model="net", tool="trtexec", params={"batch_size": size}, samples=samples)

    benchlake.store(run(1), run(8))
    app = show("choose")
    assert app.main.selectbox[0].value == "time_per_sample_s"
    assert 'bl-problem"' not in words(app)


def test_sql_opens_on_a_query_with_rows(show, benchlake):  # noqa: F811
    benchlake.store(night("net", 1, "energy_j"))
    assert len(show("sql").dataframe[-1].value) > 0


def test_a_caveat_that_is_also_part_of_another_is_said_once():
    def page():
        from benchlake.pages.parts import controls

        controls.begin()
        controls.caveats("It was warm.")
        controls.caveats("It ran on the host. It was warm.", "It was warm.")

    said = words(AppTest.from_function(page, default_timeout=120).run())
    assert (said.count("It was warm."), said.count("It ran on the host.")) == (1, 1)
