"""The library's questions, results and errors."""

import base64
import pickle
import re
import signal
import threading

import pytest

import benchlake as library
from benchlake import Lake
from tests.analysis.sampled import sampled, steady

pytestmark = pytest.mark.usefixtures("no_catalog")


@pytest.fixture(scope="module")
def examples(examples_lake):
    return Lake(examples_lake)


QUESTIONS = {
    "stats": lambda lake: lake.stats("latency_s"),
    "stats by": lambda lake: lake.stats("latency_s", by="model, round", where="model = 'big_dense'", warmup=1),
    "compare": lambda lake: lake.compare(
        ["first_latency_s", "latency_s"], base="device = 'CPU'", new="device = 'TPU'", by="model"
    ),
    "fit": lambda lake: lake.fit("total_time_s", terms=["n", "n*i", 1], predict={"n": 80, "i": 30}),
    "best": lambda lake: lake.best("gflops", top=2),
    "pareto": lambda lake: lake.best(pareto=True),
    "findings": lambda lake: lake.findings(where="experiment = 'synthetic-latency'"),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_answer_has_a_table_notices_and_a_valid_chart(examples, name):
    result = QUESTIONS[name](examples)
    assert result.table.height and "synthetic" in [notice.code for notice in result.notices]
    assert result.chart().to_dict(validate=True)["datasets"]
    assert result.readable.columns[0] in repr(result) and " --" not in repr(result)


def test_in_a_notebook_text_stays_text_and_nothing_is_fetched(benchlake):
    benchlake.store(sampled("<img src=x>", steady(1.0), note="<script>"))
    page = Lake(benchlake.lake).stats(by="model")._repr_html_()
    assert "&lt;img src=x&gt;" in page and "<script" not in page
    assert re.findall(r'src="(\w+):', page) == ["data"]


def test_control_characters_are_drawn_as_signs(benchlake):
    benchlake.store(*(sampled("\x1b[1mnet\ufffe", steady(1.0), device=name) for name in ("a\x00", "b\\u0001")))
    [picture] = re.findall(r"base64,([^\"]+)", Lake(benchlake.lake).stats(by="device")._repr_html_())
    assert all(name in base64.b64decode(picture).decode() for name in ("a␀", "b\\u0001"))


def test_ctrl_c_stops_a_query(examples):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        examples.sql("SELECT count(*) FROM range(100_000_000_000) t(i) WHERE i % 7 = 1")
    signal.signal(signal.SIGINT, before)
    assert examples.sql("SELECT 1").item() == 1


def test_flags_are_notices_that_name_their_rows(benchlake):
    benchlake.store(sampled("calm", steady(1.0)), sampled("wild", [1, 3, 1, 4, 1, 3, 2]))
    [noisy] = [notice for notice in Lake(benchlake.lake).stats().notices if notice.code == "noisy"]
    assert (noisy.subjects, noisy.level, bool(noisy.remedy)) == (("wild",), "flag", True)


def test_the_gate(benchlake):
    benchlake.store(sampled("old", steady(1.0)), sampled("new", steady(1.5)))
    lake, old, new = Lake(benchlake.lake), "model = 'old'", "model = 'new'"
    assert lake.compare(base=new, new=old, gate=True).gate.passed
    assert not lake.compare(base=old, new=new).gate.passed
    with pytest.raises(library.GateFailed) as failure:
        lake.compare(base=old, new=new, gate=True)
    sent = pickle.loads(pickle.dumps(failure.value))  # as from a pool's worker
    assert (type(sent), sent.result.table["verdict"].to_list()) == (library.GateFailed, ["slower"])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda lake: Lake(lake.folder / "absent").stats(),
        lambda lake: lake.stats(["latency_s"]),
        lambda lake: lake.stats("latency_s", where={"model": "big_dense"}),
        lambda lake: lake.stats("latency_s", by=[1]),
        lambda lake: lake.stats("latency_s", warmup=0.5),
        lambda lake: lake.compare("latency_s", base=None, new="true"),
        lambda lake: lake.compare("latency_s", base="device = 'CPU'", new="device = 'GPU'", threshold="3%"),
        lambda lake: lake.record(param="threads=4"),
        lambda lake: lake.ingest(4),
        lambda lake: lake.fit(auto="n"),
        lambda lake: lake.stats("latency"),
        lambda lake: lake.stats("latency_s", where="model = 'absent'"),
        lambda lake: lake.compare("latency_s", base="model = 'absent'", new="true"),
        lambda lake: lake.fit("total_time_s"),
        lambda lake: lake.fit("total_time_s", auto="n", predict="i=3"),
        lambda lake: lake.best("speed"),
        lambda lake: lake.sql("DROP VIEW runs"),
        lambda lake: lake.report(),
        lambda lake: lake.report(list=True, width="wide"),
        lambda lake: lake.ingest(lake.folder / "absent.csv", dry_run=True),
    ],
)
def test_an_error_is_under_one_root_names_no_flag_and_can_leave_a_worker(examples, mistake):
    with pytest.raises(library.BenchlakeError) as caught:
        mistake(examples)
    assert not re.search(r"(^|\s)--\w", str(caught.value))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_each_front_words_an_option_in_its_own_way(benchlake, examples):
    with pytest.raises(library.UsageError, match="`auto='n,i'`"):
        examples.fit("total_time_s")
    assert "--auto n,i" in benchlake("fit", "--metric", "total_time_s", "--lake", examples.folder).err


