import runpy
from pathlib import Path

import pytest
from pytest import approx

EXAMPLES = Path(__file__).parents[1] / "examples"


def synthetic_files(folder):
    files = (path for path in folder.glob("synthetic-*/**/*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize("folder", [EXAMPLES, EXAMPLES / "guides"])
def test_the_script_writes_the_committed_files(tmp_path, folder):
    runpy.run_path(folder / "make_synthetic.py")["write"](tmp_path)
    written = synthetic_files(tmp_path)
    assert written == synthetic_files(folder)
    assert 0 < sum(map(len, written.values())) < 300_000


def test_every_synthetic_file_is_read_and_labelled_as_made_up(benchlake):
    result = benchlake("ingest", *EXAMPLES.glob("synthetic-*"), "--strict")
    assert result.status == 0, result.said
    read = {Path(path).relative_to(EXAMPLES) for (path,) in benchlake.sql("SELECT path FROM sources")}
    assert read == set(synthetic_files(EXAMPLES))
    assert benchlake.sql("SELECT DISTINCT experiment LIKE 'synthetic%', status FROM runs") == [(True, "ok")]


def test_the_fastest_config_is_not_always_the_most_frugal(benchlake):
    benchlake("ingest", EXAMPLES / "synthetic-tuning")
    differ = "SELECT arg_max(line, gflops) <> arg_max(line, gflops_per_watt) FROM trials GROUP BY workload"
    assert (True,) in benchlake.sql(differ)


def test_the_recorded_logs_are_read(benchlake):
    assert benchlake("ingest", EXAMPLES / "recorded-openvino").status == 0
    medians = "SELECT model, params->>'mode', value FROM summaries WHERE statistic = 'median' ORDER BY value"
    assert benchlake.sql(medians) == [
        ("tiny_conv", "sync", approx(216.15e-6)),
        ("tiny_conv", "async", approx(483.56e-6)),
    ]
