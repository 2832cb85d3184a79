import gzip
import json
import math
from pathlib import Path

import pytest

from benchlake.ingest import text as decoding
from benchlake.ingest.readers.tvm.tasks import device_of, spell_target

FIXTURES = Path(__file__).parent / "fixtures"
AUTOTVM = (FIXTURES / "autotvm/tuning.log").read_text()
ANSOR = (FIXTURES / "ansor/search.json").read_text()
RECORDS = (FIXTURES / "metaschedule/database_tuning_record.json").read_text()
WORKLOADS = (FIXTURES / "metaschedule/database_workload.json").read_text()

DENSE = "dense_pack.x86(float32[4,32], float32[8,32], null, float32)"
CONV = "conv2d(float32[1,2,8,8], float32[4,2,3,3], [1,1], [1,1], NCHW, float32)"


def line(costs=(0.5,), code=0, energy=(), name="mine", args=(8,), flop=(), target="llvm"):
    config = {"index": 0, "code_hash": None, "entity": [["k", "ot", 1]]}
    result = [costs, code, 1.0, 1.7e9, *energy]
    return json.dumps({"input": [target, name, args, {}, *flop], "config": config, "result": result}) + "\n"


def respelt(text, **options):
    lines = (row if row.startswith("#") else json.dumps(json.loads(row, **options), sort_keys=True) for row in text)
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        AUTOTVM,
        gzip.compress(AUTOTVM.encode()),
        respelt(AUTOTVM.splitlines()),
        respelt(AUTOTVM.splitlines(), parse_int=float),
        "#" + "long comment " * 1000 + AUTOTVM,
        "\ufeff" + AUTOTVM.replace("\n", "\r\n").rstrip(),
    ],
    ids=["plain", "gzip", "sorted keys", "8.0", "long comment", "windows"],
)
def test_autotvm_trials(benchlake, content):
    benchlake.ingest({"any name": content}, "--param", "energy_domain=package", "--strict")
    assert benchlake.sql("SELECT line, target, workload, iteration, config, error FROM trials ORDER BY line") == [
        (2, "llvm -keys=cpu -mcpu=znver2", DENSE, 0, {"tile_y": [-1, 2], "unroll": True}, None),
        (3, "llvm -keys=cpu -mcpu=znver2", DENSE, 1, {"tile_y": [-1, 4], "unroll": True}, "run_timeout"),
        (4, "cuda -model=board", CONV, 0, {"tile_f": [2, 2], "template": "direct"}, None),
        (5, "llvm -keys=cpu -mcpu=znver2", DENSE, 2, {"tile_y": [-1, 8], "unroll": True}, None),
    ]
    assert benchlake.sql("SELECT costs_s, flop, energy_j, power_w, energy_domain FROM trials ORDER BY line") == [
        ([0.001, 0.003], 2048, 0.1, 50, "package"),
        (None, 2048, None, None, None),
        ([0.25], 9216, None, None, None),
        ([0.0005], 2048, None, None, None),
    ]
    assert benchlake.sql("SELECT tool, model, device, env, status FROM runs ORDER BY device") == [
        ("tvm", None, "CPU", {"tvm_version": "0.13.0"}, "ok"),
        ("tvm", None, "GPU", {}, "ok"),
    ]


def test_a_trial_fails_by_its_code_or_its_costs(benchlake):
    bad_costs = [None, [], [0], [-1], [1e9], [0.5, 1e10], [0.5, None], [math.nan], [math.inf]]
    benchlake.ingest({"log": "".join([line(code=1), line(code=99), *map(line, bad_costs)])}, "--strict")
    assert benchlake.sql("SELECT error, count(*), count(mean_cost_s) FROM trials GROUP BY 1 ORDER BY 1") == [
        ("instantiation_error", 1, 0),
        ("unknown_error", 10, 0),
    ]
    assert benchlake.sql("SELECT status FROM runs") == [("failed",)]


def test_bad_energy_costs_only_the_energy(benchlake):
    readings = [0, -4, math.nan, math.inf, None, "energy", True, [1], 3]
    benchlake.ingest({"log": "".join(line(energy=[reading]) for reading in readings)}, "--strict")
    assert benchlake.sql("SELECT status, energy_j FROM trials ORDER BY line") == [("ok", None)] * 8 + [("ok", 3)]


def test_flops_come_from_the_log_then_a_formula_then_the_user(benchlake):
    dense = {"name": "dense", "args": [["TENSOR", [2, 3], "int8"], ["TENSOR", [5, 3], "int8"]]}
    files = {"a": line(**dense, flop=[70]), "b": line(**dense, flop=[0]), "c": line() + line(target="cuda")}
    result = benchlake.ingest({**files, "d": line() + line(args=[9])}, "--param", "flop=1e3")
    assert benchlake.sql("SELECT flop, flop_source FROM trials ORDER BY path") == [
        (70, "log"),
        (60, "formula"),
        *[(1000, "user")] * 2,
        *[(None, None)] * 2,
    ]
    assert "more than one workload" in result.said


def test_a_flop_count_that_is_no_number_is_refused(benchlake):
    assert "above 0" in benchlake.ingest({"log": line()}, "--param", "flop=many", status=1).said


def test_bad_lines_are_counted_and_named(benchlake):
    lines = [line()[:50] + "\n", line(), "  # note\n", "\n", "[1]\n", line(target=" "), "[" * 9999 + "\n", line()]
    result = benchlake.ingest({"log": "".join(lines) + line()[:-9]})
    assert benchlake.sql("SELECT line, iteration FROM trials ORDER BY 1") == [(2, 0), (8, 1)]
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(5,)]
    assert "line 1: it is not whole JSON" in result.said


