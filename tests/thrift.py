"""Loaded before any test. Most of a test's time would go to handing tiny frames between threads, and to the disk."""

import os
import tempfile

import pytest

MEMORY = "/dev/shm"

with pytest.MonkeyPatch.context() as patch:  # the processes that tests start have all their threads
    patch.setenv("POLARS_MAX_THREADS", os.environ.get("POLARS_MAX_THREADS", "1"))
    import polars as pl

    pl.thread_pool_size()

os.environ["STREAMLIT_RUNNER_POST_SCRIPT_GC"] = "false"  # a full collection after each run of a page
if "TMPDIR" not in os.environ and os.path.isdir(MEMORY):
    memory = os.statvfs(MEMORY)
    if memory.f_bavail * memory.f_frsize > 8 * 2**30 and not memory.f_flag & os.ST_NOEXEC:
        os.environ["TMPDIR"], tempfile.tempdir = MEMORY, None