def test_ingest_stores_the_good_files_and_then_raises_for_a_bad_one(benchlake):
    good, lake = benchlake.write("good.csv", "model,t\nnet,4\n"), Lake(benchlake.lake)
    options = {"value": {"t": "latency_s:ms"}, "host": "pi", "param": {"threads": 2, "lib": "2.10"}}
    with pytest.raises(library.Unanswered, match=r"absent\.csv") as caught:
        lake.ingest(good, good.with_name("absent.csv"), **options)
    assert sorted(caught.value.result.table["outcome"]) == ["failed", "read"]
    assert lake.sql("SELECT host, params, value FROM samples").rows() == [("pi", '{"lib":"2.10","threads":2}', 0.004)]
    assert lake.ingest([good], **options).table["outcome"].to_list() == ["unchanged"]


def test_a_users_own_metrics_get_findings_and_figures_as_built_in_ones_do(benchlake):
    def runs(time, cost, rate):
        levels = {"CPU": 1.0, "GPU": 2.0}
        return [
            sampled("net", steady(level * size), metric=metric, device=device, batch_size=size)
            for metric in (time, cost, rate)
            for device, level in levels.items()
            for size in (1, 2, 4)
        ]

    def offered(folder, names):
        benchlake.lake = benchlake.folder / folder
        benchlake.store(*runs(*names))
        lake = Lake(benchlake.lake)
        return sorted(name.partition("-")[0] for name in lake.report(list=True).table["name"]), lake.findings().table

    figures, findings = offered("usual", ["total_time_s", "round_energy_j", "throughput_per_s"])
    own_figures, own_findings = offered("own", ["decode_s", "battery_j", "frames_per_s"])
    assert own_figures == figures and {"histogram", "curves", "sweep", "grid", "tradeoff"} <= set(figures)
    assert own_findings["topic"].to_list() == findings["topic"].to_list()
    assert any(text.startswith("GPU has the highest frames") for text in own_findings["finding"])


def test_a_report_replaces_only_what_it_wrote(benchlake):
    benchlake.store(sampled("net", steady(1.0)))
    lake, folder = Lake(benchlake.lake), benchlake.folder / "out"
    for _ in range(2):
        [name] = lake.report(folder, only="violin", dpi=30).table["name"]
    (folder / f"{name}.csv").write_text("edited by hand")
    (folder / f"{name}.pdf").unlink()
    with pytest.raises(library.Unanswered, match=f"{name}.csv"):
        lake.report(folder, only="violin", dpi=30)
    assert (folder / f"{name}.csv").read_text() == "edited by hand" and (folder / f"{name}.pdf").exists()

    (folder / "index.html").write_text("mine")
    before = sorted(folder.iterdir())
    assert benchlake("report", folder).status == 1
    assert (folder / "index.html").read_text() == "mine" and sorted(folder.iterdir()) == before


def test_a_direction_is_stored_and_taken_back(benchlake):
    benchlake.store(sampled("net", [1.0], metric="score"), sampled("net", [1.0]))
    assert benchlake.rows("lake", "metric", "score", "--better", "Higher")[0]["better"] == "higher"
    lake = Lake(benchlake.lake)
    assert lake.metric().select("metric", "better").rows() == [("latency_s", "lower"), ("score", "higher")]
    assert lake.metric("score", better="auto")["better"].item() is None
    assert benchlake("lake", "metric", "scoer", "--better", "higher").status == 1
