"""SQL and statistics: a lake in, Polars frames out."""
