"""What the pages say and do, without a browser."""

import shlex
from pathlib import Path

import pytest
from streamlit import config
from streamlit.testing.v1 import AppTest

from app import PAGES
from benchlake.analysis.explore import examples
from benchlake.lake.records import Run, Samples, Summary
from benchlake.lake.snapshot import open_lake

FOLDER = Path(__file__).resolve().parents[2] / "pages"


@pytest.fixture
def show(benchlake, monkeypatch):
    def show(page, lake=benchlake.lake, **choices):
        monkeypatch.setenv("BENCHLAKE_LAKE", str(lake))
        app = AppTest.from_string("from app import main; main()", default_timeout=120).run()
        app.switch_page(str(FOLDER / f"{page}.py"))
        app.query_params = {name: value if isinstance(value, list) else str(value) for name, value in choices.items()}
        return checked(app.run())

    config.set_option("server.address", "127.0.0.1")
    return show


def checked(app):
    assert [error.value for error in app.exception] == []
    return app


def words(app):
    return " ".join(element.proto.body for element in app.get("html"))


def click(app, label):
    return checked(next(button for button in app.button if button.label.startswith(label)).click().run())


def timed(model="net", device="CPU", values=(1.0, 2.0), **params):
    return Run(model=model, device=device, params=params, samples=[Samples("latency_s", values)])


@pytest.mark.parametrize("page", sorted(set(PAGES) - {"sql"}))
def test_a_page_with_nothing_to_show_names_a_command_that_would_fill_it(show, benchlake, page):
    assert "benchlake ingest" in show(page).code[0].value
    assert not benchlake.lake.exists()


@pytest.mark.parametrize("page", ["overview", "variance", "scaling", "compare", "history", "data"])
def test_awkward_data_breaks_no_page(show, benchlake, page):
    benchlake.store(
        *(timed(values=[0.0] * 12, batch_size=1), timed(values=[-1.0], batch_size=2), timed(None, None)),
        *(timed(device="GPU", values=[float("nan")], batch_size="auto"), Run(model="net", error="out of memory")),
        Run(model="net", device="TPU", params={"batch_size": 1}, summaries=[Summary("latency_s", "p90", 2.0)]),
    )
    app = show(page)
    assert (app.title[0].value.lower(), 'class="bl-problem"' in words(app)) == (page, False)


def test_a_folder_that_is_no_lake_is_refused_in_words(show, benchlake):
    assert "is not a lake" in words(show("overview", benchlake.write("notes.txt", "mine").parent))


def test_a_condition_is_guarded_and_a_wrong_one_is_explained(show, benchlake):
    benchlake.store(timed(batch_size=4))
    assert "nearest: batch_size" in words(show("variance", where="batchsize = 4"))
    assert "read_text() is not allowed" in words(show("variance", where="model IN (FROM read_text('x'))"))


def test_a_chart_shows_the_command_that_redraws_it_as_adjusted(show, benchlake, monkeypatch):
    benchlake.store(timed("o'brien", threads=1), timed("o'brien", threads=2), timed("o'brien", "GPU", threads=2))
    app = show("variance", params=["threads = 2"], devices=["CPU"], bins=5)
    command = next(code.value for code in app.code if "--only histogram" in code.value)
    assert "bins=5" in command
    monkeypatch.chdir(benchlake.folder)
    assert benchlake(*shlex.split(command)[1:], "--dpi", 40).status == 0
    rows = next((benchlake.folder / "figures").glob("histogram*.csv")).read_text().splitlines()
    assert rows == ["label,low,high,count,share", "CPU,1.0,1.2,1,0.5", "CPU,1.8,2.0,1,0.5"]


def test_runs_are_relabelled_and_removed_only_after_a_confirmation(show, benchlake):
    benchlake.store(timed(), timed(device="GPU"))
    app = click(show("data", devices=["GPU"]), "Relabel the 1")
    next(field for field in app.text_input if field.label == "To").set_value("march")
    next(button for button in app.button if button.label == "Relabel the 1 listed").click()
    click(app, "Relabel 1 run")
    assert benchlake.sql("SELECT device, experiment FROM runs ORDER BY 1") == [("CPU", "test"), ("GPU", "march")]
    app = click(show("data", devices=["GPU"]), "Remove the 1")
    assert benchlake.sql("SELECT count(*) FROM runs") == [(2,)]
    next(button for button in app.button if button.label == "Remove the 1 listed").click()
    click(app, "Yes, remove")
    assert benchlake.sql("SELECT DISTINCT device FROM samples") == [("CPU",)]


@pytest.mark.parametrize(("address", "flag"), [("127.0.0.1", "1"), ("0.0.0.0", ""), (None, "")])
def test_read_only_hides_all_that_writes_and_is_forced_off_loopback(show, benchlake, monkeypatch, address, flag):
    benchlake.store(timed())
    monkeypatch.setenv("BENCHLAKE_READ_ONLY", flag)
    config.set_option("server.address", address)
    data = show("data")
    assert (len(data.button), len(data.get("file_uploader"))) == (0, 0)
    assert [button.label for button in show("sql").button] == ["Run"]


def test_a_query_is_saved_in_the_lake_and_cannot_write(show, benchlake):
    benchlake.store(timed())
    app = show("sql", query="SELECT count(*) AS n FROM samples")
    assert app.dataframe[-1].value["n"].tolist() == [2]
    next(field for field in app.text_input if field.label == "Name").set_value("how many")
    click(app, "Save in")
    assert "count(*)" in (benchlake.lake / "queries" / "how many.sql").read_text()
    target = benchlake.folder / "leak.csv"
    app = show("sql", query=f"WITH x AS (COPY (SELECT 1) TO '{target}') FROM x")
    assert ("read-only" in app.code[0].value, target.exists()) == (True, False)


@pytest.mark.parametrize("name", examples())
def test_each_worked_example_gives_rows(examples_lake, name):
    assert open_lake(examples_lake).ask(examples()[name]).frame.height > 0
