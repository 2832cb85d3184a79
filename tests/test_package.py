"""Rules that hold for the whole package."""

import ast
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("benchlake", "bench", "ingest", "lake", "pages")
# `rglob` does not follow the links in benchlake/ to folders.
TREES = {path: ast.parse(path.read_text()) for name in FOLDERS for path in (ROOT / name).rglob("*.py")}

IMPORTING = """
import atexit, gc, logging, os, signal, sys, threading, warnings
def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    hooks = [sys.excepthook, list(sys.meta_path), list(warnings.filters), list(logging.root.handlers)]
    return [*handlers, *hooks, list(sys.path), dict(os.environ), gc.get_threshold(), threading.active_count()]
before = state()
import benchlake
benchlake.Lake("absent")
assert state() == before and not os.listdir()
assert not {"polars", "duckdb", "numpy", "altair", "typer", "streamlit"} & set(sys.modules)
"""


def test_importing_prints_nothing_and_changes_nothing(tmp_path):
    done = subprocess.run([sys.executable, "-c", IMPORTING], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_no_name_is_that_of_two_classes():
    names = Counter(node.name for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_message_below_the_fronts_tells_a_user_to_pass_a_flag():
    flags = set(re.findall(r"--[\w-]+", (ROOT / "tests" / "cli" / "released.txt").read_text()))
    advice = re.compile(
        rf"(?i)\b(?:pass|use|add|give|set|try|with|without|out|or|and) `?(?:{'|'.join(flags)})(?![\w-])"
    )
    named = []
    for path, tree in TREES.items():
        if not {"cli", "pages"} & set(path.relative_to(ROOT).parts):
            docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
            texts = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]
            named += [f"{path.relative_to(ROOT)}:{text.lineno}" for text in texts if advice.search(str(text.value))]
    assert named == []
