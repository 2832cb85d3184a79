"""Make one commit in many copies of a lake, killing the writer a step later each time, until one gets through.

Usage: killed_commit.py LAKE COPIES replace|add|undo|purge. `replace` replaces source 1, if there is one.
"""

import itertools
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import duckdb  # noqa: F401 - loaded once, and not in every child

from benchlake.lake import change as changing
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, store
from benchlake.lake.upkeep import edit, undo


def die_at(step, folder):
    """Before the step-th change to a file of the lake."""
    steps, fsync = itertools.count(1), os.fsync

    def count():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, arguments):
        changes = arguments[2] & os.O_CREAT if event == "open" else event in ("os.rename", "os.remove", "os.mkdir")
        if changes and str(arguments[0]).startswith(str(folder)):
            count()

    tempfile.tempdir = str(folder.parents[1])  # a killed writer leaves its scratch folder behind
    os.fsync = lambda descriptor: (count(), fsync(descriptor))
    sys.addaudithook(audit)


def commit(folder, action):
    changing.MAX_SMALL_FILES = 1  # so that the commit merges files too
    if action == "undo":
        undo.undo(folder)
    elif action == "purge":
        edit.compact(folder, purge=True)
    else:
        with changing.change(folder) as lake:
            rows = Rows([Run(model="new", samples=[Samples("latency_s", [7.0, 8.0])])])
            replaced = 1 if action == "replace" and lake.manifest.version else None
            store(lake, [Entry(Source("/logs/a.csv", "test", "test"), rows, replaces=replaced)])


original, copies, action = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
for step in itertools.count(1):
    folder = copies / f"{step:03}"
    shutil.copytree(original, folder)
    if not (child := os.fork()):
        die_at(step, folder)
        commit(folder, action)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status != -signal.SIGKILL:
        sys.exit(status)
