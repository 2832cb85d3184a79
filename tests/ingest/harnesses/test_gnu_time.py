def test_the_report(read, sample):
    (run,) = read({"build.log": "compiling\n" * 5000 + sample("gnu_time")})
    assert run["model"] == "make -j 2"
    assert run["rounds"] == {
        "total_time_s": [[62.5]],
        "user_time_s": [[110.25]],
        "system_time_s": [[4.5]],
        "peak_memory_bytes": [[51200 * 1024]],
        "major_faults": [[2]],
        "minor_faults": [[9000]],
        "context_switches": [[42]],
    }


def test_a_commands_reports_are_its_rounds_and_failures_are_no_times(read, sample):
    report = sample("gnu_time")
    reports = [report.replace("1:02.50", clock) for clock in ("1:00:05", "2m 3.50s", "1h 2m 03s")]
    reports += ["Command terminated by signal 9\n" + report, report.replace("status: 0", "status: 2")]
    killed, failed, good = read({"build.log": "".join(reports)})
    assert good["rounds"]["total_time_s"] == [[3605], [123.5], [3723]]
    assert [(run["error"], run["rounds"]) for run in (killed, failed)] == [
        ("the command terminated by signal 9", {}),
        ("the command exited with non-zero status 2", {}),
    ]


def test_numbered_repeats_pool_and_other_files_do_not(benchlake, read, sample):
    clocks = {"old_run1": "0:01.00", "old_run2": "0:03.00", "new": "0:09.00"}
    read({f"{name}.txt": sample("gnu_time").replace("1:02.50", clock) for name, clock in clocks.items()})
    rows = benchlake.rows("stats", "--metric", "total_time_s")
    assert {row["saved_as"]: (row["count"], row["mean"]) for row in rows} == {"old": (2, 2), "new": (1, 9)}


def test_trimmed_reports_name_no_command_and_so_do_not_pool(read):
    report = "Elapsed (wall clock) time (h:mm:ss or m:ss): 0:0{0}.00\nMaximum resident set size (kbytes): {0}\n"
    runs = read({"kept.txt": report.format(1) + report.format(2)})
    assert [(run["params"]["occurrence"], run["rounds"]["total_time_s"]) for run in runs] == [(1, [[1]]), (2, [[2]])]


def test_the_wrapped_programs_own_results_come_first(read, sample):
    runs = read({"trtexec.log": sample("trtexec") + sample("gnu_time")})
    assert {run["tool"] for run in runs} == {"trtexec"}
