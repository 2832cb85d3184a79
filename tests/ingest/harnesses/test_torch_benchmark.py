"""The prints of torch.utils.benchmark. The fixtures are its real output."""

from pathlib import Path

import pytest

from benchlake.ingest import formats
from benchlake.ingest.log import Log

FIXTURES = Path(__file__).parents[1] / "fixtures" / "torch_benchmark"
OPENING = "<torch.utils.benchmark.utils.common.Measurement object at 0x7f>\n"


def figures(path):
    log = Log(str(path))
    runs = formats.read(formats.recognise(log), log)
    labels = ("case", "variant", "threads", "environment")
    return {(run.model, *map(run.params.get, labels), s.statistic): s.value for run in runs for s in run.summaries}


def test_one_timing_is_a_mean_and_several_give_a_median():
    found = figures(FIXTURES / "measurements.txt")
    assert found["x @ x", None, None, 1, None, "mean"] == pytest.approx(51.43e-6)
    assert found["torch.mm(x, x)", None, None, 2, None, "median"] == pytest.approx(49.46e-3)
    assert found["Elementwise", "add, mul", "eager", 1, None, "p75"] == pytest.approx(16.57e-6)


def test_each_cell_of_a_table_is_a_run():
    found = figures(FIXTURES / "compare.txt")
    assert len(found) == 9
    assert found["Batched dot", "[256, 256]", "bmm", 2, None, "median"] == pytest.approx(43.4894e-3)
    assert found["Add", "x+x", "eager", 1, "main", "median"] == pytest.approx(6.8e-6)


def test_a_measurement_that_a_table_repeats_counts_once(tmp_path):
    printed = OPENING + "{}\neager\n  6.81 us\n  1 measurement, 20 runs , 1 thread\n"
    table = "[--- Add ---]\n       |  eager\n1 threads: ---\n  x+x  |  7 (! 12%)\n\nTimes are in microseconds (us).\n"
    (tmp_path / "a.log").write_text(printed.format("Add") + printed.format("stmt: (big)\n  a()\n  b()\n") + table)
    assert figures(tmp_path / "a.log") == pytest.approx(
        {("Add", "x+x", "eager", 1, None, "median"): 7e-6, ("a(); b()", "big", "eager", 1, None, "mean"): 6.81e-6}
    )
