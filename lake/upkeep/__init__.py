"""Looking after a lake: editing, merging, exporting, checking, and named queries."""