def test_a_run_goes_on_across_blocks(benchlake, monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 300)
    benchlake.ingest({"log": line() + line(target="cuda", code=4) * 5 + line(code=4) * 6})
    assert benchlake.sql("SELECT device, status FROM runs ORDER BY 1") == [("CPU", "ok"), ("GPU", "failed")]
    assert benchlake.sql("SELECT list(iteration ORDER BY line) FROM trials GROUP BY device ORDER BY device") == [
        (list(range(7)),),
        (list(range(5)),),
    ]


def test_a_first_line_longer_than_the_head_is_read_whole(benchlake):
    record = json.loads(line(costs=[0.125] * 5000))
    benchlake.ingest({"log": json.dumps(dict(reversed(record.items()))) + "\n"})
    assert benchlake.sql("SELECT len(costs_s), mean_cost_s FROM trials") == [(5000, 0.125)]


def test_pretty_printed_records_are_declined_with_the_cure(benchlake):
    assert "jq -c" in benchlake.ingest({"log": json.dumps(json.loads(line()), indent=2)}, status=1).said


@pytest.mark.parametrize("text", ['{"version": "0.2", "input": "a.c"}\n', "[0, [[[1, 2]]]]\n", "No: 1\tGFLOPS: 2.5\n"])
def test_look_alikes_are_passed_over(benchlake, text):
    assert "Not recognised" in benchlake.ingest({"log": text}, status=1).said


@pytest.mark.parametrize(
    ("target", "spelt", "device"),
    [
        ("llvm  -mcpu=a -keys=cpu ", "llvm -keys=cpu -mcpu=a", "CPU"),
        ("vulkan -name='Card -X' -a=1", "vulkan -a=1 -name='Card -X'", "GPU"),
        ("llvm -target arm -device b", "llvm -device b -target arm", "CPU"),
        (
            {"kind": "hexagon", "v": True, "keys": ["a", "b"], "tag": "", "host": {}},
            "hexagon -keys=a,b -v=true",
            "hexagon",
        ),
        ('{"kind": "c", "n": 2}', "c -n=2", "CPU"),
    ],
)
def test_targets_have_one_spelling(target, spelt, device):
    assert (spell_target(target), device_of(spelt)) == (spelt, device)


@pytest.mark.parametrize("text", [ANSOR, respelt(ANSOR.splitlines(), parse_int=float)])
def test_ansor_trials(benchlake, text):
    benchlake.ingest({"log": text})
    assert benchlake.sql("SELECT workload, operator, iteration, mean_cost_s, error FROM trials ORDER BY line") == [
        ("gemm(64, 64, float32)", "gemm", 0, 0.003, None),
        ("gemm(64, 64, float32)", "gemm", 1, None, "build_timeout"),
        ("0123456789abcdef0123456789abcdef([1,16], [1,16])", None, 0, 0.0001, None),
    ]
    assert benchlake.sql("SELECT DISTINCT target, flop, config::TEXT FROM trials") == [
        ("llvm -keys=cpu", None, '{"steps":[["SP",2,0,64,[4,2],1],["AN",2,0,3]]}')
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"database_tuning_record.json": RECORDS, "database_workload.json": WORKLOADS},
        {"a_tuning_record.json.gz": gzip.compress(RECORDS.encode()), "a_workload.json": "# first\n\n" + WORKLOADS},
        {"tuning_record": respelt(RECORDS.splitlines()), "workload.gz": gzip.compress(WORKLOADS.encode())},
    ],
)
def test_metaschedule_records_use_the_workloads_beside_them(benchlake, files):
    benchlake.ingest(files)
    assert benchlake.sql("SELECT DISTINCT target, workload, operator, flop, flop_source, env FROM trials") == [
        (
            "llvm -keys=arm_cpu,cpu -num-cores=4",
            "4242(float32[128], float32[128])",
            "dot",
            256,
            "ir",
            {"tvm_version": "0.15.0"},
        )
    ]
    assert benchlake.sql("SELECT config->'decisions', mean_cost_s, error FROM trials ORDER BY line") == [
        ([[2, [16, 8]]], 4e-6, None),
        ([[2, [2, 64]]], None, "unknown_error"),
    ]
    assert benchlake.sql("SELECT count(DISTINCT config->>'sketch') FROM trials") == [(1,)]


def test_records_are_read_again_when_their_workloads_come(benchlake):
    records = {"database_tuning_record.json": RECORDS}
    assert "no FLOP count" in benchlake.ingest(records).said
    assert benchlake.sql("SELECT workload, flop FROM trials") == [("workload0(float32[128], float32[128])", None)] * 2
    benchlake.write("database_workload.json", WORKLOADS)
    benchlake.ingest(records)
    assert benchlake.sql("SELECT flop FROM trials") == [(256,)] * 2


def test_equal_records_beside_other_workloads_are_no_duplicate(benchlake):
    files = {"a/workload": WORKLOADS, "b/workload": WORKLOADS.replace("4242", "77", 1), "c/workload": WORKLOADS}
    benchlake.ingest(files | {f"{folder}/tuning_record": RECORDS for folder in "abc"})
    assert benchlake.sql("SELECT workload[:3], count(*) FROM trials GROUP BY 1 ORDER BY 1") == [("424", 2), ("77(", 2)]


def test_an_aborted_run_is_no_failure(benchlake):
    benchlake.ingest({"database_tuning_record.json": "", "database_workload.json": WORKLOADS})
    assert benchlake.sql("SELECT count(*), (SELECT count(*) FROM runs) FROM sources") == [(2, 0)]
