"""Recording from Python.

The user's process only gathers values, and sends them down a pipe to a writer process, which commits them. So a loop
that is being timed never waits for Parquet, a process that forks has loaded no thread pool, and a run whose process is
killed is still stored, as failed.
"""
