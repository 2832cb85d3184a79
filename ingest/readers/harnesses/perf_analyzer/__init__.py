"""Triton's perf_analyzer, once perf_client. Each level of load is a run, and all its times are in microseconds."""
