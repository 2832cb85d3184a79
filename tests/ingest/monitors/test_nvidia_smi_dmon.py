MIB = 2**20
SERIES = {
    "gpu0 power_w": {0: 212, 1: 220},
    "gpu0 temperature_c": {0: 64, 1: 65},
    "gpu0 gpu_util_pct": {0: 97, 1: 99},
    "gpu0 memory_used_bytes": {0: 8000 * MIB, 1: 8100 * MIB},
    "gpu0 clock_hz": {0: 1860e6, 1: 1845e6},
    "gpu1 power_w": {0: 18, 1: 19},
    "gpu1 temperature_c": {0: 30, 1: 30},
    "gpu1 memory_used_bytes": {0: 2 * MIB, 1: 2 * MIB},
    "gpu1 clock_hz": {0: 210e6, 1: 210e6},
}


def test_times_are_assumed_and_the_run_says_so(benchlake, series, log):
    assert series(log, "--strict") == SERIES
    [(params, note, started_at)] = benchlake.sql("SELECT params, note, started_at FROM runs")
    assert (params, started_at) == ({"interval_s": 1}, None)
    assert "assumed to be 1 s apart" in note


def test_a_late_header_applies_to_the_rows_above(series, log):
    lines = log.splitlines(keepends=True)
    assert series("".join(lines[2:4] + lines[:2] + lines[4:]), "--strict") == SERIES


def test_times_without_dates_go_on_past_midnight(benchlake, series):
    text = "#Time gpu sm\n#HH:MM:SS Idx %\n23:59:50 2 10\n00:00:05 2 20\n00:00:20 2 30\n"
    assert series(text) == {"gpu2 gpu_util_pct": {0: 10, 15: 20, 30: 30}}
    assert benchlake.sql("SELECT started_at FROM runs") == [(None,)]


def test_dates_give_the_start(benchlake, series):
    text = (
        "#Date Time gpu sm\n#YYYYMMDD HH:MM:SS Idx %\n20250131 08:00:00 0 10\n20250201 08:00:01 0 20\n20250201 08:0\n"
    )
    assert series(text) == {"gpu0 gpu_util_pct": {0: 10, 86401: 20}}
    assert benchlake.sql("SELECT started_at::TEXT FROM runs") == [("2025-01-31 08:00:00",)]
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(1,)]


def test_pmon_is_not_recognised(benchlake):
    files = {"pmon.log": "# gpu pid sm\n# Idx # %\n0 77 50\n"}
    assert "no reader knows it" in benchlake.ingest(files, status=1).said
