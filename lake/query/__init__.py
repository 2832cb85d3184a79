"""Running a query that a user typed."""
