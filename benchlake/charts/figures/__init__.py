"""Figures: a question put to `analysis`, with its chart, table, SQL and caveats. Pages and `report` share them."""
