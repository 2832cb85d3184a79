"""An export has no home folders, and still keeps apart what differed only in one."""

import json

import polars as pl
import pytest

from benchlake.lake.upkeep import queries
from benchlake.lake.upkeep.homes import Aliases

ALICE, BOB = "/home/alice/net.onnx", "/home/bob/net.onnx"


@pytest.mark.parametrize("column", ["model", "weights"])
def test_two_peoples_paths_stay_two_in_an_export(benchlake, column):
    benchlake.ingest({"r.csv": f"{column},latency_ms\n{BOB},40\n{ALICE},10\n~/net.onnx,70\n"})
    label = f"params->>'{column}'" if column == "weights" else column
    queries.save(benchlake.lake, "bob", f"SELECT value FROM samples WHERE ({label}) = '{BOB}'")
    assert benchlake("lake", "export", benchlake.folder / "out").status == 0
    benchlake.lake = benchlake.folder / "out"
    found = benchlake.sql(f"SELECT {label}, value FROM samples ORDER BY value")
    assert found == [("~2/net.onnx", 0.01), ("~3/net.onnx", 0.04), ("~/net.onnx", 0.07)]
    assert benchlake.sql(queries.saved(benchlake.lake)["bob"]) == [(0.04,)]


def test_only_labels_that_differ_in_a_secret_alone_become_one():
    labels = [f"{ALICE} --token=first-secret", f"{ALICE} --token=other-secret", f"{BOB} --token=third-secret"]
    runs = pl.DataFrame({"model": labels, "params": [json.dumps({"command": label}) for label in labels]})
    clean = Aliases(runs).frame(runs)
    expected = [f"{home}/net.onnx --token=REDACTED" for home in ("~", "~", "~2")]
    assert clean["model"].to_list() == [json.loads(text)["command"] for text in clean["params"]] == expected
