"""Linux's `perf stat`. A report is of one process, and so a round, or with -r holds the means of several."""
