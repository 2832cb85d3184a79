"""Tuning trials: the best configs, the course of a search, and time against energy."""
