"""A runner is one file: the commands find it, and build its options."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

from benchlake.bench import runners
from benchlake.cli import main

FOLDER = str(Path(__file__).with_name("new_runner"))


@pytest.fixture
def only_runner(tmp_path, monkeypatch):
    """As if the file were alone in bench/runners/, for this process and for its workers."""
    importlib.import_module("benchlake.bench.runners.cmd")  # on which `bench history` is built
    monkeypatch.setattr(runners, "__path__", [FOLDER])
    monkeypatch.setattr(main, "_command", main._command.__wrapped__)  # the commands are otherwise built once
    (tmp_path / "sitecustomize.py").write_text(f"import benchlake.bench.runners as r; r.__path__ = [{FOLDER!r}]")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{Path(__file__).parents[2]}")


@pytest.mark.slow
def test_a_new_file_is_a_command_a_table_of_plans_and_a_runtime(benchlake, only_runner):
    assert "Numbers to sort." in benchlake("bench", "sort", "--help").said
    assert "--size takes whole numbers" in benchlake("bench", "sort", "stable", "--size", "0").said
    assert benchlake("bench", "sort", "stable", "--size", "10,20").status == 0
    query = "SELECT tool, model, params->'size', count FROM results ORDER BY run_id"
    assert benchlake.sql(query) == [("sort", "stable", 10, 2), ("sort", "stable", 20, 2)]
    plan = benchlake.write("plan.toml", "rounds = 3\n[[sort]]\nkinds = ['heapsort']")
    [cell] = benchlake.rows("bench", "sweep", plan, "--dry-run")
    assert (cell["model"], cell["params"], cell["rounds"]) == ("heapsort", {"size": 1000}, 3)
    assert [row["name"] for row in benchlake.rows("bench", "devices") if row["runner"] == "sort"] == ["numpy", "CPU"]


@pytest.mark.slow
def test_a_runner_measures_anew_with_another_version_of_its_runtime(benchlake, only_runner, tmp_path):
    words = ("bench", "sort", "stable", "--experiment", "e")
    benchlake(*words)
    with open(tmp_path / "sitecustomize.py", "a") as file:
        file.write("; import numpy; numpy.__version__ = '99.0'")
    assert "2 rounds to measure." in benchlake(*words).said
    assert benchlake.sql("SELECT env->>'numpy' FROM runs WHERE params->>'inputs_version' = '2'") == [("99.0",)]


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [(["--help"], {"benchlake.bench"}), (["bench", "--help"], {"polars", "duckdb", "numpy", "torch", "tvm"})],
)
def test_help_imports_only_what_it_shows(words, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "benchlake", *words], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported and not imported & unwanted
