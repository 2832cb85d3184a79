"""`bench acl`, with programs that print what ACL's do, and exit 0 whatever happens."""

import pytest

pytestmark = pytest.mark.slow

GRAPH = """
cpu=0 gpu=0 n=100 i=1
for word; do case $word in --cpu) cpu=1;; --gpu) gpu=1;; --n=*) n=${word#*=};; --i=*) i=${word#*=};; esac; done
[ "$LD_LIBRARY_PATH" = "my libs" ] || { echo "error while loading shared libraries" >&2; exit 127; }
[ $i = 94 ] && n=100
header="CPU:$cpu, GPU:$gpu, Images:$n"
[ $i = 91 ] && [ $gpu = 1 ] && echo "Couldn't find any OpenCL library." >&2
[ $gpu = 1 ] && [ $i != 92 ] && printf "$header\\nStarted GPU[8]\\nCompleted GPU: $((n - cpu * n / 4)) inferences\\n"
[ $cpu = 1 ] && printf "$header\\nStarted CPU[7]\\nCompleted CPU: $((n - gpu * n * 3 / 4)) inferences\\n"
echo "$header"
[ $i = 93 ] && echo "Test FAILED"
awk "BEGIN { printf \\"%g per image\\n%g per inference\\n\\", 1 + $i / 2, (1 + $i / 2) / $i }"
"""
STOCK = """
for word; do case $word in --json-file=*) report=${word#*=};; esac; done
echo "Version = arm_compute_version=v20.08 Build options: {}"
[ "${OPENCL=OpenCL 2.0}" ] && echo "CL_DEVICE_VERSION = $OPENCL"
echo "Running [0] 'Examples/benchmark_graph_tiny'"
echo "  Wall clock/Wall clock time:    AVG=41.0000 ms"
case "$*" in
*threads=1*) echo "ERROR: a \\"quoted\\" cause"; echo '{"CommandLine" : "x", "tests" : {"a" "b"' > $report;;
*threads=2*) ;;
*) echo '{"CommandLine" : "'"$*"'", "tests" : {"Examples/benchmark_graph_tiny" : {"errors" : [], "measurements" :
   {"Wall clock/Wall clock time" : {"raw" : [40.0, 42.0], "unit" : "ms"}}}}}' > $report;;
esac
"""


def acl(benchlake, *words):
    return benchlake("bench", "acl", *words, "--pause", 0)


def test_the_defaults_are_75_cells_with_pauses_of_5_s(benchlake):
    result = benchlake("bench", "acl", "./graph_tiny_2", "--library-path", "lib", "--dry-run")
    assert "75 cells, with 370 s of pauses" in result.said
    assert "env LD_LIBRARY_PATH=lib ./graph_tiny_2 --cpu --gpu --n=50 --i=50" in result.said


@pytest.mark.parametrize("where", [[], ["--ssh", "hikey"]])
def test_a_sweep_stores_the_programs_own_times(benchlake, program, board, where):
    path = program("graph_tiny_2", GRAPH)
    assert acl(benchlake, path, *where, "--n", 8, "--i", "2,5", "--library-path", "my libs").status == 0
    query = "SELECT model, device, params->'i', value FROM samples WHERE metric = 'total_time_s' ORDER BY run_id"
    assert benchlake.sql(query) == [
        ("graph_tiny_2", device, i, total) for device in ("CPU", "GPU", "CPU+GPU") for i, total in ((2, 16), (5, 28))
    ]
    assert benchlake.sql("SELECT DISTINCT device, value FROM samples WHERE metric = 'gpu_share_pct'") == [
        ("CPU+GPU", 75)
    ]


def test_failures_are_read_from_the_output(benchlake, program):
    path = program("graph_tiny_2", GRAPH)
    result = acl(benchlake, path, "--device=cpu+gpu", "--n=8", "--i=91,92,93,94", "--library-path=my libs")
    errors = [error for (error,) in benchlake.sql("SELECT error FROM runs ORDER BY run_id")]
    causes = ["no OpenCL library", "GPU worker did not complete", "a build failed", "ignored its options"]
    assert result.status == 1 and all(cause in error for cause, error in zip(causes, errors, strict=True))
    assert benchlake.sql("SELECT count(*) FROM samples") == [(0,)]


def test_a_missing_library_and_a_program_without_times_get_their_remedies(benchlake, program):
    programs = program("graph_tiny_2", GRAPH), program("graph_lenet", "echo Test passed")
    said = acl(benchlake, *programs, "--device=CPU", "--n=1", "--i=1").said
    assert "as --library-path" in said and "printed no time" in said


@pytest.mark.parametrize("where", [[], ["--ssh", "hikey"]])
def test_a_stock_program_gives_every_call_or_else_what_it_printed(benchlake, program, board, where):
    words = (program("benchmark_graph_tiny", STOCK), *where, "--device=GPU", "--calls=2", "--experiment=e")
    assert 'a "quoted" cause' in acl(benchlake, *words, "--threads=4,2,1", "--rounds=2").said
    assert benchlake.sql("SELECT device, params, round, iteration, value FROM samples ORDER BY ALL") == [
        ("GPU", {"threads": 4}, round, *call) for round in (0, 1) for call in ((1, 0.04), (2, 0.042))
    ]
    assert benchlake.sql("SELECT params, value FROM summaries") == [({"threads": 2}, 0.041)] * 2
    assert "0 rounds to measure; reused 4" in acl(benchlake, *words, "--threads=4,2", "--rounds=2").said


@pytest.mark.parametrize(
    ("opencl", "cause"), [("", "built without OpenCL"), ("Unavailable", "no OpenCL library or device")]
)
def test_a_stock_program_that_names_no_opencl_device_has_no_gpu_run(benchlake, program, monkeypatch, opencl, cause):
    monkeypatch.setenv("OPENCL", opencl)
    assert cause in acl(benchlake, program("benchmark_graph_tiny", STOCK)).said
    assert benchlake.sql("SELECT device, status FROM runs ORDER BY 1") == [("CPU", "ok"), ("GPU", "failed")]


@pytest.mark.parametrize(("where", "symbols"), [([], ""), (["--adb"], ""), ([], "clBuildProgram")])
def test_a_library_built_without_opencl_has_no_gpu_run(benchlake, program, board, tmp_path, where, symbols):
    """A graph_*_2 program then takes the CPU, and prints just what it would on the GPU."""
    (tmp_path / "my libs").mkdir()
    (tmp_path / "my libs/libarm_compute_core.so").write_text(f"\0arm_compute_version=v18.08\0{symbols}\0")
    acl(benchlake, program("graph_tiny_2", GRAPH), *where, "--n=4", "--i=1", "--library-path=my libs")
    measured = [device for (device,) in benchlake.sql("SELECT device FROM runs WHERE status = 'ok' ORDER BY 1")]
    assert measured == (["CPU", "CPU+GPU", "GPU"] if symbols else ["CPU"])


def test_options_of_the_other_kind_of_program_are_refused(benchlake):
    assert acl(benchlake, "benchmark_graph_tiny", "--n=3").status == 2
    assert acl(benchlake, "benchmark_graph_tiny", "--device=CPU+GPU").status == 2
    assert acl(benchlake, "graph_tiny_2", "--threads=3").status == 2
