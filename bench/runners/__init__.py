"""A module a runner. All are imported to find them, so each imports its runtime only in the worker."""
