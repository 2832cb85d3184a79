import json

import pytest
from pytest import approx


def exported(*results):
    return json.dumps({"results": [{"mean": 1, "user": 1, "system": 1, **result} for result in results]})


def test_a_scan_is_one_model_and_each_run_a_round(read, sample):
    runs = read({"builds.json": sample("hyperfine")})
    assert [(run["model"], run["params"]["jobs"]) for run in runs] == [("make -j {jobs} app1", n) for n in (1, 12)]
    assert runs[0]["rounds"] == {"total_time_s": [[4.1], [4.3], [4.2]]}
    assert (runs[0]["figures"]["user_time_s.mean"], runs[0]["figures"]["system_time_s.mean"]) == (3.9, 0.25)


def test_a_scan_of_two_commands_and_two_parameters(read):
    templates = ("{cc} -O{level} a.c", "strip a.out")
    settings = [{"cc": cc, "level": level} for cc in ("gcc", "clang") for level in "02"]
    results = [{"command": text.format(**given), "parameters": given} for given in settings for text in templates]
    assert [run["model"] for run in read({"scan.json": exported(*results)})] == list(templates) * 4


def test_a_failed_run_is_no_time(read):
    flaky = {"command": "flaky", "times": [2, 0.01, 3], "exit_codes": [0, 1, 0]}
    killed = {"command": "killed", "times": [0.02], "exit_codes": [None]}
    runs = read({"r.json": exported(flaky, killed)})
    assert [(run["model"], run["error"], run["rounds"], run["figures"]) for run in runs] == [
        ("flaky", None, {"total_time_s": [[2], [3]]}, {}),
        ("flaky", "the command exited with status 1 in 1 of 3 runs", {}, {}),
        ("killed", "the command was ended by a signal in 1 of 1 runs", {}, {}),
    ]


def test_one_command_timed_twice_does_not_pool(read):
    runs = read({"r.json": exported({"command": "grep x"}, {"command": "grep x"})})
    assert [run["params"]["occurrence"] for run in runs] == [1, 2]


def test_two_files_of_one_folder_compare_by_name(benchlake, read):
    times = {"before": [1, 1.01, 0.99], "after": [2, 2.02, 1.98]}
    read({f"{name}.json": exported({"command": "make", "times": own}) for name, own in times.items()})
    assert sorted(row["mean"] for row in benchlake.rows("stats", "--metric", "total_time_s")) == approx([1, 2])
    sides = ("--base", "saved_as = 'before'", "--new", "saved_as = 'after'")
    (row,) = benchlake.rows("compare", "--metric", "total_time_s", *sides)
    assert (row["ratio"], row["verdict"]) == (approx(2), "slower")


def test_version_2(read):
    def measured(time, code):
        return {"time_wall_clock": {"value": time}, "memory_peak_resident": {"value": 4096}, "exit_code": code}

    result = {"command": "make -j 2", "name": "build", "measurements": [measured(1.5, 0), measured(0.1, 2)]}
    document = {"schema_version": 2, "metadata": {"start_time": "2031-03-04T05:06:07Z"}, "results": [result]}
    console = """Benchmark 1: make (10 runs)
                    mean ±       σ          min …     max
  Wall Time      1.5 min ±     0.1 min      1.4 min …     1.6 min
  Memory         2.0 MiB ±     0.5 MiB      1.0 MiB …     3.0 MiB  +5.0%
  Instructions   4.5 B   ±     0.1 B        4.4 B   …     4.6 B
"""
    table = "command,time_wall_clock_unit,time_wall_clock_mean,time_wall_clock_stddev\nmake,ms,250,5\n"
    page = "| Command | Mean Wall Time [s] | Change | Factor |\n|:--|--:|--:|:--|\n| `make` | 1.250 ± 0.100 |  |  |\n"
    runs = read({"a.json": json.dumps(document), "b.txt": console, "c.csv": table, "d.md": page})
    good, failed, printed, listed, shown = sorted(runs, key=lambda run: run["path"])
    assert good["rounds"] == {"total_time_s": [[1.5]], "peak_memory_bytes": [[4096]]}
    assert (good["model"], good["started_at"][:19], failed["status"]) == ("build", "2031-03-04T05:06:07", "failed")
    wanted = {"total_time_s.mean": 90, "peak_memory_bytes.max": 3 * 2**20, "instructions.min": 4.4e9}
    assert wanted.items() <= printed["figures"].items()
    assert listed["figures"] == {"total_time_s.mean": 0.25, "total_time_s.std": 0.005}
    assert shown["figures"] == {"total_time_s.mean": 1.25, "total_time_s.std": 0.1}


