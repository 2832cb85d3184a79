"""Released commands, options and page URLs keep working. A line that is in released.txt never leaves it."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from app import PAGES
from tests.reference import commands


def options(command):
    return [name for option in command.params for name in option.opts if name.startswith("--")]


def test_the_interface_is_the_listed_one():
    offered = {f"{name} {option}" for name, command in commands().items() for option in options(command)}
    offered |= {f"page {page}" for page in PAGES}
    assert offered == set(Path(__file__).with_name("released.txt").read_text().splitlines())


@pytest.mark.parametrize("name", commands())
def test_each_command_has_an_example_with_its_own_options_and_is_in_the_docs(name):
    command = commands()[name]
    example = shlex.split(command.epilog.partition("Example: ")[2].splitlines()[0])
    example = example[: example.index("--")] if "--" in example else example
    assert " ".join(example).startswith(f"benchlake {name}")
    assert {word for word in example if word.startswith("--")} <= set(options(command))
    docs = Path(__file__).resolve().parents[2] / "docs"
    assert any(
        f"benchlake {name}" in page.read_text() for page in docs.rglob("*.md") if page.parent.name != "reference"
    )


def test_help_loads_no_heavy_library():
    heavy = {"polars", "duckdb", "numpy", "streamlit", "altair"}
    script = f"import sys, benchlake.cli.main; print(*{heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert (done.returncode, done.stdout.strip()) == (0, "")
