import pytest

MIB = 2**20
UNTIMED = "RAM 700/3900MB (lfb 9x4MB) IRAM 0/252kB(lfb 252kB) CPU [8%@102] {}PLL@-2.5C POM_5V_IN 1500/1400\n"


def test_each_sensor_is_a_series(benchlake, series, log):
    assert series(log, "--strict") == {
        "ram memory_used_bytes": {0: 2100 * MIB, 2: 2200 * MIB},
        "cpu cpu_util_pct": {0: 20, 2: 35},
        "gpu gpu_util_pct": {0: 64, 2: 0},
        "gpu clock_hz": {0: 624e6, 2: 305e6},
        "gpu temperature_c": {0: 51.25, 2: 50.5},
        "vdd_in power_w": {0: 7.4, 2: 4.2},
    }
    query = "SELECT tool, device, started_at::TEXT FROM runs"
    assert benchlake.sql(query) == [("tegrastats", None, "2025-01-31 23:59:59")]


def test_fields_come_and_go_in_a_log_without_times(benchlake, series):
    text = "Started on Friday\n" + UNTIMED.format("") + UNTIMED.format("GR3D_FREQ 9%@76 ")
    assert series(text, "--param", "interval_s=0.25") == {
        "ram memory_used_bytes": {0: 700 * MIB, 0.25: 700 * MIB},
        "cpu cpu_util_pct": {0: 8, 0.25: 8},
        "pll temperature_c": {0: -2.5, 0.25: -2.5},
        "pom_5v_in power_w": {0: 1.5, 0.25: 1.5},
        "gpu gpu_util_pct": {0.25: 9},
        "gpu clock_hz": {0.25: 76e6},
    }
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(1,)]


@pytest.mark.parametrize("end", ["SWAP 5/38", "CPU [50%@1510,", "@[30", "gpu@50", "VDD_IN 42"])
def test_a_field_that_is_cut_short_gives_no_reading(benchlake, series, log, end):
    cut = series(log[: log.rindex(end) + len(end)])
    whole = series(log, "--replace")
    assert all(readings.items() <= whole[name].items() for name, readings in cut.items())


def test_a_long_log_is_one_run_on_one_clock(benchlake):
    line = UNTIMED.format(" " * 1000)
    benchlake.ingest({"long.log": line * 9000})
    query = "SELECT count(DISTINCT run_id), count(DISTINCT t_s), max(t_s) FROM telemetry WHERE sensor = 'pll'"
    assert benchlake.sql(query) == [(1, 9000, 8999)]