def test_the_console(read, sample):
    failures = """Benchmark #3: flaky
  Time (mean ± σ):  1.0 ms ± 0.1 ms
  Warning: Ignoring non-zero exit code.
Benchmark 4: broken
Error: Command terminated with non-zero exit code 2 in the first benchmark run. Use the '-i' option.
"""
    app, docs, flaky, broken = read({"builds.txt": sample("hyperfine_console") + failures})
    assert app["figures"] == {
        "total_time_s.mean": 4.2,
        "total_time_s.std": 0.1,
        "total_time_s.min": 4.1,
        "total_time_s.max": 4.3,
        "user_time_s.mean": 3.9,
        "system_time_s.mean": 0.25,
    }
    assert docs["figures"]["total_time_s.mean"] == 0.0006405
    assert [(run["status"], run["figures"]) for run in (flaky, broken)] == [("failed", {})] * 2


def test_markdown_tables_are_told_apart_by_their_headings(read, sample):
    table = sample("hyperfine_markdown")
    runs = read({"results.md": f"## Cold\n\n{table}\n## Warm\n\n{table.replace('[ms]', '[s]')}"})
    assert [(run["model"], run["params"]["section"], run["figures"]["total_time_s.mean"]) for run in runs[::2]] == [
        ("sort big.txt | uniq", "Cold", 0.4205),
        ("sort big.txt | uniq", "Warm", 420.5),
    ]


@pytest.mark.parametrize("first", range(3))
def test_exports_of_one_run_count_once(benchlake, read, sample, first):
    builds = [("make -j 1 app1", 4.2, 3.9, 0.25), ("make -j 12 app1", 0.7, 4.4, 0.5)]
    console, markdown = "", "| Command | Mean [s] | Min [s] | Max [s] | Relative |\n|:---|---:|---:|---:|---:|\n"
    for number, (command, mean, user, system) in enumerate(builds, 1):
        least, most = f"{mean - 0.1:.3f}", f"{mean + 0.1:.3f}"
        console += f"Benchmark {number}: {command}\n  Time (mean ± σ): {mean} s ± 0.100 s "
        console += f"[User: {user} s, System: {system} s]\n  Range (min … max): {least} s … {most} s 3 runs\n\n"
        markdown += f"| `{command}` | {mean} ± 0.100 | {least} | {most} | 1.00 |\n"
    texts = {"json": sample("hyperfine"), "txt": console, "csv": sample("hyperfine_csv"), "md": markdown}
    kept = ["hyperfine", "hyperfine_console", "hyperfine_csv", "hyperfine_markdown"][first:]
    assert len(read({f"builds [1].{ending}": texts[ending] for ending in list(texts)[first:]})) == 2
    assert benchlake.sql("SELECT format FROM sources") == [(kept[0],)]


def test_a_projects_own_pages_give_no_run(read, sample):
    quoted = sample("hyperfine_console")
    runs = read({"README.md": quoted, "docs/speed.md": quoted, "speed.rst": quoted, "results/speed.md": quoted})
    assert {run["path"].rsplit("/", 2)[1] for run in runs} == {"results"}


def test_what_a_script_added_to_the_csv(read, sample):
    header, first, second = sample("hyperfine_csv").splitlines()
    rows = [f"{header},Board,ratio", f"{first},pi,1.0", f"{second},pi,0.166667", "Total,4.9,,,,,,,13,,"]
    first, second = read({"all.csv": "\n".join(rows) + "\n"})
    assert second["params"] == {"saved_as": "all", "jobs": 12, "board": "pi"}
    assert first["figures"]["total_time_s.mean"] == 4.2
