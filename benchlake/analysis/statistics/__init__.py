"""What samples say: their spread, an interval that holds, flags for noise, and verdicts between two sides."""
