from pathlib import Path

import pytest

EMISSIONS = (Path(__file__).parents[1] / "fixtures/codecarbon/emissions.csv").read_text()
ENERGY = "SELECT round, value FROM samples WHERE metric = 'round_energy_j' ORDER BY 1"


def test_each_tracker_is_a_round_in_joules(benchlake):
    benchlake.ingest({"emissions.csv": EMISSIONS})
    assert benchlake.sql(ENERGY) == [(0, pytest.approx(3600)), (1, pytest.approx(7200))]
    assert benchlake.sql("SELECT device, params, started_at FROM runs") == [
        ("Test Card", {"project_name": "sorter"}, "2031-03-04T05:06:00")
    ]


def test_a_flushed_row_gives_way_to_the_tracker_s_last(benchlake):
    benchlake.ingest({"emissions.csv": EMISSIONS.replace("b2", "a1")})
    assert benchlake.sql(ENERGY) == [(0, pytest.approx(7200))]


def test_without_a_gpu_its_zeros_are_no_measurements(benchlake):
    benchlake.ingest({"emissions.csv": EMISSIONS.replace("1 x Test Card", "")})
    assert benchlake.sql("SELECT DISTINCT device, starts_with(metric, 'gpu') FROM samples") == [("Test Chip", False)]


def test_dates_as_a_spreadsheet_saves_them_part_no_rounds(benchlake):
    saved = EMISSIONS.replace("2031-03-04T05:06", "3/14/2031 5:06").replace("2031-03-04T05:07", "3/14/2031 15:07")
    benchlake.ingest({"emissions.csv": saved})
    assert benchlake.sql("SELECT started_at FROM runs") == [("2031-03-14T05:06:00",)]


def test_a_row_of_totals_is_no_tracker(benchlake):
    benchlake.ingest({"emissions.csv": f"{EMISSIONS}Total,,,61,0.0006,,,,,0.003,,,,\n"})
    assert len(benchlake.sql(ENERGY)) == 2
