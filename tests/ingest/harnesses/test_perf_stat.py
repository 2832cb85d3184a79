import pytest

COUNTERS = {"task_clock_s": [[2.4045]], "cycles": [[7.2e9]]}


def test_the_report_in_any_locale(read, sample):
    marks = [",.", ".,", " ,", "\u202f,", "’.", ("", ".")]
    reports = [sample("perf_stat").translate({ord(","): group, ord("."): point}) for group, point in marks]
    run, *others = read({f"{place}.txt": report for place, report in enumerate(reports)})
    assert [other["rounds"] for other in others] == [run["rounds"]] * 5
    assert (run["model"], run["started_at"][:19]) == ("make -j 2", "2031-03-04T05:06:07")
    assert run["rounds"] == {
        "total_time_s": [[1.25]],
        "user_time_s": [[2.3]],
        "system_time_s": [[0.1]],
        "task_clock_s": [[2.4045]],
        "context_switches": [[1200]],
        "cycles_u": [[7.2e9]],
        "power_energy_pkg_j": [[31.25]],
    }


def test_appended_reports_are_rounds_and_a_crash_is_a_failure(read, sample):
    report = sample("perf_stat").partition("\n")[2]
    crashed, good = read({"build.txt": f"{report}make: Segmentation fault\n{report}{report.replace('1.25', '1.50')}"})
    assert (crashed["status"], good["rounds"]["total_time_s"]) == ("failed", [[1.25], [1.5]])


def test_repeats_give_a_mean_and_the_standard_deviation_behind_its_error(read):
    log = """ Performance counter stats for 'old' (4 runs):
       1500.250000      task-clock (msec)         #    0.999 CPUs utilized   ( +-  0.10% )
       2.000000000 seconds time elapsed                                      ( +-  5.00% )
 Performance counter stats for 'new' (4 runs):
   # Table of individual measurements:
   1.100 (-0.134) #
   1.368 (+0.134) ##
   # Final result:
   1.234 +- 0.020 seconds time elapsed  ( +-  1.62% )
"""
    old, new = read({"r.txt": log})
    assert old["figures"] == {"task_clock_s.mean": 1.50025, "total_time_s.mean": 2, "total_time_s.std": 0.2}
    assert (new["figures"]["total_time_s.std"], new["rounds"]) == (0.04, {"total_time_s": [[1.1], [1.368]]})


def test_lines_for_programs(read, sample):
    separated = sample("perf_stat_csv")
    german = separated.replace(".", ",")
    files = {"a.csv": separated, "b.csv": german, "c.csv": separated.replace(",", ";") * 2}
    once, comma, twice, as_json = read({**files, "d.json": sample("perf_stat_json")})
    assert once["rounds"] == comma["rounds"] == {"total_time_s": [[1.25]], **COUNTERS}
    assert (twice["rounds"]["cycles"], as_json["rounds"]) == ([[7.2e9]] * 2, COUNTERS)


def test_means_raw_events_and_cgroups(read):
    lines = "# started on Tue Mar  4 05:06:07 2031\n9,,cpu/event=0x3c,umask=0/,1.50%,100,100.00,,\n"
    lines += "5,,cycles,web,1.00%,100,100.00,,\n7,,cycles,db,1.00%,100,100.00,,\n"
    (run,) = read({"r.csv": lines})
    assert run["figures"] == {"cpu_event_0x3c_umask_0.mean": 9, "cycles_web.mean": 5, "cycles_db.mean": 7}


@pytest.mark.parametrize(
    ("top", "line"),
    [("", "{},CPU{},{},,cycles,100,100.00,,\n"), ("#   time CPU   counts unit events\n", "  {} CPU{}  {}  cycles\n")],
)
def test_intervals_and_processors_add_up(benchlake, read, top, line):
    counts = [("1.000000000", 0, 10), ("1.000000000", 1, 20), ("2.000000000", 0, 30), ("2.000000000", 1, 40)]
    (run,) = read({"r.txt": top + "".join(line.format(*count) for count in counts)})
    assert run["rounds"] == {"cycles": [[100]]}
    assert benchlake.sql("SELECT t_s, value FROM telemetry WHERE sensor = 'CPU1' ORDER BY t_s") == [(1, 20), (2, 40)]
