"""Where a model's time goes, and in which layers two runs differ. Start at `breakdown.layers`."""
