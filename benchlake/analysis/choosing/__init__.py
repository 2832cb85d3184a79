"""Which configuration to ship: the best in one metric, of those that meet some requirements."""
